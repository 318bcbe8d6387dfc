// The choice of a place with the mouse: a press gives the point on the ground, and a drag from it the heading.
import { THREE } from "nicegui-scene";

const LEAST_DRAG = 8; // px, below which a click gives no heading
const HEADROOM = 1; // m above the drawn ground, below which the server looks for the kernel's own

export class Picker {
  // `answer` gets the place, and `onMove` is called when the arrow has changed.
  constructor(world, canvas, answer, onMove) {
    Object.assign(this, { world, canvas, answer, onMove, question: null, start: null });
    const outline = [[0, 0.03], [0.75, 0.03], [0.75, 0.12], [1, 0], [0.75, -0.12], [0.75, -0.03], [0, -0.03]];
    const geometry = new THREE.ShapeGeometry(new THREE.Shape(outline.map((corner) => new THREE.Vector2(...corner))));
    const material = new THREE.MeshBasicMaterial({ color: 0x4cc2ff, depthTest: false, transparent: true, fog: false, side: THREE.DoubleSide });
    this.arrow = Object.assign(new THREE.Mesh(geometry, material), { visible: false });
    this.arrow.rotation.order = "ZYX";
    world.scene.add(this.arrow);
    // This listens above the canvas, so that the camera's controls do not get the press.
    canvas.parentElement.addEventListener("pointerdown", (event) => this.press(event), { capture: true });
    canvas.addEventListener("pointermove", (event) => this.drag(event));
    canvas.addEventListener("pointerup", (event) => this.lift(event));
    canvas.addEventListener("pointercancel", () => this.ask(this.question));
  }

  // Wait for the answer to a question, or with null for none.
  ask(question) {
    Object.assign(this, { question, start: null });
    this.arrow.visible = false;
    this.onMove();
  }

  // Return the ground's point under the mouse, or else that at the height of `level`, or null.
  under({ clientX, clientY }, level) {
    const { left, top, width, height } = this.canvas.getBoundingClientRect();
    const caster = new THREE.Raycaster();
    caster.setFromCamera(new THREE.Vector2((2 * (clientX - left)) / width - 1, 1 - (2 * (clientY - top)) / height), this.world.camera.eye);
    const { ray } = caster;
    const distance = this.world.cast(ray.origin, ray.direction, Infinity);
    const point = new THREE.Vector3();
    const found = distance < Infinity ? ray.at(distance, point) : level && ray.intersectPlane(new THREE.Plane(new THREE.Vector3(0, 0, 1), -level.z), point);
    return found ? found.add(this.world.origin) : null;
  }

  press(event) {
    if (!this.question || event.target !== this.canvas || event.button !== 0 || event.shiftKey) return;
    event.stopPropagation();
    const point = this.under(event);
    if (!point) return;
    this.start = { point, pixel: [event.clientX, event.clientY], yaw: null };
    this.canvas.setPointerCapture(event.pointerId);
  }

  drag(event) {
    if (!this.start) return;
    const { point, pixel } = this.start;
    const way = this.under(event, point)?.sub(point);
    if (!way) return;
    this.arrow.visible = Math.hypot(event.clientX - pixel[0], event.clientY - pixel[1]) >= LEAST_DRAG;
    this.start.yaw = this.arrow.visible ? Math.atan2(way.y, way.x) : null;
    this.arrow.position.subVectors(point, this.world.origin);
    this.arrow.rotation.set(0, -Math.atan2(way.z, Math.hypot(way.x, way.y)), this.start.yaw ?? 0);
    this.arrow.scale.setScalar(way.length());
    this.onMove();
  }

  async lift(event) {
    if (!this.start) return;
    this.drag(event);
    const { question, start: { point: { x, y, z }, yaw } } = this;
    this.start = null;
    const query = new URLSearchParams({ x, y, below: z + HEADROOM });
    const height = await fetch(`/api/live/ground/height?${query}`).then((response) => (response.ok ? response.json() : null), () => null);
    this.answer(question, { x, y, z: height ?? z, yaw });
  }
}
