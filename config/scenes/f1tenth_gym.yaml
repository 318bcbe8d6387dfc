version: 3
description: "The F1TENTH gym's car in a walled hall, under its bridge's stock names"
clock: wall
lockstep: {enabled: false, period: 0.025}  # one scan, for --lockstep
map: ../maps/hall.yaml
wall_threshold: 128  # the gym's rule, whatever the map's own file says
fleet:
  - name: ego_racecar
    blueprint: f1tenth_gym
    start: {x: -0.17145, y: 0}
    commands: [ackermann, twist]
    command_timeout: 0  # the last command holds
    on_collision: stop
    sensors:
      - {type: lidar, rate: 40, beams: 1080, fov: 4.7, range: 30, saturate: true, noise: 0.01, pose: {x: 0.275, z: 0.15}}
    ros:
      frames: {odom: map}
      base_offset: {x: 0.17145}  # the bridge's base_link is under the centre of gravity
      remap:
        scan: /scan
        drive: /drive
        cmd_vel: /cmd_vel
        prefixed_description: /ego_robot_description
