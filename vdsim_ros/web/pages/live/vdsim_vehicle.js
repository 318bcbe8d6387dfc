// One vehicle in three.js, from `drawing.looks`. Axes are those of base_link: x forward, z up.
import { THREE } from "nicegui-scene";

export const rgb = (color) => new THREE.Color().setRGB(...color, THREE.SRGBColorSpace);
const UP = new THREE.Vector3(0, 1, 0); // the axis of three.js's cylinders and cones
// The outlines of hull and cabin from the side: [x, z] from the centre, as shares of the shape's size.
const HULL = [
  [-0.5, -0.15], [-0.4, -0.5], [0.46, -0.5], [0.5, -0.2], [0.49, 0.12], [0.4, 0.3], [0.17, 0.5],
  [-0.47, 0.5], [-0.495, 0.3],
];
const CABIN = [[-0.62, -0.52], [0.6, -0.6], [0.2, 0.47], [-0.32, 0.47]];

// Merge [geometry, colour] pairs into one mesh, since drawing costs time for each mesh.
function solid(pieces, material = new THREE.MeshLambertMaterial({ flatShading: true })) {
  const points = [];
  const colors = [];
  for (const [geometry, color] of pieces) {
    const { array, count } = (geometry.index ? geometry.toNonIndexed() : geometry).attributes.position;
    points.push(...array);
    colors.push(...Array(count).fill(new THREE.Color(color).toArray()).flat());
  }
  const whole = new THREE.BufferGeometry()
    .setAttribute("position", new THREE.Float32BufferAttribute(points, 3))
    .setAttribute("color", new THREE.Float32BufferAttribute(colors, 3));
  const mesh = new THREE.Mesh(whole, Object.assign(material, { vertexColors: true }));
  return Object.assign(mesh, { castShadow: !material.transparent });
}

// Extrude a side outline across a shape's width. `taper` is the share by which the top is narrower.
function extruded({ size: [length, width, height], center }, outline, taper) {
  const side = new THREE.Shape(outline.map(([x, z]) => new THREE.Vector2(x * length, z * height)));
  const edge = 0.03 * width;
  const bevel = { bevelSize: edge, bevelThickness: edge, bevelOffset: -edge, bevelSegments: 1 };
  const geometry = new THREE.ExtrudeGeometry(side, { depth: width - 2 * edge, ...bevel });
  const { position } = geometry.translate(0, 0, edge - width / 2).rotateX(Math.PI / 2).attributes;
  for (let at = 0; at < position.count; at++) {
    position.setY(at, position.getY(at) * (1 - taper * (position.getZ(at) / height + 0.5)));
  }
  return geometry.translate(...center);
}

// Return a box whose size and place are shares of a shape's size.
function block({ size, center }, shares, place) {
  const box = new THREE.BoxGeometry(...shares).translate(...place);
  return box.scale(...size).translate(...center);
}

function wheel(tire) {
  const disc = (share, width) => new THREE.CylinderGeometry(share / 2, share / 2, width, 16).scale(...tire.size);
  const spoke = (turn) => block(tire, [0.64, 1.06, 0.07], [0, 0, 0]).rotateY(turn * Math.PI);
  const spokes = [0, 1 / 3, 2 / 3].map((turn) => [spoke(turn), 0xc8ccd4]);
  return solid([[disc(1, 1), rgb(tire.color)], [disc(0.66, 1.02), 0x30343a], ...spokes]);
}

// Return a force arrow of length 1 along y, which is drawn over the body.
function arrow(thickness) {
  const shaft = new THREE.CylinderGeometry(thickness, thickness, 0.84, 8).translate(0, 0.42, 0);
  const head = new THREE.ConeGeometry(2.6 * thickness, 0.16, 10).translate(0, 0.92, 0);
  const material = new THREE.MeshBasicMaterial({ depthTest: false, transparent: true, opacity: 0.9 });
  return solid([[shaft, 0xffc233], [head, 0xffc233]], material);
}

export class Vehicle extends THREE.Group {
  constructor(looks, paint) {
    super();
    this.looks = looks;
    const { hull, cabin } = looks;
    const lamps = (along, up, color) =>
      [-0.32, 0.32].map((side) => [block(hull, [0.02, 0.22, 0.13], [along, side, up]), color]);
    const body = solid([
      [extruded(hull, HULL, 0), paint],
      [extruded(cabin, CABIN, 0.16), rgb(cabin.color)],
      [block(cabin, [0.5, 0.82, 0.06], [-0.06, 0, 0.47]), paint],
      ...lamps(0.487, 0.02, 0xffffff),
    ]);
    this.brakeLamps = solid(lamps(-0.492, 0.2, 0x400808));
    this.wheels = looks.tires.map(wheel);
    this.arrows = looks.tires.map(() => arrow(0.009 * looks.wheelbase));
    this.add(body, this.brakeLamps, ...this.wheels, ...this.arrows);
  }

  pose(state, origin, forces) {
    this.position.fromArray(state.position).sub(origin);
    this.quaternion.fromArray(state.orientation).normalize();
    this.brakeLamps.material.emissive.set(state.brake > 0.02 ? 0xff2010 : 0);
    this.wheels.forEach((tire, lane) => {
      tire.position.fromArray(state.hub, 3 * lane);
      tire.quaternion.fromArray(state.wheel, 4 * lane).normalize();
      const contact = new THREE.Quaternion().fromArray(state.contact, 4 * lane).normalize();
      const force = new THREE.Vector3().fromArray(state.force, 3 * lane).applyQuaternion(contact);
      const arrow = this.arrows[lane];
      arrow.scale.y = force.length() * this.looks.forceScale;
      arrow.visible = forces && arrow.scale.y > 0;
      arrow.position.fromArray(state.point, 3 * lane);
      arrow.quaternion.setFromUnitVectors(UP, force.normalize());
    });
  }
}
