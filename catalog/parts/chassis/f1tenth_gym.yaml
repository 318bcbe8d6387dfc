id: chassis.f1tenth_gym
description: The gym's 3.74 kg car, which moves by the gym's equations at level L1
source: The default parameters of the F1TENTH gym (f1tenth/f1tenth_gym); tracks, height, and roll and pitch inertia are our estimates.
extends: chassis.f1tenth
body:
  single_track: f1tenth_gym
  mass: 3.74
  wheelbase: 0.3302
  cg_to_front_axle: 0.15875
  cg_height: 0.074
  inertia_yaw: 0.04712
  length: 0.58
  width: 0.31
  drag_area: 0
