import type { ConcreteClass, Entity, EntityClass } from "../world/entity.js";
import type { EntityBody } from "./entity-body.js";
import { type Planner, tryPlan } from "./planned-body.js";

/** The steps between two tries, and the characters of a plan's text for which one more is added, as for a mesh. */
const STEPS_BETWEEN_TRIES = 8;
const CHARACTERS_PER_STEP = 500;

/**
 * A plan can read what no stand-in sees, such as a variable of its module. So the bodies of one plan take turns to run
 * it again. Once that gives another body, it warns, and from then on the plan runs for each body in each step.
 *
 * A variable may also change before the first body is built. So the plan is also run on a blank entity of no world, at
 * the start and with the first try.
 */
export class PlanAudit {
  readonly bodies: Set<EntityBody> = new Set();
  /** A plan that is `random` gives another body each time, so there is nothing to follow. */
  private verdict: "sound" | "unwatched" | "random" = "sound";
  private stepsLeft: number = STEPS_BETWEEN_TRIES;
  /** Null once it has been asked. */
  private hasChangedSinceStart: (() => boolean) | null;

  constructor(type: EntityClass, planner: Planner) {
    // One entity for both runs, since an initializer may give each another value.
    let blank: Entity | undefined;
    const planBlank = (): string | null => tryPlan(() => planner((blank ??= new (type as ConcreteClass)())));
    const first = planBlank();
    this.hasChangedSinceStart = () => first !== null && first !== (planBlank() ?? first);
  }

  beforeStep(): void {
    if (this.verdict === "sound" && --this.stepsLeft <= 0) this.tryNext();
    if (this.verdict === "unwatched") for (const body of this.bodies) body.followPlan();
  }

  private tryNext(): void {
    const [body] = this.bodies;
    if (!body) return;
    this.bodies.delete(body);
    this.bodies.add(body);
    body.readFields();
    const { planned, replica } = body;
    this.stepsLeft = STEPS_BETWEEN_TRIES + planned.text.length / CHARACTERS_PER_STEP;
    const text = planned.preview();
    const hasChangedEarly = this.hasChangedSinceStart?.();
    this.hasChangedSinceStart = null;
    if (text === planned.text && !hasChangedEarly) return;
    this.verdict = planned.preview() === text ? "unwatched" : "random";
    const { name } = replica.kind.type;
    replica.reporter?.warn(
      `${name} plan`,
      `The plan of a ${name} gives another body, though no field that it reads has changed. So it reads something else, ` +
        "such as a variable or a random number, and other players may get another body. Keep that value in a synced " +
        "field, and reach other entities through the plan's argument, as in `entity.world.singleton(Rules)`.",
    );
  }
}
