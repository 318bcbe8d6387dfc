id: brakes.f1tenth_gym
description: Brakes that give the gym's car 9.51 m/s²
source: The default parameters of the F1TENTH gym (f1tenth/f1tenth_gym), as a torque at our wheel radius.
body:
  max_torque: 1.77837
  front_share: 0.7
