id: f1tenth_gym
description: The F1TENTH gym's own single-track car, whose tires never lose their grip
source: The default parameters of the F1TENTH gym (f1tenth/f1tenth_gym).
level: L1
parts:
  chassis: chassis.f1tenth_gym
  steering: steering.f1tenth_gym
  brakes: brakes.f1tenth_gym
  drivetrain: drivetrain.f1tenth_gym
  tire_front: tire.f1tenth_gym_front
  tire_rear: tire.f1tenth_gym
  suspension: suspension.f1tenth
