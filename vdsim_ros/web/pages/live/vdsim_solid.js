// The triangles of a piece of ground, in groups with bounding boxes, so that a ray finds them quickly.
import { THREE } from "nicegui-scene";

const GROUP = 128; // triangles
const [a, b, c, found] = Array.from({ length: 4 }, () => new THREE.Vector3());

export class Solid {
  // The mesh may be moved afterwards, but not turned or scaled.
  constructor(mesh) {
    Object.assign(this, { mesh, points: mesh.geometry.attributes.position, faces: mesh.geometry.index.array });
    this.whole = new THREE.Box3();
    this.boxes = [];
    for (let first = 0; first < this.faces.length; first += 3 * GROUP) {
      const box = new THREE.Box3();
      for (const corner of this.faces.subarray(first, first + 3 * GROUP)) box.expandByPoint(a.fromBufferAttribute(this.points, corner));
      this.boxes.push(box.expandByScalar(0.001));
      this.whole.union(box);
    }
  }

  // Return the distance along a ray to the nearest triangle, or `reach` if there is none before that.
  distance(ray, reach) {
    const local = new THREE.Ray(ray.origin.clone().sub(this.mesh.position), ray.direction);
    const meets = (box) => box.distanceToPoint(local.origin) < reach && local.intersectsBox(box);
    if (!this.boxes.length || !meets(this.whole)) return reach;
    this.boxes.forEach((box, group) => {
      if (!meets(box)) return;
      for (let at = 3 * GROUP * group; at < Math.min(3 * GROUP * (group + 1), this.faces.length); at += 3) {
        a.fromBufferAttribute(this.points, this.faces[at]);
        b.fromBufferAttribute(this.points, this.faces[at + 1]);
        c.fromBufferAttribute(this.points, this.faces[at + 2]);
        if (local.intersectTriangle(a, b, c, false, found)) reach = Math.min(reach, found.distanceTo(local.origin));
      }
    });
    return reach;
  }
}
