// The 3D view: scenery from `drawing.scenery`, the fleet, the actors, the light and the camera.
import { THREE } from "nicegui-scene";
import { Actors } from "vdsim_actors";
import { Camera, Z } from "vdsim_camera";
import { Solid } from "vdsim_solid";
import { Tiles } from "vdsim_tiles";
import { rgb, Vehicle } from "vdsim_vehicle";

const HAZE = "#b9cbdc";
const PAINTS = [0xd93a2b, 0x2b7fe0, 0xeef1f4, 0xf2a31b, 0x21b8a0, 0x8d5be0, 0x9fc93c];
const SUN = new THREE.Vector3(-0.45, -0.5, 1).normalize();
// The colour and the size in pixels of each type of sensor's returns.
const RETURNS = { lidar3d: [0x00e5ff, 2.5], lidar: [0xff3c3c, 4], radar: [0xff50ff, 10], range: [0xffd21f, 10] };
const LIFT = 0.01; // of the way to the camera, so that a return is not hidden by the surface that it lies on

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
    this.camera = new Camera(canvas, (...ray) => this.cast(...ray), onMove);
    this.sun = new THREE.DirectionalLight(0xfff4e2, 2.3);
    this.sun.shadow.mapSize.set(1024, 1024);
    this.ground = new THREE.Group();
    this.fleet = new THREE.Group();
    this.traffic = new THREE.Group(); // holds one `Actors`
    this.returns = new THREE.Group();
    this.squares = Object.assign(squares(), { anisotropy: this.gpu ? 8 : 1 });
    this.tiles = new Tiles((tile, x, y) => this.tile(tile, x, y), onMove, this.squares.anisotropy);
    this.solids = []; // the ground and the roads, except for tiles
    this.origin = new THREE.Vector3(); // subtracted from all positions, since the GPU has only single precision
    const ambient = new THREE.HemisphereLight(0xdfeaff, 0x6b6b5e, 1.7);
    ambient.position.copy(Z);
    this.scene = new THREE.Scene().add(ambient, this.sun, this.sun.target, this.ground, this.tiles, this.fleet, this.traffic, this.returns);
    canvas.style.background = `linear-gradient(#7ba4d0, ${HAZE} 28%)`;
    this.scene.fog = new THREE.Fog(HAZE);
  }

  shifted(points, origin = this.origin.toArray()) {
    return new THREE.BufferAttribute(new Float32Array(points.length).map((_, index) => points[index] - origin[index % 3]), 3);
  }

  // Return the distance from a point to the drawn ground in a direction, or `reach` if there is none before that.
  cast(from, direction, reach) {
    const nearest = (solids, ray, most) => solids.reduce((least, solid) => solid.distance(ray, least), most);
    const toTiles = nearest(this.tiles.solids, new THREE.Ray(from.clone().add(this.origin), direction), reach);
    return nearest(this.solids, new THREE.Ray(from, direction), toTiles);
  }

  // Return the mesh of a tile, whose points are relative to its corner at x and y.
  tile(triangles, x, y) {
    const period = 2 * this.square;
    return this.sheet({ kind: "ground", ...triangles }, [0, 0, 0], [x % period, y % period]);
  }

  // Return a surface relative to `origin`. The ground's pattern is moved by `phase`.
  sheet({ kind, points, faces, colors }, origin, phase = [0, 0]) {
    const geometry = new THREE.BufferGeometry().setIndex(faces).setAttribute("position", this.shifted(points, origin));
    const material = new THREE.MeshLambertMaterial({ side: THREE.DoubleSide, flatShading: true });
    if (kind === "ground") {
      const linear = colors.map((value) => value ** 2.2);
      const plan = [...geometry.attributes.position.array].filter((_, index) => index % 3 < 2);
      geometry.setAttribute("color", new THREE.Float32BufferAttribute(linear, 3));
      geometry.setAttribute("uv", new THREE.Float32BufferAttribute(plan.map((value, index) => (value + phase[index % 2]) / (2 * this.square)), 2));
      material.setValues({ vertexColors: true, map: this.squares });
    } else {
      material.color = rgb(colors);
    }
    if (kind === "glass") material.setValues({ side: THREE.FrontSide, transparent: true, opacity: 0.5 });
    const behind = { ground: 4, road: 1 }[kind] ?? 0; // so that what lies on it is drawn over it
    material.setValues({ polygonOffset: true, polygonOffsetFactor: behind / 2, polygonOffsetUnits: behind });
    return Object.assign(new THREE.Mesh(geometry, material), { receiveShadow: true });
  }

  setScenery({ origin, square, tiling, sheets, lines, boxes }) {
    empty(this.ground);
    this.camera.shift(this.origin.clone().sub(new THREE.Vector3(...origin))); // it stays at its place in the map
    this.origin.fromArray(origin);
    Object.assign(this, { square, solids: [] });
    const painted = tiling ? sheets.filter(({ kind }) => kind === "road" || kind === "marks") : [];
    this.tiles.begin(tiling, this.origin, painted, tiling ? lines : [], square);
    for (const sheet of sheets.filter((each) => !painted.includes(each))) {
      const mesh = this.sheet(sheet, origin);
      this.ground.add(mesh);
      if (sheet.kind === "ground" || sheet.kind === "road") this.solids.push(new Solid(mesh));
    }
    for (const { points, color } of tiling ? [] : lines) {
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
    this.camera.eye.aspect = width / height;
  }

  // Move the camera with a body, and the haze, the sun and the fine ground with the camera.
  follow(body, yaw, seconds) {
    this.camera.follow(body, yaw, seconds);
    const [{ eye, target }, { wheelbase }] = [this.camera, body.looks];
    const inMap = (point) => point.clone().add(this.origin);
    const bodies = [...this.fleet.children, ...(this.traffic.children[0]?.actors ?? [])];
    this.tiles.refine(inMap(eye.position), inMap(target), bodies.map(({ position }) => inMap(position)));

    const distance = eye.position.distanceTo(target);
    const sight = 200 * wheelbase + 4 * distance;
    Object.assign(this.scene.fog, { near: sight / 8 + distance, far: sight });
    Object.assign(eye, { far: 2 * sight }).updateProjectionMatrix();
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
    this.returns.position.subVectors(this.returnsOrigin ?? this.origin, this.origin).lerp(this.camera.eye.position, LIFT);
    this.renderer.render(this.scene, this.camera.eye);
  }
}
