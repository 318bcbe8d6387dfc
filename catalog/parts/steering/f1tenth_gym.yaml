id: steering.f1tenth_gym
description: The gym's servo, which acts two of its steps late
source: The default parameters of the F1TENTH gym (f1tenth/f1tenth_gym).
body:
  max_angle: 0.4189
  max_rate: 3.2
  delay: 0.02
