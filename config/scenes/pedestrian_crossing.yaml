version: 3
description: A pedestrian steps out from behind a parked van, in town at 40 km/h
duration: 10
road: crossing
fleet:
  - name: ego
    blueprint: sedan
    level: L3
    commands: ackermann
    start: {road: 0, lane: -1, s: 60, speed: 11}
    sensors:
      - {type: objects, rate: 20, range: 80, fov_deg: 120, pose: {x: 3.5, z: 0.6}}
actors:
  - {name: van, kind: van, start: {x: 113, y: -5.2}}
  - {name: pedestrian, kind: pedestrian, start: {x: 120, y: -5.6, yaw_deg: 90}}
events:
  - name: steps out
    when: {x: {min: 83}}
    do: {who: pedestrian, speed: 1.4}
expect:
  - always: {collision: 0, clearance: {min: 0.5}, lane_offset: {min: -0.5, max: 0.5}}
  - {always: {speed: {min: 10}}, until: 2}  # it must not brake for the parked van
