import type { ImpulseJoint, JointData, RigidBody, World } from "@dimforge/rapier3d-compat";
import type { Entity } from "../world/entity.js";
import type { JointPlan } from "./types.js";

type Call = readonly [method: string, args: readonly unknown[]];

/** A joint's plan as plain data, apart from its other end. */
export interface JointSettings {
  readonly data: JointData;
  readonly calls: readonly Call[];
}

export interface WantedJoint {
  readonly to: Entity | RigidBody | null;
  readonly settings: JointSettings;
  readonly text: string;
}

interface BuiltJoint {
  readonly joint: ImpulseJoint;
  readonly other: RigidBody;
  readonly text: string;
}

/** Gives the body at a joint's other end, or null while this world has none. */
export type FindEnd = (to: Entity | RigidBody) => RigidBody | null;

/** `configure` runs on a recorder. So its reads count as the plan's, and a motor that it no longer sets is off. */
export function settingsOf(plan: JointPlan<World>): JointSettings {
  if (typeof plan.data?.intoRaw !== "function" || plan.to === undefined) {
    throw new TypeError("Each of its joints needs `data`, which is a JointData, and `to`, which may be null.");
  }
  const calls: Call[] = [];
  const record = (method: string, ...args: unknown[]): void => void calls.push([method, args]);
  plan.configure?.(new Proxy({} as ImpulseJoint, { get: (_, method: string) => record.bind(null, method) }));
  return { data: plan.data, calls };
}

/** The joints of one body's plan. Each exists while both of its ends do, whichever came first. */
export class PlannedJoints {
  /** `PlannedBody` writes this. */
  wanted: readonly WantedJoint[] = [];
  private readonly built: (BuiltJoint | null)[] = [];
  private readonly failed: WeakSet<WantedJoint> = new WeakSet();

  constructor(
    private readonly engine: World,
    private readonly body: RigidBody,
  ) {}

  get isEmpty(): boolean {
    return this.wanted.length === 0 && this.built.length === 0;
  }

  /** A joint that fails does not stop the others, and is reported once for each run of the plan. */
  update(findEnd: FindEnd, report: (error: unknown) => void): void {
    const { wanted, built } = this;
    while (built.length > wanted.length) this.remove(built.pop());
    wanted.forEach((joint, index) => {
      try {
        if (!this.failed.has(joint)) this.build(joint, index, joint.to && findEnd(joint.to));
      } catch (error) {
        this.failed.add(joint);
        this.build(joint, index, null);
        report(error);
      }
    });
  }

  private build({ settings, text }: WantedJoint, index: number, other: RigidBody | null): void {
    const old = this.built[index];
    if (old?.other === other && old.text === text && old.joint.isValid()) return;
    this.remove(old);
    this.built[index] = null;
    if (!other) return;
    if (other === this.body) throw new RangeError("A joint leads to the body itself.");
    const joint = this.engine.createImpulseJoint(settings.data, this.body, other, true);
    this.built[index] = { joint, other, text };
    for (const call of settings.calls) callOn(joint, call);
  }

  private remove(built: BuiltJoint | null | undefined): void {
    if (built?.joint.isValid()) this.engine.removeImpulseJoint(built.joint, true);
  }
}

function callOn(joint: ImpulseJoint, [method, args]: Call): void {
  const real: unknown = Reflect.get(joint, method);
  if (typeof real !== "function")
    throw new TypeError(`It calls ${method}() on a kind of joint that has no such method.`);
  Reflect.apply(real, joint, args);
}
