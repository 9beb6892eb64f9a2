import type { World as Engine, RigidBody, Vector } from "@dimforge/rapier3d-compat";
import type { Client } from "../client/client.js";
import { sendEveryOf } from "../client/tool-access.js";
import type { Correction } from "../client/types.js";
import { Pawn } from "../world/controllers.js";
import type { Entity } from "../world/entity.js";
import type { EntityBody } from "./entity-body.js";

/** For how long every state must correct a body. A push that only the server knows of is over sooner. */
const SECONDS = 2;
/** In length units a second. Rounding and Rapier's memory of contacts stay below it. */
const MIN_SPEED_ERROR = 0.02;

interface Streak {
  readonly firstTick: number;
  readonly lateInputs: number;
  lastTick: number;
}

interface Lookup {
  readonly byEntity: ReadonlyMap<Entity, EntityBody>;
  readonly byBody: ReadonlyMap<RigidBody | null, EntityBody>;
}

/**
 * A client cannot see how the server has set up its engine, but it can see the effect: a body that every state corrects,
 * though nothing that another player does can be the cause.
 */
export class DriftWatch {
  private readonly streaks: WeakMap<Entity, Streak> = new WeakMap();

  constructor(
    private readonly client: Client,
    private readonly engine: Engine,
    private readonly bodies: Lookup,
  ) {}

  note(correction: Correction): void {
    const { entity, field, tick } = correction;
    if (field !== "position" && field !== "velocity") return;
    const found = this.bodies.byEntity.get(entity);
    if (!found || isSteeredElsewhere(entity)) return;
    const { client } = this;
    const sendEvery = sendEveryOf(client);
    const error = distance(correction.predicted as Vector, correction.server as Vector);
    const speedError = field === "velocity" ? error : error / (sendEvery * client.deltaTime);
    if (speedError < MIN_SPEED_ERROR * this.engine.lengthUnit || this.isDisturbed(found.body)) return;

    const lateInputs = entity.isMine ? client.stats.lateInputs : 0;
    const streak = this.streaks.get(entity);
    if (!streak || Math.abs(tick - streak.lastTick) > sendEvery || lateInputs !== streak.lateInputs) {
      return void this.streaks.set(entity, { firstTick: tick, lastTick: tick, lateInputs });
    }
    streak.lastTick = tick;
    if ((tick - streak.firstTick) * client.deltaTime < SECONDS) return;
    const { name } = found.replica.kind.type;
    found.replica.reporter?.warn(
      `${name} drifts`,
      `Every state for ${SECONDS} seconds has corrected ${name}.${field}, so the server moves this body by other rules. ` +
        "Look for what only the server has set: a variable that the plan reads, gravity, a joint, a collider of the map, " +
        "or a push in each tick. Keep that in a synced field, or stop predicting the entity.",
    );
  }

  /** Whether it is near, or joined to, the body of another entity that can move. That one's errors reach it too. */
  private isDisturbed(body: RigidBody): boolean {
    const { engine } = this;
    const others: (RigidBody | null)[] = [];
    for (let i = 0; i < body.numColliders(); i++) {
      engine.contactPairsWith(body.collider(i), (collider) => others.push(collider?.parent()));
    }
    engine.impulseJoints.forEachJointHandleAttachedToRigidBody(body.handle, (handle) => {
      const joint = engine.getImpulseJoint(handle);
      others.push(joint.body1(), joint.body2());
    });
    return others.some((other) => other !== body && this.bodies.byBody.get(other)?.canMove);
  }
}

function isSteeredElsewhere(entity: Entity): boolean {
  return !entity.isMine && (entity.ownerId !== 0 || entity instanceof Pawn);
}

function distance(a: Vector, b: Vector): number {
  return Math.hypot(a.x - b.x, a.y - b.y, a.z - b.z || 0);
}
