import { Color, InstancedMesh, Matrix4, MeshBasicMaterial, OctahedronGeometry, Vector3 } from "three";
import type { Vector } from "../schema/motion.js";

const MAX_SPARKS = 400;

interface Spark {
  readonly position: Vector3;
  readonly velocity: Vector3;
  readonly colour: Color;
  secondsLeft: number;
}

/** Bursts of bright chips, for hard hits and goals. */
export class Sparks {
  readonly mesh: InstancedMesh = new InstancedMesh(new OctahedronGeometry(0.22), new MeshBasicMaterial(), MAX_SPARKS);
  private sparks: Spark[] = [];

  constructor() {
    this.mesh.frustumCulled = false;
    this.mesh.setColorAt(0, new Color());
  }

  burst(place: Vector, colour: string, count: number, speed: number): void {
    for (let i = 0; i < count && this.sparks.length < MAX_SPARKS; i++) {
      const direction = new Vector3().randomDirection();
      this.sparks.push({
        position: direction.clone().add(place),
        velocity: direction.multiplyScalar(speed * (0.3 + Math.random())),
        colour: new Color(colour),
        secondsLeft: (speed / 16) * (0.5 + Math.random()),
      });
    }
  }

  advance(seconds: number): void {
    const { mesh } = this;
    const matrix = new Matrix4();
    this.sparks = this.sparks.filter((spark) => (spark.secondsLeft -= seconds) > 0);
    for (const [i, { position, velocity, colour, secondsLeft }] of this.sparks.entries()) {
      velocity.y -= 12 * seconds;
      position.addScaledVector(velocity, seconds);
      const size = Math.min(secondsLeft, 1);
      mesh.setMatrixAt(i, matrix.makeScale(size, size, size).setPosition(position));
      mesh.setColorAt(i, colour);
    }
    mesh.count = this.sparks.length;
    mesh.instanceMatrix.needsUpdate = mesh.instanceColor!.needsUpdate = true;
  }
}
