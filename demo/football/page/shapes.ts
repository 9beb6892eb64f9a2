import { BoxGeometry, CanvasTexture, Mesh, MeshBasicMaterial, MeshLambertMaterial, SRGBColorSpace } from "three";
import type { Material } from "three";

type Triple = readonly [x: number, y: number, z: number];

export function box(size: Triple, place: Triple, material: Material): Mesh {
  const mesh = new Mesh(new BoxGeometry(...size), material);
  mesh.position.set(...place);
  return mesh;
}

export function matte(color: string): MeshLambertMaterial {
  return new MeshLambertMaterial({ color });
}

/** A surface that shines by itself. */
export function glow(color: string, opacity: number = 1): MeshBasicMaterial {
  return new MeshBasicMaterial({ color, opacity, transparent: opacity < 1, depthWrite: opacity === 1 });
}

export function paint(width: number, height: number, draw: (pen: CanvasRenderingContext2D) => void): CanvasTexture {
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  draw(canvas.getContext("2d")!);
  return Object.assign(new CanvasTexture(canvas), { colorSpace: SRGBColorSpace, anisotropy: 8 });
}
