// The camera. The mouse and the followed body move `wish`, and `eye` is as near to that as the ground allows.
import { OrbitControls, THREE } from "nicegui-scene";

export const Z = new THREE.Vector3(0, 0, 1);
const DOWN = new THREE.Vector3(0, 0, -1);
const SKY = 2e4; // m above a point, from where the highest ground is looked for
const TURN_TIME = 0.35; // s, the time constant with which the chase camera follows the yaw
const NEAR = 1 / 15; // of the distance to the target: the near plane, and the clearance from the ground
const STEP = 0.12; // rad between the elevations that are tried when the ground is in the way
const STEEPEST = 1.5; // rad

export class Camera {
  // `cast(from, direction, reach)` returns the distance to the ground, or `reach`.
  constructor(canvas, cast, onMove) {
    Object.assign(this, { cast, eye: new THREE.PerspectiveCamera(45), wish: new THREE.PerspectiveCamera(45) });
    for (const each of [this.eye, this.wish]) each.up.copy(Z);
    this.orbit = Object.assign(new OrbitControls(this.wish, canvas), { screenSpacePanning: false, maxPolarAngle: 2, maxDistance: SKY, zoomSpeed: 2 });
    this.target = this.orbit.target;
    this.placed = this.target.clone(); // where the target was before the mouse moved it
    this.moved = false; // whether the user has moved the camera since it was aimed
    this.free = false; // whether it stays where it is, instead of following a body
    this.orbit.addEventListener("change", () => {
      Object.assign(this, { moved: true, movedAt: performance.now() });
      this.free ||= this.target.distanceTo(this.placed) > 1e-6;
      onMove();
    });
  }

  // Put the camera at a mode's own distance. The mouse may move it from there.
  // In traffic the chase camera is higher, so that it sees past the vehicle.
  aim(mode, wheelbase, yaw, inTraffic) {
    const chase = inTraffic ? [-5, -0.6, 1.55] : [-3.5, -1.0, 0.85];
    const offset = { chase, side: [0.9, -4.4, 0.6], top: [0, -0.5, 32] }[mode];
    Object.assign(this, { mode, heading: mode === "top" ? 0 : yaw, moved: false, free: false });
    this.wish.position.fromArray(offset).multiplyScalar(wheelbase).applyAxisAngle(Z, this.heading).add(this.target);
    this.orbit.minDistance = wheelbase / 2;
  }

  shift(step) {
    for (const point of [this.wish.position, this.target, this.eye.position]) point.add(step);
    this.placed.copy(this.target);
  }

  // Move with a body, and in chase mode also turn with it. A free camera's target keeps to the ground instead.
  follow(body, yaw, seconds) {
    const { wheelbase, cabin } = body.looks;
    if (!this.free) {
      const target = new THREE.Vector3(wheelbase / 2, 0, cabin.center[2]).applyQuaternion(body.quaternion).add(body.position);
      const behind = Math.atan2(Math.sin(yaw - this.heading), Math.cos(yaw - this.heading));
      const turn = this.mode === "chase" ? behind * (1 - Math.exp(-seconds / TURN_TIME)) : 0;
      this.heading += turn;
      this.wish.position.sub(this.target).applyAxisAngle(Z, turn).add(this.target);
      this.shift(target.sub(this.target));
    } else if (!this.target.equals(this.placed) || !this.floor(this.target)) {
      const floor = this.floor(this.target) ?? this.top(this.target);
      this.shift(new THREE.Vector3(0, 0, floor ? floor.z + cabin.center[2] - this.target.z : 0));
    }
    this.eye.position.copy(this.allowed());
    for (const each of [this.wish, this.eye]) each.lookAt(this.target);
    for (const each of [this.wish, this.eye]) each.updateMatrixWorld();
    this.eye.near = NEAR * this.eye.position.distanceTo(this.target);
  }

  // Return the first point of the ground under a point, or null.
  floor(point) {
    const depth = this.cast(point, DOWN, Infinity);
    return depth < Infinity ? point.clone().addScaledVector(DOWN, depth) : null;
  }

  top(point) {
    return this.floor(point.clone().addScaledVector(Z, SKY));
  }

  // Return the share of the way from the target to a point that is free of ground.
  freeShare(point) {
    const way = point.clone().sub(this.target);
    const length = way.length();
    return this.cast(this.target, way.normalize(), length) / length;
  }

  // Return where the camera may stand. From the top it looks down on a bridge, and otherwise it goes under it.
  allowed() {
    const point = this.mode === "top" ? this.wish.position.clone() : this.inSight();
    const clearance = NEAR * point.distanceTo(this.target);
    const floor = (this.mode !== "top" && this.floor(point)) || this.top(point);
    return floor ? point.setZ(Math.max(point.z, floor.z + clearance / 2)) : point;
  }

  // Return the place with the elevation nearest to the wish from which the target is seen, or else one nearer to it.
  inSight() {
    const offset = this.wish.position.clone().sub(this.target);
    const distance = offset.length();
    const [wished, level] = [Math.asin(offset.z / distance), offset.setZ(0).normalize()];
    const at = (angle) => this.target.clone().addScaledVector(level, distance * Math.cos(angle)).addScaledVector(Z, distance * Math.sin(angle));
    const isClear = (angle) => [0, -NEAR].every((aside) => this.freeShare(at(angle + aside)) === 1);
    if (isClear(wished)) return at(wished);
    for (let turn = STEP; turn < 2 * STEEPEST; turn += STEP) {
      for (const sign of [1, -1]) {
        let [clear, blocked] = [wished + sign * turn, wished + sign * (turn - STEP)];
        if (clear > STEEPEST || (sign < 0 && clear < 0) || !isClear(clear)) continue;
        for (let halving = 0; halving < 6; halving++) {
          const middle = (clear + blocked) / 2;
          [clear, blocked] = isClear(middle) ? [middle, blocked] : [clear, middle];
        }
        return at(clear);
      }
    }
    const raised = at(Math.max(wished, STEP));
    return this.target.clone().lerp(raised, Math.max(0.85 * this.freeShare(raised), 0.02));
  }
}
