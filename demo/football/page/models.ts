/** The things that move. */
import { BufferAttribute, ConeGeometry, CylinderGeometry, Group, IcosahedronGeometry, Mesh } from "three";
import { MeshPhongMaterial, type Object3D, Vector3 } from "three";
import { RoundedBoxGeometry } from "three/addons/geometries/RoundedBoxGeometry.js";
import { BALL_RADIUS, CAR, PLATFORM } from "../schema/pitch.js";
import { box, glow, matte } from "./shapes.js";

export class CarModel extends Group {
  readonly flame: Mesh = new Mesh(new ConeGeometry(0.24, 1.6, 10), glow("#ffd76a", 0.85));

  constructor(colour: string) {
    super();
    const lacquer = new MeshPhongMaterial({ color: colour, shininess: 90, specular: "#666" });
    const glass = new MeshPhongMaterial({ color: "#0c1426", shininess: 120, specular: "#8af" });
    const dark = matte("#15181f");
    this.add(
      new Mesh(new RoundedBoxGeometry(2 * CAR.x, 0.42, 2 * CAR.z - 0.14, 3, 0.14), lacquer),
      new Mesh(new RoundedBoxGeometry(1.15, 0.5, 1, 3, 0.2), glass).translateX(-0.12).translateY(0.26),
      box([0.6, 0.04, 0.7], [-0.15, 0.52, 0], lacquer),
      box([0.65, 0.02, 0.22], [0.72, 0.215, 0], matte("#f4f7ff")),
      box([0.32, 0.05, 1.4], [-1.05, 0.5, 0], lacquer),
    );
    for (const side of [-1, 1]) {
      this.add(
        box([0.1, 0.3, 0.06], [-1, 0.34, side * 0.42], dark),
        box([0.06, 0.1, 0.3], [CAR.x - 0.01, 0.03, side * 0.36], glow("#f2fbff")),
        box([0.06, 0.09, 0.32], [0.01 - CAR.x, 0.03, side * 0.36], glow("#ff3040")),
      );
      for (const x of [-0.7, 0.72]) {
        const wheel = new Mesh(new CylinderGeometry(0.31, 0.31, 0.28, 16), dark).rotateX(Math.PI / 2);
        wheel.position.set(x, 0.31 - CAR.y, side * (CAR.z - 0.08));
        this.add(wheel.add(new Mesh(new CylinderGeometry(0.16, 0.16, 0.3, 8), matte("#c6cfdf"))));
      }
    }
    castShadows(this);
    this.add(this.flame.translateX(-CAR.x - 0.8).rotateZ(Math.PI / 2));
  }
}

/** White, with a dark patch around each corner of an icosahedron. */
export function buildBall(): Object3D {
  const geometry = new IcosahedronGeometry(BALL_RADIUS, 4);
  const pointsOf = (shape: IcosahedronGeometry): Vector3[] => {
    const position = shape.getAttribute("position");
    return Array.from({ length: position.count }, (_, i) => new Vector3().fromBufferAttribute(position, i));
  };
  const [corners, points] = [pointsOf(new IcosahedronGeometry(BALL_RADIUS)), pointsOf(geometry)];
  const shades = points.flatMap((_, i) => {
    const face = points.slice(i - (i % 3), i - (i % 3) + 3);
    const isPatch = corners.some((corner) => face.every((point) => point.angleTo(corner) < 0.3));
    return isPatch ? [0.01, 0.02, 0.05] : [1, 1, 1];
  });
  geometry.setAttribute("color", new BufferAttribute(new Float32Array(shades), 3));
  return castShadows(new Mesh(geometry, new MeshPhongMaterial({ vertexColors: true, emissive: "#1c2028" })));
}

export function buildPlatform(): Object3D {
  const { halfBase, halfTop, height } = PLATFORM;
  const geometry = new CylinderGeometry(halfTop * Math.SQRT2, halfBase * Math.SQRT2, height, 4);
  const deck = new Mesh(geometry, new MeshPhongMaterial({ color: "#4a4488", flatShading: true }));
  deck.receiveShadow = true;
  const group = new Group().add(deck.translateY(height / 2).rotateY(Math.PI / 4));
  for (const side of [-1, 1]) {
    for (const [half, y] of [
      [halfTop, height],
      [halfBase, 0.02],
    ] as const) {
      group.add(
        box([2 * half, 0.04, 0.12], [0, y, side * half], glow("#d59bff")),
        box([0.12, 0.04, 2 * half], [side * half, y, 0], glow("#d59bff")),
      );
    }
  }
  return group;
}

function castShadows(model: Object3D): Object3D {
  model.traverse((part) => (part.castShadow = true));
  return model;
}
