version: 3
description: A sedan in place of Autoware's planning simulator, under its stock names
rate: 40
# For the heights of your own map, add --set road=/path/to/lanelet2_map.osm
fleet:
  - name: ego
    blueprint: sedan
    commands: [autoware]
    sensors:
      - {type: imu, topic: /sensing/imu/imu_data, frame: base_link, rate: 40}
    ros:
      namespace: ""
      tf: plain
      frames: {odom: map}
      description: external  # Autoware publishes the vehicle's URDF
