id: drivetrain.f1tenth_gym
description: A motor that gives the gym's car 9.51 m/s² up to 7.319 m/s, and that power up to 20 m/s
source: The default parameters of the F1TENTH gym (f1tenth/f1tenth_gym), as a torque at our wheel radius.
body:
  layout: awd
  front_torque_share: 0.35
  torque_curve:
    - [0, 0.177837]
    - [38197.186342, 0.177837]
  max_power: 260.3178006
  final_drive_ratio: 10
