import type { Point } from "netgen";
import { CAMPS, CAMP_RADIUS, HEIGHT, ROCKS, SIGHT, type Team, WIDTH, isRock, reach } from "../../schema/cave.js";
import { Gem, RADIUS, Runner } from "../../schema/runner.js";
import { client } from "./connection.js";
import { STICK_RADIUS, direction, stick } from "./controls.js";

type Pen = CanvasRenderingContext2D;

const COLORS: Record<Team, string> = { red: "#ff6b7a", blue: "#5cb8ff" };
/** In pixels. On a screen that is too small for the whole cave at this size, the camera moves. */
const SMALLEST_TILE = 42;
const RAYS = 180;
const camera = { x: WIDTH / 2, y: HEIGHT / 2 };

export function draw(): void {
  const canvas = document.querySelector("canvas");
  const pen = canvas?.getContext("2d");
  if (!canvas || !pen) return;
  const { clientWidth: width, clientHeight: height } = canvas;
  const sharpness = Math.min(devicePixelRatio, 2);
  const [pixelsWide, pixelsHigh] = [Math.round(width * sharpness), Math.round(height * sharpness)];
  if (canvas.width !== pixelsWide || canvas.height !== pixelsHigh)
    [canvas.width, canvas.height] = [pixelsWide, pixelsHigh];
  pen.reset();
  pen.scale(sharpness, sharpness);

  const me = client.entities(Runner).find(({ isMine }) => isMine);
  const tile = Math.floor(Math.max(SMALLEST_TILE, Math.min(width / WIDTH, height / HEIGHT)));
  // A spectator steers the camera.
  const wish = me ? client.view(me) : { x: camera.x + direction().x / 6, y: camera.y + direction().y / 6 };
  const within = (value: number, size: number, half: number): number =>
    2 * half >= size ? size / 2 : Math.min(Math.max(value, half), size - half);
  camera.x = within(wish.x, WIDTH, width / tile / 2);
  camera.y = within(wish.y, HEIGHT, height / tile / 2);

  pen.save();
  pen.translate(Math.round(width / 2 - camera.x * tile), Math.round(height / 2 - camera.y * tile));
  pen.scale(tile, tile);
  drawFloor(pen);
  for (const runner of client.entities(Runner))
    if (runner.team === (me ?? runner).team) drawLight(pen, client.view(runner));
  drawRocks(pen);
  for (const gem of client.entities(Gem))
    drawGem(pen, gem.x, gem.y + Math.sin(performance.now() / 300 + gem.x) / 20, 0.24);
  for (const runner of client.entities(Runner)) drawRunner(pen, runner, tile);
  pen.restore();
  if (!stick) return;
  const { base, tilt } = stick;
  disc(pen, base, STICK_RADIUS, "#ffffff18");
  disc(pen, { x: base.x + tilt.x * STICK_RADIUS, y: base.y + tilt.y * STICK_RADIUS }, 22, "#ffffff60");
}

function disc(pen: Pen, { x, y }: Point, radius: number, color: string): void {
  pen.fillStyle = color;
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fill();
}

function drawFloor(pen: Pen): void {
  for (const team of ["red", "blue"] as const) {
    pen.fillStyle = team === "red" ? "#1a1220" : "#0f1729";
    pen.fillRect(team === "red" ? 0.5 : WIDTH / 2, 0.5, WIDTH / 2 - 0.5, HEIGHT - 1);
    disc(pen, CAMPS[team], CAMP_RADIUS, `${COLORS[team]}30`);
    pen.strokeStyle = COLORS[team];
    pen.lineWidth = 0.04;
    pen.stroke();
  }
}

function drawLight(pen: Pen, lamp: Point): void {
  const glow = pen.createRadialGradient(lamp.x, lamp.y, 0, lamp.x, lamp.y, SIGHT);
  glow.addColorStop(0, "#ffd9a055");
  glow.addColorStop(1, "#ffd9a00c");
  pen.fillStyle = glow;
  pen.beginPath();
  for (let ray = 0; ray < RAYS; ray++) {
    const angle = (ray / RAYS) * 2 * Math.PI;
    const length = reach(lamp, angle);
    pen.lineTo(lamp.x + Math.cos(angle) * length, lamp.y + Math.sin(angle) * length);
  }
  pen.fill();
}

function drawRocks(pen: Pen): void {
  for (const { x, y } of ROCKS) {
    pen.fillStyle = "#2b3150";
    pen.fillRect(x - 0.5, y - 0.5, 1, 1);
    pen.fillStyle = "#3d456e";
    if (!isRock(x, y - 1)) pen.fillRect(x - 0.5, y - 0.5, 1, 0.07);
    pen.fillStyle = "#1e2239";
    if (!isRock(x, y + 1)) pen.fillRect(x - 0.5, y + 0.28, 1, 0.22);
  }
}

function drawGem(pen: Pen, x: number, y: number, size: number): void {
  for (const side of [-1, 1]) {
    pen.fillStyle = side < 0 ? "#9dffd9" : "#2fd9a0";
    pen.beginPath();
    pen.moveTo(x, y - size);
    pen.lineTo(x + side * size * 0.75, y);
    pen.lineTo(x, y + size);
    pen.fill();
  }
}

function drawRunner(pen: Pen, runner: Runner, tile: number): void {
  const { x, y } = client.view(runner);
  if (runner.isMine) disc(pen, { x, y }, RADIUS + 0.06, "white");
  disc(pen, { x, y }, RADIUS, COLORS[runner.team]);
  for (const side of [-0.1, 0.1]) disc(pen, { x: x + side, y: y - 0.04 }, 0.05, "#0b0e1a");
  for (let gem = 0; gem < runner.bag; gem++) drawGem(pen, x + (gem - (runner.bag - 1) / 2) * 0.22, y + 0.45, 0.12);
  pen.save();
  pen.scale(1 / tile, 1 / tile);
  pen.font = "600 12px system-ui, sans-serif";
  pen.textAlign = "center";
  pen.fillStyle = "#eef0ff";
  pen.fillText(runner.name, x * tile, (y - RADIUS) * tile - 5);
  pen.restore();
}
