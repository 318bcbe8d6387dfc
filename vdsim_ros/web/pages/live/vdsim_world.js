// The 3D view: scenery from `drawing.scenery`, the fleet, the actors, the light and the camera.
import { OrbitControls, THREE } from "nicegui-scene";
import { Actors } from "vdsim_actors";
import { rgb, Vehicle } from "vdsim_vehicle";

const HAZE = "#b9cbdc";
const PAINTS = [0xd93a2b, 0x2b7fe0, 0xeef1f4, 0xf2a31b, 0x21b8a0, 0x8d5be0, 0x9fc93c];
const Z = new THREE.Vector3(0, 0, 1);
const SUN = new THREE.Vector3(-0.45, -0.5, 1).normalize();
// The colour and the size in pixels of each type of sensor's returns.
const RETURNS = { lidar3d: [0x00e5ff, 2.5], lidar: [0xff3c3c, 4], radar: [0xff50ff, 10], range: [0xffd21f, 10] };
const LIFT = 0.01; // of the way to the camera, so that a return is not hidden by the surface that it lies on
const TURN_TIME = 0.35; // s, the time constant with which the chase camera follows the yaw

// Return a chequered texture, which shows speed and slope on bare ground.
function squares() {
  const canvas = Object.assign(document.createElement("canvas"), { width: 256, height: 256 });
  const pen = canvas.getContext("2d");
  pen.fillStyle = "#ffffff";
  pen.fillRect(0, 0, 256, 256);
  pen.fillStyle = "#e9e9e9";
  pen.fillRect(0, 0, 128, 128);
  pen.fillRect(128, 128, 128, 128);
  const repeated = { wrapS: THREE.RepeatWrapping, wrapT: THREE.RepeatWrapping };
  return Object.assign(new THREE.CanvasTexture(canvas), { colorSpace: THREE.SRGBColorSpace, ...repeated });
}

function hasGpu() {
  const gl = document.createElement("canvas").getContext("webgl2");
  const name = gl?.getParameter(gl.getExtension("WEBGL_debug_renderer_info")?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER);
  return !/swiftshader|llvmpipe|software/i.test(name);
}

function empty(group) {
  group.traverse((each) => [each.geometry, each.material].forEach((held) => held?.dispose()));
  group.clear();
}

export class World {
  constructor(canvas, onMove) {
    this.gpu = hasGpu();
    this.renderer = new THREE.WebGLRenderer({ canvas, alpha: true, antialias: this.gpu });
    this.renderer.shadowMap.enabled = true;
    this.camera = new THREE.PerspectiveCamera(45);
    this.camera.up.copy(Z);
    this.orbit = new OrbitControls(this.camera, canvas);
    this.orbit.addEventListener("change", onMove);
    this.sun = new THREE.DirectionalLight(0xfff4e2, 2.3);
    this.sun.shadow.mapSize.set(1024, 1024);
    this.ground = new THREE.Group();
    this.fleet = new THREE.Group();
    this.traffic = new THREE.Group(); // holds one `Actors`
    this.returns = new THREE.Group();
    this.squares = Object.assign(squares(), { anisotropy: this.gpu ? 8 : 1 });
    this.origin = new THREE.Vector3(); // subtracted from all positions, since the GPU has only single precision
    const ambient = new THREE.HemisphereLight(0xdfeaff, 0x6b6b5e, 1.7);
    ambient.position.copy(Z);
    this.scene = new THREE.Scene().add(ambient, this.sun, this.sun.target, this.ground, this.fleet, this.traffic, this.returns);
    canvas.style.background = `linear-gradient(#7ba4d0, ${HAZE} 28%)`;
    this.scene.fog = new THREE.Fog(HAZE);
  }

  shifted(points) {
    const origin = this.origin.toArray();
    return new THREE.Float32BufferAttribute(points.map((value, index) => value - origin[index % 3]), 3);
  }

  sheet({ kind, points, faces, colors }, square) {
    const geometry = new THREE.BufferGeometry().setIndex(faces).setAttribute("position", this.shifted(points));
    const material = new THREE.MeshLambertMaterial({ side: THREE.DoubleSide, flatShading: true });
    if (kind === "ground") {
      const linear = colors.map((value) => value ** 2.2);
      const plan = [...geometry.attributes.position.array].filter((_, index) => index % 3 < 2);
      geometry.setAttribute("color", new THREE.Float32BufferAttribute(linear, 3));
      geometry.setAttribute("uv", new THREE.Float32BufferAttribute(plan.map((value) => value / (2 * square)), 2));
      material.setValues({ vertexColors: true, map: this.squares });
    } else {
      material.color = rgb(colors);
    }
    if (kind === "glass") material.setValues({ side: THREE.FrontSide, transparent: true, opacity: 0.5 });
    const behind = { ground: 4, road: 1 }[kind] ?? 0; // so that what lies on it is drawn over it
    material.setValues({ polygonOffset: true, polygonOffsetFactor: behind / 2, polygonOffsetUnits: behind });
    return Object.assign(new THREE.Mesh(geometry, material), { receiveShadow: true });
  }

  setScenery({ origin, square, sheets, lines, boxes }) {
    empty(this.ground);
    this.origin.fromArray(origin);
    for (const sheet of sheets) this.ground.add(this.sheet(sheet, square));
    for (const { points, color } of lines) {
      const geometry = new THREE.BufferGeometry().setAttribute("position", this.shifted(points));
      this.ground.add(new THREE.Line(geometry, new THREE.LineBasicMaterial({ color: rgb(color) })));
    }
    const blocks = new THREE.InstancedMesh(new THREE.BoxGeometry(), new THREE.MeshLambertMaterial(), boxes.length);
    boxes.forEach(([x, y, z, yaw, length, width, height, ...color], index) => {
      const placed = new THREE.Matrix4().makeRotationZ(yaw).scale(new THREE.Vector3(length, width, height));
      blocks.setMatrixAt(index, placed.setPosition(new THREE.Vector3(x, y, z).sub(this.origin)));
      blocks.setColorAt(index, rgb(color));
    });
    if (boxes.length) this.ground.add(blocks);
  }

  setFleet(fleet) {
    empty(this.fleet);
    fleet.forEach((looks, index) => this.fleet.add(new Vehicle(looks, PAINTS[index % PAINTS.length])));
  }

  setActors(looks) {
    this.traffic.traverse((each) => (each.isSprite ? each.material.map.dispose() : each.isInstancedMesh && each.dispose()));
    empty(this.traffic);
    this.traffic.add(new Actors(looks));
  }

  setReturns(sensors) {
    empty(this.returns);
    for (const { type, points } of sensors) {
      const [color, size] = RETURNS[type] ?? RETURNS.lidar;
      const geometry = new THREE.BufferGeometry().setAttribute("position", this.shifted(points));
      const material = new THREE.PointsMaterial({ color, size, sizeAttenuation: false, fog: false });
      this.returns.add(new THREE.Points(geometry, material));
    }
    this.returnsOrigin = this.origin.clone(); // new scenery may move `origin` before new returns come
  }

  resize(width, height) {
    this.renderer.setSize(width, height, false);
    this.camera.aspect = width / height;
  }

  // Put the camera at a mode's own distance. The mouse may move it from there.
  // In traffic the chase camera is higher, so that it sees past the vehicle.
  aim(mode, wheelbase, yaw, inTraffic) {
    const chase = inTraffic ? [-5, -0.6, 1.55] : [-3.5, -1.0, 0.85];
    const offset = { chase, side: [0.9, -4.4, 0.6], top: [0, -0.5, 32] }[mode];
    this.heading = mode === "top" ? 0 : yaw;
    this.camera.position.fromArray(offset).multiplyScalar(wheelbase).applyAxisAngle(Z, this.heading);
    this.camera.position.add(this.orbit.target);
  }

  // Move the camera and the sun with a vehicle. In chase mode the camera also turns with it.
  follow(vehicle, yaw, chase, seconds) {
    const { wheelbase, cabin } = vehicle.looks;
    const target = new THREE.Vector3(wheelbase / 2, 0, cabin.center[2]).applyQuaternion(vehicle.quaternion).add(vehicle.position);
    const behind = Math.atan2(Math.sin(yaw - this.heading), Math.cos(yaw - this.heading));
    const turn = chase ? behind * (1 - Math.exp(-seconds / TURN_TIME)) : 0;
    this.heading += turn;
    const offset = this.camera.position.clone().sub(this.orbit.target).applyAxisAngle(Z, turn);
    this.orbit.target.copy(target);
    this.camera.position.copy(target).add(offset);
    this.camera.lookAt(target);

    const distance = offset.length();
    const sight = 200 * wheelbase + 4 * distance;
    Object.assign(this.scene.fog, { near: sight / 8 + distance, far: sight });
    Object.assign(this.camera, { near: distance / 15, far: 2 * sight }).updateProjectionMatrix();
    const reach = Math.max(4 * wheelbase, distance);
    this.sun.target.position.copy(target);
    this.sun.position.copy(target).addScaledVector(SUN, 3 * reach);
    const frustum = { left: -reach, right: reach, top: reach, bottom: -reach, near: 0, far: 8 * reach };
    Object.assign(this.sun.shadow.camera, frustum).updateProjectionMatrix();
  }

  // Draw a picture. Without a GPU, a moving scene gets half the resolution and no shadows.
  render(moving) {
    const ratio = moving && !this.gpu ? 0.5 : Math.min(devicePixelRatio, 2);
    if (ratio !== this.renderer.getPixelRatio()) this.renderer.setPixelRatio(ratio);
    this.sun.castShadow = this.gpu || !moving;
    this.returns.scale.setScalar(1 - LIFT);
    this.returns.position.subVectors(this.returnsOrigin ?? this.origin, this.origin).lerp(this.camera.position, LIFT);
    this.renderer.render(this.scene, this.camera);
  }
}
