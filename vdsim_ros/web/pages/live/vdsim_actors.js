// The actors in three.js, from `drawing.actor_looks`. All of one kind are a single instanced mesh.
import { THREE } from "nicegui-scene";
import { rgb } from "vdsim_vehicle";

const POSE = 9; // numbers for each actor in a frame: its position, its forward axis and its upward axis
const NAME_HEIGHT = 0.022; // of a name on the screen, at a distance of 1
export const CAR = { wheelbase: 2.7, cabin: { center: [0, 0, 1] } }; // m; the camera keeps its distance from an actor as from this

function instances({ points, colors }, count) {
  const geometry = new THREE.BufferGeometry()
    .setAttribute("position", new THREE.Float32BufferAttribute(points, 3))
    .setAttribute("color", new THREE.Float32BufferAttribute(colors.flatMap((each) => rgb(each).toArray()), 3));
  const material = new THREE.MeshLambertMaterial({ vertexColors: true, flatShading: true });
  return Object.assign(new THREE.InstancedMesh(geometry, material, count), { castShadow: true, frustumCulled: false });
}

// Return a name that faces the camera, and has the same size from any distance.
function label(name) {
  const canvas = document.createElement("canvas");
  const pen = canvas.getContext("2d");
  const font = "500 28px Roboto, sans-serif";
  Object.assign(canvas, { width: Object.assign(pen, { font }).measureText(name).width + 20, height: 40 });
  Object.assign(pen, { fillStyle: "#11151cbb" }).fillRect(0, 0, canvas.width, canvas.height);
  Object.assign(pen, { font, fillStyle: "#ffffff", textBaseline: "middle" }).fillText(name, 10, 21);
  const map = Object.assign(new THREE.CanvasTexture(canvas), { colorSpace: THREE.SRGBColorSpace });
  const sprite = new THREE.Sprite(new THREE.SpriteMaterial({ map, sizeAttenuation: false }));
  sprite.scale.set((NAME_HEIGHT * canvas.width) / canvas.height, NAME_HEIGHT, 1);
  sprite.center.set(0.5, -0.3);
  return sprite;
}

export class Actors extends THREE.Group {
  constructor({ shapes, kinds, boxes, names }) {
    super();
    const count = (kind) => kinds.filter((each) => each === kind).length;
    const meshes = Object.fromEntries(Object.entries(shapes).map(([kind, shape]) => [kind, instances(shape, count(kind))]));
    const placed = {};
    this.watched = Math.max(names.findIndex((name) => name.toLowerCase() === "ego"), 0);
    this.actors = kinds.map((kind, at) => {
      const [center, length, width, height] = boxes[at];
      const box = new THREE.Matrix4().makeScale(length / 2, width / 2, height).setPosition(center, 0, 0);
      placed[kind] = (placed[kind] ?? -1) + 1;
      return { mesh: meshes[kind], instance: placed[kind], box, position: new THREE.Vector3(), name: names[at] && label(names[at]) };
    });
    for (const each of [...Object.values(meshes), ...this.actors.map(({ name }) => name)]) if (each) this.add(each);
  }

  // Return the actor called Ego, or else the first, in the form that `Camera.follow` takes. There may be none.
  followed(poses, origin) {
    if (!this.actors.length) return null;
    const [x, y, z, east, north] = poses.slice(POSE * this.watched);
    const yaw = Math.atan2(north, east);
    const quaternion = new THREE.Quaternion().setFromEuler(new THREE.Euler(0, 0, yaw));
    return { looks: CAR, position: new THREE.Vector3(x, y, z).sub(origin), quaternion, yaw };
  }

  pose(poses, origin) {
    const [forward, up, left] = Array.from({ length: 3 }, () => new THREE.Vector3());
    const matrix = new THREE.Matrix4();
    this.actors.forEach(({ mesh, instance, box, position, name }, at) => {
      [position, forward, up].forEach((vector, field) => vector.fromArray(poses, POSE * at + 3 * field));
      matrix.makeBasis(forward, left.crossVectors(up, forward), up).setPosition(position.sub(origin)).multiply(box);
      mesh.setMatrixAt(instance, matrix);
      mesh.instanceMatrix.needsUpdate = true;
      name?.position.set(0, 0, 1).applyMatrix4(matrix);
    });
  }
}
