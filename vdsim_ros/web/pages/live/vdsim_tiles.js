// A heightmap or a mesh as a quadtree of tiles from `view/tiles.py`, which are small near what is shown.
// Roads and lines are painted on the tiles, so the ground cannot cover them, and they add nothing to its height.
import { THREE } from "nicegui-scene";
import { Solid } from "vdsim_solid";
import { rgb } from "vdsim_vehicle";

const PIXELS = 512; // along a tile's paint
const LINE = 0.025; // the width of a painted line, as a share of a square of the ground's pattern
const BATCH = 128; // tiles in one request
const SIGHT = 16; // the tile under a body is split until its side is this many times less than the body's distance
const RETRY = 1000; // ms after a request has failed
const BLANK = Object.assign(new THREE.DataTexture(new Uint8Array(4), 1, 1), { needsUpdate: true });

// Return the painted triangles and strokes as shapes in plan view, grouped by colour.
function shapesOf(sheets, lines) {
  const shape = (points, corners) => {
    const [x, y] = [0, 1].map((axis) => corners.map((corner) => points[3 * corner + axis]));
    // Triangles that overlap would cancel if they went round in opposite directions.
    if ((x[1] - x[0]) * (y[2] - y[0]) < (x[2] - x[0]) * (y[1] - y[0])) [x, y].forEach((each) => each.reverse());
    return { x, y, west: Math.min(...x), east: Math.max(...x), south: Math.min(...y), north: Math.max(...y) };
  };
  const some = (count, make) => Array.from({ length: Math.max(count, 0) }, (_, at) => make(at));
  // A road map's lanes come from the top layer down, and its marks lie on them all.
  const roads = sheets.filter(({ kind }) => kind === "road").reverse();
  const layers = [...roads, ...sheets.filter(({ kind }) => kind === "marks")];
  return [
    ...layers.map(({ points, faces, colors }) => ({
      color: colors,
      shapes: some(faces.length / 3, (at) => shape(points, faces.slice(3 * at, 3 * at + 3))),
    })),
    ...lines.map(({ points, color }) => ({ color, stroked: true, shapes: some(points.length / 3 - 1, (at) => shape(points, [at, at + 1])) })),
  ];
}

export class Tiles extends THREE.Group {
  // `groundMesh` makes a mesh of a tile's triangles, and `onChange` is called when other tiles are shown.
  constructor(groundMesh, onChange, anisotropy) {
    super();
    Object.assign(this, { groundMesh, onChange, anisotropy, made: new Map(), solids: [], complete: true });
  }

  // Begin another scene's ground. The tiles that are shown stay until its own have come.
  begin(tiling, origin, sheets, lines, square) {
    this.position.copy(origin).negate();
    Object.assign(this, { tiling, paintings: shapesOf(sheets, lines), square, made: new Map(), shown: null, complete: !tiling });
    if (!tiling) this.show([]);
  }

  // Return the squares that are needed by a camera at `eye` that looks at `target`, with `bodies` on the ground.
  wanted(eye, target, bodies) {
    const squares = [];
    const { finest } = this.tiling;
    const visit = (x, y, side, near) => {
      const gap = (point) => Math.max(x - point.x, point.x - x - side, y - point.y, point.y - y - side);
      const within = near.filter((body) => gap(body) < finest / 4 && side * SIGHT > body.distanceTo(eye));
      const seen = gap(eye) < side / 2 && 2 * side > eye.z - target.z;
      if (side < 1.5 * finest || !(seen || gap(target) < side / 2 || within.length)) return squares.push([x, y, side]);
      const half = side / 2;
      for (const [east, north] of [[0, 0], [half, 0], [0, half], [half, half]]) visit(x + east, y + north, half, within);
    };
    visit(this.tiling.x, this.tiling.y, this.tiling.side, bodies);
    return squares;
  }

  // Fetch the tiles that these points of the map need, and show them once all are there.
  async refine(eye, target, bodies) {
    if (!this.tiling || this.busy) return;
    const [squares, made] = [this.wanted(eye, target, bodies), this.made];
    if (String(squares) === this.shown) return;
    Object.assign(this, { busy: true, complete: false });
    try {
      const missing = squares.filter((square) => !made.has(String(square)));
      while (missing.length && made === this.made) {
        const asked = missing.splice(0, BATCH);
        const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(asked) };
        const response = await fetch("/api/live/ground/tiles", request);
        if (!response.ok) throw new Error(response.statusText);
        (await response.json()).forEach((tile, at) => made.set(String(asked[at]), this.tile(tile, asked[at])));
      }
      if (made === this.made) {
        this.made = new Map(squares.map((square) => [String(square), made.get(String(square))]));
        this.show([...this.made.values()]);
        Object.assign(this, { shown: String(squares), complete: true });
      }
    } catch (error) {
      console.warn("The ground has not come:", error);
      await new Promise((resolve) => setTimeout(resolve, RETRY));
    }
    this.busy = false;
    this.onChange();
  }

  show(solids) {
    const kept = new Set(solids);
    for (const { mesh } of this.solids.filter((each) => !kept.has(each))) {
      for (const held of [mesh.geometry, mesh.material, mesh.userData.paint]) held?.dispose();
    }
    this.solids = solids;
    this.clear();
    for (const { mesh } of solids) this.add(mesh);
  }

  tile(triangles, [x, y, side]) {
    const mesh = this.groundMesh(triangles, x, y);
    const paint = (mesh.userData.paint = this.paint(x, y, side));
    mesh.position.set(x, y, 0);
    mesh.material.onBeforeCompile = (shader) => {
      Object.assign(shader.uniforms, { paint: { value: paint ?? BLANK }, side: { value: side } });
      shader.vertexShader = `uniform float side; varying vec2 share;\n${shader.vertexShader}`
        .replace("#include <begin_vertex>", "$&\nshare = position.xy / side;");
      shader.fragmentShader = `uniform sampler2D paint; varying vec2 share;\n${shader.fragmentShader}`
        .replace("#include <color_fragment>", `$&
          vec4 painted = texture2D(paint, share);
          if (any(greaterThan(abs(share - 0.5), vec2(0.502)))) discard;
          diffuseColor.rgb = mix(diffuseColor.rgb, pow(painted.rgb / max(painted.a, 0.004), vec3(2.2)), painted.a);`);
    };
    return new Solid(mesh);
  }

  // Return a texture of the roads and lines within a square, or nothing if there are none.
  paint(x, y, side) {
    const [width, scale] = [LINE * this.square, PIXELS / side];
    const touches = ({ west, east, south, north }) =>
      east > x - width && west < x + side + width && north > y - width && south < y + side + width;
    const layers = this.paintings.map((layer) => ({ ...layer, shapes: layer.shapes.filter(touches) }));
    if (!layers.some(({ shapes }) => shapes.length)) return null;
    const canvas = Object.assign(document.createElement("canvas"), { width: PIXELS, height: PIXELS });
    const pen = canvas.getContext("2d", { willReadFrequently: true });
    for (const { color, stroked, shapes } of layers) {
      const style = rgb(color).getStyle();
      Object.assign(pen, { fillStyle: style, strokeStyle: style, lineWidth: Math.max(width * scale, 1) }).beginPath();
      for (const shape of shapes) {
        shape.x.forEach((east, at) => pen[at ? "lineTo" : "moveTo"]((east - x) * scale, PIXELS - (shape.y[at] - y) * scale));
      }
      pen[stroked ? "stroke" : "fill"]();
    }
    return Object.assign(new THREE.CanvasTexture(canvas), { premultiplyAlpha: true, anisotropy: this.anisotropy });
  }
}
