version: 3
description: A slower car moves into the lane close ahead, in a bend of a motorway at 108 km/h
duration: 15
road: motorway
fleet:
  - name: ego
    blueprint: sedan
    level: L3
    commands: ackermann
    start: {road: 0, lane: -1, s: 600, speed: 30}
    sensors:
      - {type: objects, rate: 20, range: 150, fov_deg: 90, pose: {x: 3.5, z: 0.6}}
actors:
  - {name: cutter, kind: car, start: {road: 0, lane: -2, s: 665, speed: 22}}
  - {name: truck, kind: truck, start: {road: 0, lane: -3, s: 640, speed: 21}, follow: true}
  - {name: van, kind: van, start: {road: 0, lane: -3, s: 590, speed: 23}, follow: true}
  - {name: oncoming, kind: car, start: {road: 0, lane: 3, s: 1100, speed: 30}}
events:
  - name: cut in
    when: {distance: {to: cutter, max: 30}}
    do: {who: cutter, lane_change: 1, duration: 3}
expect:
  - always: {collision: 0, gap: {min: 1}, lane_offset: {min: -0.5, max: 0.5}}
  - {always: {speed: {min: 29}}, until: 3}  # it must not brake for the cars in other lanes
