version: 3
description: "A 1:10 car in a walled hall, under the F1TENTH bridge's stock names"
clock: wall
lockstep: {enabled: false, period: 0.025}  # one scan, for --lockstep
map: ../maps/hall.yaml
fleet:
  - name: ego_racecar
    blueprint: f1tenth
    commands: [ackermann, twist]
    command_timeout: 0  # the last command holds
    on_collision: stop
    sensors:
      - {type: lidar, rate: 40, beams: 1080, fov: 4.7, range: 30, saturate: true, noise: 0.01, pose: {x: 0.275, z: 0.15}}
    ros:
      frames: {odom: map}
      remap: {scan: /scan, drive: /drive, cmd_vel: /cmd_vel}
