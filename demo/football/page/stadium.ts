/** All that stands still: the grass, the walls, the goals, the crowd and the lights. */
import { DirectionalLight, Group, HemisphereLight, Mesh, MeshBasicMaterial, MeshLambertMaterial } from "three";
import { PlaneGeometry, RepeatWrapping, type Texture } from "three";
import { GOAL, HALF_LENGTH, HALF_WIDTH, WALLS, type Wall, placeOf } from "../schema/pitch.js";
import { NIGHT, colourAt } from "./colours.js";
import { box, glow, matte, paint } from "./shapes.js";

const BACK = HALF_LENGTH + GOAL.depth;
const PIXELS_PER_METRE = 24;
const BOARD_HEIGHT = 1.3;
const OUTSIDE = "#0b1424";

export function buildStadium(): Group {
  const stadium = new Group();
  stadium.add(new HemisphereLight("#cfe0ff", "#27404a", 1.7), floodlight(), grass());
  stadium.add(box([300, 0.1, 300], [0, -0.2, 0], matte(OUTSIDE)));
  stadium.add(...WALLS.filter(({ isNet, bottom }) => !isNet && bottom === 0).map(board), goal(-1), goal(1));
  for (const side of [0, 1, 2, 3]) {
    const [width, distance] = side % 2 === 0 ? [2 * BACK + 4, HALF_WIDTH + 9] : [2 * HALF_WIDTH + 12, BACK + 7];
    stadium.add(stand(width, distance).rotateY((side * Math.PI) / 2));
  }
  return stadium;
}

export function drawSky(): Texture {
  return paint(2, 128, (pen) => {
    const sky = pen.createLinearGradient(0, 0, 0, 128);
    sky.addColorStop(0, NIGHT);
    sky.addColorStop(0.45, "#3a3478");
    pen.fillStyle = sky;
    pen.fillRect(0, 0, 2, 128);
  });
}

function floodlight(): DirectionalLight {
  const light = new DirectionalLight("#fff4e0", 2.1);
  light.position.set(-8, 40, 12);
  light.castShadow = true;
  light.shadow.mapSize.set(2048, 2048);
  Object.assign(light.shadow.camera, { left: -40, right: 40, top: 32, bottom: -32, far: 80 });
  return light;
}

function grass(): Mesh {
  const map = paint(2 * BACK * PIXELS_PER_METRE, 2 * HALF_WIDTH * PIXELS_PER_METRE, (pen) => {
    pen.scale(PIXELS_PER_METRE, PIXELS_PER_METRE);
    pen.translate(BACK, HALF_WIDTH);
    pen.fillStyle = OUTSIDE;
    pen.fillRect(-BACK, -HALF_WIDTH, 2 * BACK, 2 * HALF_WIDTH);
    for (const { from, to, isNet } of WALLS.toSorted((a, b) => bearingOf(a) - bearingOf(b))) {
      if (!isNet) for (const corner of [from, to]) pen.lineTo(...corner);
    }
    pen.closePath();
    pen.rect(-BACK, -GOAL.halfWidth, 2 * BACK, 2 * GOAL.halfWidth);
    pen.clip();
    pen.beginPath();
    for (let x = -36; x < BACK; x += 4) {
      pen.fillStyle = x % 8 === 0 ? "#1d7443" : "#18663b";
      pen.fillRect(x, -HALF_WIDTH, 4, 2 * HALF_WIDTH);
    }
    pen.lineWidth = 0.22;
    pen.strokeStyle = "#e8fff0cc";
    for (const side of [-1, 1]) {
      pen.fillStyle = `${colourAt(side)}99`;
      pen.fillRect(side * HALF_LENGTH, -10, -side * 8, 20);
      pen.fillRect(side * HALF_LENGTH, -GOAL.halfWidth, side * GOAL.depth, 2 * GOAL.halfWidth);
      pen.strokeRect(side * HALF_LENGTH, -10, -side * 8, 20);
    }
    pen.arc(0, 0, 6, 0, 2 * Math.PI);
    pen.moveTo(0, -HALF_WIDTH);
    pen.lineTo(0, HALF_WIDTH);
    pen.stroke();
  });
  const mesh = new Mesh(new PlaneGeometry(2 * BACK, 2 * HALF_WIDTH), new MeshLambertMaterial({ map }));
  mesh.receiveShadow = true;
  return mesh.rotateX(-Math.PI / 2);
}

function bearingOf(wall: Wall): number {
  const { x, z } = placeOf(wall);
  return Math.atan2(z, x);
}

/** A low board with glass above it. Both are seen only from the pitch, so they never hide a car from the camera. */
function board(wall: Wall): Group {
  const { x, z, length, yaw } = placeOf(wall);
  const colour = x === 0 ? "#9fe8ff" : colourAt(x);
  const group = new Group().add(
    sheet(length, 0, BOARD_HEIGHT, glow("#111c38")),
    sheet(length, BOARD_HEIGHT, 0.14, glow(colour)),
    sheet(length, BOARD_HEIGHT, GOAL.height - BOARD_HEIGHT, glow(colour, 0.07)),
    sheet(length, GOAL.height, 0.05, glow(colour, 0.6)),
  );
  group.position.set(x, 0, z);
  return group.rotateY(yaw);
}

function sheet(width: number, bottom: number, height: number, material: MeshBasicMaterial): Mesh {
  return new Mesh(new PlaneGeometry(width, height), material).translateY(bottom + height / 2);
}

function goal(side: number): Group {
  const { halfWidth, height, depth } = GOAL;
  const frame = glow(colourAt(side));
  const net = glow(colourAt(side), 0.55);
  const group = new Group().add(box([0.35, 0.35, 2 * halfWidth + 0.7], [0, height + 0.17, 0], frame));
  for (const z of [-halfWidth, halfWidth]) {
    group.add(box([0.35, height, 0.35], [0, height / 2, z + Math.sign(z) * 0.17], frame));
    for (let y = 1; y <= height; y++) group.add(box([depth, 0.05, 0.05], [depth / 2, y, z], net));
  }
  for (let y = 1; y <= height; y++) group.add(box([0.05, 0.05, 2 * halfWidth], [depth, y, 0], net));
  for (let z = -halfWidth; z <= halfWidth; z++) {
    group.add(
      box([0.05, height, 0.05], [depth, height / 2, z], net),
      box([depth, 0.05, 0.05], [depth / 2, height, z], net),
    );
  }
  group.position.x = side * HALF_LENGTH;
  return group.rotateY(side > 0 ? 0 : Math.PI);
}

/** A slope of spectators under a row of lamps, on the side of negative z. */
function stand(width: number, distance: number): Group {
  const map = paint(512, 256, (pen) => {
    for (let y = 0; y < 256; y += 16) {
      pen.fillStyle = y % 32 === 0 ? "#131b36" : "#0f1730";
      pen.fillRect(0, y, 512, 16);
      for (let x = 0; x < 512; x += 8) {
        if (Math.random() < 0.25) continue;
        pen.fillStyle = `hsl(${Math.random() < 0.5 ? 212 : 26} ${30 + 40 * Math.random()}% ${18 + 24 * Math.random()}%)`;
        pen.fillRect(x + 1, y + 7, 6, 8);
        pen.fillRect(x + 2, y + 2, 4, 4);
      }
    }
  });
  map.wrapS = RepeatWrapping;
  map.repeat.x = width / 32;
  const crowd = new Mesh(new PlaneGeometry(width, 16), new MeshBasicMaterial({ map })).rotateX(-Math.PI / 4);
  crowd.position.set(0, 6, -distance - 3);
  const group = new Group().add(crowd, box([width, 1.8, 0.5], [0, 12.4, -distance - 9], matte("#1a2444")));
  for (let x = 4 - width / 2; x < width / 2; x += 6)
    group.add(box([2.6, 0.6, 0.2], [x, 12.5, -distance - 8.6], glow("#fff8e0")));
  return group;
}
