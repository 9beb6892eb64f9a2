import { SyncTimer, entity, rpc, sync } from "netgen";
import type { u8 } from "netgen";
import { COORDINATE, INTEREST_RADIUS, findSpawnPlace, pushOutOfWalls } from "./arena.js";
import { BLASTER, Bolt } from "./bolt.js";
import { type Ray, pointAlong } from "./geometry.js";
import { FULL_HEALTH, HULL_RADIUS, Hull } from "./hull.js";
import { Match } from "./match.js";

/** The hitscan weapon's figures. */
export const RAILGUN = { damage: 45, range: INTEREST_RADIUS, cooldownSeconds: 0.9, ammoCost: 5 } as const;

/** What a fighter starts with, and what an ammunition pickup brings it back to. */
export const FULL_AMMO = 60;

/** How long a wrecked fighter waits. */
export const RESPAWN_SECONDS = 2;

const TOP_SPEED = 270;
/** How quickly the velocity follows the keys, per second. */
const GRIP = 12;
const VELOCITY = { min: -TOP_SPEED, max: TOP_SPEED, step: 1, to: "owner" } as const;

/** A player's or a bot's craft. Its `update` runs on the server, and on its owner's client to predict it. */
@entity({ position: ["x", "y"] })
export class Fighter extends Hull {
  @sync({ angleBits: 8, interpolated: true }) heading = 0;
  // All that prediction changes must be synced, so that it rolls back. Nobody but the owner needs these.
  @sync(VELOCITY) velocityX = 0;
  @sync(VELOCITY) velocityY = 0;
  @sync({ to: "owner" }) ammo: u8 = 0;
  @sync({ to: "owner" }) readonly blasterCooldown = new SyncTimer();
  @sync({ to: "owner" }) readonly railgunCooldown = new SyncTimer();
  @sync({ to: "owner" }) readonly respawnTimer = new SyncTimer();

  override update(): void {
    if (!this.alive) return this.awaitRespawn();
    this.move();
    this.shoot();
    if (this.world.server) this.collectPickups();
  }

  /** Puts the fighter on a free place, as good as new. Call it on the server, since only that knows where everyone is. */
  respawn(): void {
    const others = this.world.entities(Fighter).filter((other) => other !== this && other.alive);
    const { x, y } = findSpawnPlace(others, this.world.random());
    Object.assign(this, { x, y, velocityX: 0, velocityY: 0, alive: true, health: FULL_HEALTH, ammo: FULL_AMMO });
    this.respawnTimer.stop();
    this.teleport();
  }

  /** Predicted, so that the shooter sees the beam at once, and only once. */
  @rpc({ predicted: true, args: { _endX: COORDINATE, _endY: COORDINATE } })
  showBeam(_endX: number, _endY: number): void {}

  private awaitRespawn(): void {
    const { isDone, isRunning } = this.respawnTimer;
    if (!isDone && !isRunning) this.respawnTimer.start(RESPAWN_SECONDS);
    if (isDone && this.world.server) this.respawn();
  }

  private move(): void {
    const { moveX, moveY, aim } = this.command;
    const { deltaTime } = this.world;
    const speed = moveX && moveY ? TOP_SPEED * Math.SQRT1_2 : TOP_SPEED;
    this.velocityX = approach(this.velocityX, moveX * speed, GRIP * deltaTime);
    this.velocityY = approach(this.velocityY, moveY * speed, GRIP * deltaTime);
    const wanted = { x: this.x + this.velocityX * deltaTime, y: this.y + this.velocityY * deltaTime };
    Object.assign(this, pushOutOfWalls(wanted, HULL_RADIUS));
    this.heading = aim;
  }

  private shoot(): void {
    const { fireBolt, fireRail, tapBolt, tapRail, aim } = this.command;
    const ray = { x: this.x, y: this.y, angle: aim };
    if ((fireBolt || tapBolt) && !this.blasterCooldown.isRunning && this.ammo > 0) this.fireBlaster(ray);
    if ((fireRail || tapRail) && !this.railgunCooldown.isRunning && this.ammo >= RAILGUN.ammoCost)
      this.fireRailgun(ray);
  }

  private fireBlaster(ray: Ray): void {
    this.ammo--;
    this.blasterCooldown.start(BLASTER.cooldownSeconds);
    // A spawn in an owned entity's update is predicted, and matched with the server's when that arrives.
    this.world.spawn(Bolt, (bolt) => bolt.launch(this, ray));
  }

  private fireRailgun(ray: Ray): void {
    this.ammo -= RAILGUN.ammoCost;
    this.railgunCooldown.start(RAILGUN.cooldownSeconds);
    const { reach, victim } = this.trace(ray, RAILGUN.range);
    const end = pointAlong(ray, reach);
    this.showBeam(end.x, end.y);
    victim?.hurt(RAILGUN.damage, this);
  }

  /** Not predicted, since another player may get there first. The overlay shows each refill as a correction. */
  private collectPickups(): void {
    const supplies = this.world.singleton(Match)?.supplies;
    if (this.health < FULL_HEALTH && supplies?.take("health", this, this.world)) this.health = FULL_HEALTH;
    if (this.ammo < FULL_AMMO && supplies?.take("ammo", this, this.world)) this.ammo = FULL_AMMO;
  }
}

/** It arrives in the end, so that a fighter at rest stops changing and costs no bytes. */
function approach(value: number, target: number, share: number): number {
  return Math.abs(target - value) < 1 ? target : value + (target - value) * share;
}
