id: tire.f1tenth_gym_front
description: The gym's front tire
source: The default parameters of the F1TENTH gym (f1tenth/f1tenth_gym); the sizes and the curve's shape are our estimates.
extends: tire.f1tenth_gym
body:
  lateral: {B: 3.7744}
