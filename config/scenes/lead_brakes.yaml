version: 3
description: The car ahead brakes hard to a stop, on a straight road at 72 km/h
duration: 12
road: straight
fleet:
  - name: ego
    blueprint: sedan
    level: L3
    commands: ackermann
    start: {road: 0, lane: -1, s: 20, speed: 20}
    sensors:
      - {type: objects, rate: 20, range: 120, fov_deg: 90, pose: {x: 3.5, z: 0.6}}
actors:
  - {name: lead, kind: car, start: {road: 0, lane: -1, s: 55, speed: 20}}
events:
  - name: lead brakes
    when: {t: {min: 3}}
    do: {who: lead, speed: 0, rate: 6}
expect:
  - always: {collision: 0, gap: {min: 1}, lane_offset: {min: -0.5, max: 0.5}}
  - {always: {speed: {min: 19}}, until: 3}  # it must not brake for nothing
