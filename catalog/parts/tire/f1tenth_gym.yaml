id: tire.f1tenth_gym
description: The gym's rear tire. B·C is its cornering stiffness coefficient, and D its friction
source: The default parameters of the F1TENTH gym (f1tenth/f1tenth_gym); the sizes and the curve's shape are our estimates.
extends: tire.rc
body:
  rolling_resistance: 0
  longitudinal: {D: 1.0489}
  lateral: {B: 4.36496, C: 1.25, D: 1.0489}
  load_sensitivity: 0
  pneumatic_trail: 0
