# What is usual for each kind of vehicle, in the units of `vdsim validate`'s table. Written down
# before any blueprint was measured. Never widen one to let a blueprint in.
#
# The sources are second-hand, but for [2]. "Ours" is an estimate, with no source that was opened.
# [1] The header of a public simulator's test file, which quotes Milliken's Race Car Vehicle Dynamics
#     and magazines' road tests: understeer 1-4 °/g; roll 3-7 °/g for cars, 1.5-3.5 for sports cars
#     and 5-8 for light trucks; skid pad 0.83-0.92 g for sedans, 0.95-1.05 for coupes and 0.72-0.85
#     for pickups; 100-0 km/h in 34-40, 32-36 and 40-46 m; yaw response time 0.12-0.3 s.
# [2] A measured Acura TSX: understeer 3.6 °/g, rear cornering compliance 3.1 °/g. GitHub,
#     kktse/kktse.github.io, _posts/2019-06-01-typical-cornering-compliances.markdown
# [3] Public study notes on race car dynamics: roll 2.5-4 °/g for sports cars, 1-2 for race cars and
#     0.2-0.8 for formula cars with wings.
# [4] 60-0 mph in 120-140 ft for most cars, 143 ft for large SUVs, 108-113 ft for the best sports cars.
#     From 100 km/h that is 39-46, 47 and 35-37 m.
#     https://www.kyoto2.org/how-do-you-calculate-safe-stopping-distance/
#     https://lujackhyundai.com/service-and-maintenance/what-is-the-braking-distance-of-a-car.html
# [5] 0-100 km/h in 7-13 s for sedans and SUVs; 0-60 mph in 3-6 s for sports cars.
#     https://us.ok.com/ask/is-a-10-second-0-100-km-h-acceleration-time-considered-normal-for-cars
#     https://autofixed.neocities.org/what-is-a-fast-0-60-time-for-a-car
# [6] The moose test's pass mark is 72 km/h; the spread about it is ours.
#     https://www.carparts.com/blog/the-moose-test-can-your-car-handle-it/
# [7] A four-motor Formula Student car's record of 2.13 s, on a prepared surface with no wings.
#     https://leccar.com/?p=872

sedan:
  understeer_gradient: [1, 4]           # [1], [2]
  roll_gradient: [3, 7]                 # [1]
  sideslip_gradient: [-6, -2]           # ours, about [2]
  max_lateral_acceleration: [0.83, 0.92]  # [1]
  yaw_response_time: [0.12, 0.3]        # [1]
  double_lane_change_speed: [80, 140]   # ours, from the standard's entry speed up
  obstacle_avoidance_speed: [62, 85]    # [6]
  acceleration_time: [7, 13]            # [5]
  braking_distance: [34, 46]            # [1], [4]
sports:
  understeer_gradient: [0.5, 3]         # ours, at the low end of [1]
  roll_gradient: [1.5, 4]               # [1], [3]
  sideslip_gradient: [-4.5, -1.5]       # ours, about [2]
  max_lateral_acceleration: [0.95, 1.15]  # [1]; the top is ours, for newer tires
  yaw_response_time: [0.08, 0.25]       # ours, at the low end of [1]
  double_lane_change_speed: [90, 160]   # ours
  obstacle_avoidance_speed: [68, 92]    # [6]
  acceleration_time: [3, 6]             # [5]
  braking_distance: [32, 37]            # [1], [4]
suv:
  understeer_gradient: [1, 4]           # [1]
  roll_gradient: [3, 8]                 # [1], cars to light trucks
  sideslip_gradient: [-7, -2]           # ours
  max_lateral_acceleration: [0.72, 0.88]  # [1], pickups to the middle of sedans
  yaw_response_time: [0.12, 0.3]        # [1]
  double_lane_change_speed: [80, 130]   # ours
  obstacle_avoidance_speed: [58, 80]    # [6]
  acceleration_time: [7, 13]            # [5]
  braking_distance: [36, 47]            # [1], [4]
van:
  understeer_gradient: [1, 6]           # [1]; the top is ours
  roll_gradient: [5, 8]                 # [1], light trucks
  sideslip_gradient: [-8, -2.5]         # ours
  max_lateral_acceleration: [0.6, 0.8]  # ours, below the pickups of [1]
  yaw_response_time: [0.12, 0.4]        # [1]; the top is ours
  double_lane_change_speed: [70, 120]   # ours
  obstacle_avoidance_speed: [50, 72]    # [6]
  acceleration_time: [11, 20]           # ours
  braking_distance: [40, 52]            # [1], pickups; the top is ours
formula_student:
  understeer_gradient: [0, 1.5]         # ours
  roll_gradient: [0.2, 2]               # [3]
  sideslip_gradient: [-3, -0.5]         # ours
  max_lateral_acceleration: [1.4, 2.6]  # ours: slicks, and wings at speed
  yaw_response_time: [0.03, 0.15]       # ours
  obstacle_avoidance_speed: [85, 130]   # ours
  acceleration_time: [2.13, 3.5]        # [7]; the top is ours
  braking_distance: [15, 28]            # ours: 1.4 to 2.6 g
# We found no published figures for these two. All of their ranges are ours.
robot:
  understeer_gradient: [0, 5]
  roll_gradient: [0.5, 8]
  sideslip_gradient: [-10, -2]
  yaw_response_time: [0.01, 0.15]
  acceleration_time: [0.7, 4]           # to about 3 m/s
  braking_distance: [0.45, 1.5]         # from there: 1 to 0.3 g
f1tenth:
  understeer_gradient: [0, 5]
  roll_gradient: [2, 12]
  sideslip_gradient: [-12, -2]
  max_lateral_acceleration: [0.6, 1.1]
  yaw_response_time: [0.03, 0.25]
  acceleration_time: [1, 3]             # to about 9 m/s
  braking_distance: [3.7, 9]            # from there: 1.1 to 0.5 g
