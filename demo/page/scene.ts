import type { Point } from "netgen";
import { Bolt } from "../../schema/bolt.js";
import { Fighter } from "../../schema/fighter.js";
import { type Ray, clamp } from "../../schema/geometry.js";
import { FULL_HEALTH } from "../../schema/hull.js";
import { Match } from "../../schema/match.js";
import { RESTOCK_SECONDS } from "../../schema/supplies.js";
import type { Brush } from "./brush.js";
import { Effects } from "./effects.js";
import type { GameClient } from "./game-client.js";
import { drawFloor, drawRanges, drawWalls } from "./scenery.js";
import type { Settings } from "./settings.js";
import { drawBadge, drawBolt, drawPickup, drawShip } from "./sprites.js";

/** How much of the arena fits the window's shorter side. */
const FIELD_OF_VIEW = 860;

/** Draws a client's world on a canvas. */
export class Scene {
  private readonly brush: Brush;
  private readonly effects: Effects = new Effects();

  constructor(
    private readonly canvas: HTMLCanvasElement,
    private readonly client: GameClient,
    private readonly settings: Readonly<Settings>,
  ) {
    const { effects } = this;
    this.brush = canvas.getContext("2d", { alpha: false })!;
    client.onRpc(Fighter, "showBeam", (fighter, x, y) => effects.beam(this.poseOf(fighter), { x, y }, fighter.hue));
    client.onRpc(Fighter, "showDamage", (fighter, damage) => effects.damage(this.poseOf(fighter), damage));
    client.onRpc(Fighter, "showWreck", (fighter) => effects.explosion(this.poseOf(fighter), fighter.hue));
    client.onDespawn(Bolt, ({ x, y, hue }, reason) => {
      if (reason === "destroyed") effects.sparks({ x, y }, hue, 6, 26);
    });
  }

  /** Draws one frame, with the camera on the player's fighter. */
  draw(own: Fighter): void {
    const { brush, client } = this;
    const match = client.singleton(Match);
    const centre = this.poseOf(own);
    this.startFrame(centre);
    drawFloor(brush);
    drawWalls(brush);
    if (match) this.drawPickups(match);
    for (const bolt of client.entities(Bolt)) {
      const { x, y } = this.settings.interpolation ? client.view(bolt) : bolt;
      drawBolt(brush, { x, y, angle: bolt.angle }, bolt.hue);
    }
    for (const fighter of client.entities(Fighter)) if (fighter.alive) this.drawFighter(fighter, match);
    this.effects.draw(brush);
    drawRanges(brush, centre);
  }

  /** An entity's fields jump from state to state. Its view glides between them. */
  private poseOf(fighter: Fighter): Ray {
    const { x, y, heading } = this.settings.interpolation ? this.client.view(fighter) : fighter;
    return { x, y, angle: heading };
  }

  private drawFighter(fighter: Fighter, match: Match | null): void {
    const pose = this.poseOf(fighter);
    // A field whose group is off reads its default, which here would look like full health.
    const health = this.client.isSyncGroupOn(fighter, "vitals") ? fighter.health / FULL_HEALTH : null;
    drawShip(this.brush, pose, fighter.hue);
    drawBadge(this.brush, pose, match?.scores.get(fighter.id)?.name ?? "", fighter.hue, health);
  }

  private drawPickups({ supplies }: Match): void {
    const { serverTick, deltaTime } = this.client;
    for (const pickup of supplies.pickups) {
      const secondsLeft = (pickup.readyAt - serverTick) * deltaTime;
      drawPickup(this.brush, pickup, clamp(1 - secondsLeft / RESTOCK_SECONDS, 0, 1), performance.now());
    }
  }

  private startFrame(centre: Point): void {
    const { canvas, brush } = this;
    const width = Math.round(canvas.clientWidth * devicePixelRatio);
    const height = Math.round(canvas.clientHeight * devicePixelRatio);
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const scale = Math.min(width, height) / FIELD_OF_VIEW;
    brush.resetTransform();
    brush.fillStyle = "#05070e";
    brush.fillRect(0, 0, width, height);
    brush.setTransform(scale, 0, 0, scale, width / 2 - centre.x * scale, height / 2 - centre.y * scale);
    brush.lineCap = brush.lineJoin = "round";
  }
}
