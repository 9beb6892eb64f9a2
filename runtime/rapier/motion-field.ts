import type { RigidBody, Rotation, Vector } from "@dimforge/rapier3d-compat";
import type { Replica } from "../world/replica.js";
import type { Dimension, Quantity } from "./dimension.js";
import { type Path, isSent } from "./unsynced-values.js";

export type FieldName = "position" | "rotation" | "velocity" | "angularVelocity";

/** Rapier squares lengths in 32 bits. A value above this one's root stops the body, or disables it for good. */
const MAX_SQUARE = 1e36;

interface Access {
  readonly quantity: "vector" | "rotation" | "spin";
  get(body: RigidBody, target?: unknown): unknown;
  set(body: RigidBody, value: unknown): void;
}

const ACCESS: Record<FieldName, Access> = {
  position: {
    quantity: "vector",
    get: (body, target?: Vector) => body.translation(target),
    set: (body, value: Vector) => body.setTranslation(value, true),
  },
  rotation: {
    quantity: "rotation",
    get: (body, target?: Rotation) => body.rotation(target),
    set: (body, value: Rotation) => body.setRotation(value, true),
  },
  velocity: {
    quantity: "vector",
    get: (body, target?: Vector) => body.linvel(target),
    set: (body, value: Vector) => body.setLinvel(value, true),
  },
  angularVelocity: {
    quantity: "spin",
    get: (body, target?: Vector) => body.angvel(target),
    set: (body, value: Vector) => body.setAngvel(value, true),
  },
};

type Members = Record<string, number>;

/** Throws unless the entity has the four fields in the form of this dimension. */
export function checkFields({ entity, kind }: Replica, dimension: Dimension): void {
  for (const [name, { quantity }] of Object.entries(ACCESS)) {
    const { keys } = dimension[quantity];
    const value: unknown = Reflect.get(entity, name);
    const members = keys.length > 0 ? keys.map((key) => (value as Members | undefined)?.[key]) : [value];
    if (members.every((member) => typeof member === "number")) continue;
    const form = keys.length > 0 ? `an object with ${keys.join(", ")}` : "a number";
    throw new TypeError(`${kind.type.name}.${name} must be ${form}, because the engine is ${dimension.name}.`);
  }
}

/** The numbers of the four fields that the schema does not send, such as a `z` that `fields` leaves out. */
export function unsentMotionOf({ kind }: Replica, dimension: Dimension): Path[] {
  const paths = Object.entries(ACCESS).flatMap(([name, { quantity }]) => {
    const { keys } = dimension[quantity];
    return keys.length > 0 ? keys.map((key) => [name, key]) : [[name]];
  });
  return paths.filter((path) => !isSent(kind.type, path));
}

/** Carries one of the four fields between an entity and its body. Neither ever gets a value that Rapier cannot hold. */
export class MotionField {
  private readonly access: Access;
  private readonly quantity: Quantity;
  private readonly fields: Record<FieldName, unknown>;
  /** The last good value that the two had in common. A field that equals it needs no call into the engine. */
  private known: unknown;
  /** Takes what the body says, before that is checked. */
  private readonly scratch: unknown;
  /** Whether the body may have lost `known`. */
  private isStale: boolean = true;

  constructor(
    private readonly name: FieldName,
    private readonly replica: Replica,
    private readonly body: RigidBody,
    dimension: Dimension,
  ) {
    this.access = ACCESS[name];
    this.quantity = dimension[this.access.quantity];
    this.fields = replica.entity as unknown as Record<FieldName, unknown>;
    this.known = this.access.get(body);
    this.scratch = this.access.get(body);
  }

  get squaredLength(): number {
    return this.quantity.squaredLength(this.known);
  }

  copyOf(value: unknown): unknown {
    return this.quantity.copy(value, this.access.get(this.body));
  }

  /** Returns a test of whether the value is still the present one. */
  mark(): () => boolean {
    const marked = this.copyOf(this.known);
    return () => this.quantity.equals(marked, this.known);
  }

  /** The next `toBody` gives the field's value, even if that has not changed. */
  forget(): void {
    this.isStale = true;
  }

  toBody(mayWrite: boolean): void {
    const { quantity } = this;
    const value = this.fields[this.name];
    if (!this.isStale && quantity.equals(value, this.known)) return;
    if (this.accepts(value)) {
      this.access.set(this.body, this.isStale ? value : this.merged(value));
      this.known = quantity.copy(value, this.known);
    } else {
      this.access.set(this.body, this.known);
      if (mayWrite) this.write();
    }
    this.isStale = false;
  }

  fromBody(): void {
    const value = this.access.get(this.body, this.scratch);
    if (!this.accepts(value)) return this.access.set(this.body, this.known);
    this.known = this.quantity.copy(value, this.known);
    this.write();
  }

  /** Rapier's vehicle and character controllers push a body from inside the engine. The axes that were not written keep that. */
  private merged(value: unknown): unknown {
    const { keys } = this.quantity;
    if (keys.length === 0 || this.name === "position" || this.name === "rotation") return value;
    const [written, known] = [value as Members, this.known as Members];
    const inBody = this.access.get(this.body, this.scratch) as Members;
    for (const key of keys) if (written[key] !== known[key]) inBody[key] = written[key]!;
    return inBody;
  }

  private write(): void {
    if (typeof this.known === "number") this.fields[this.name] = this.known;
    else this.quantity.copy(this.known, this.fields[this.name]);
  }

  private accepts(value: unknown): boolean {
    const { quantity, replica } = this;
    if (quantity.squaredLength(value) <= MAX_SQUARE) return true;
    const place = `${replica.kind.type.name}.${this.name}`;
    const text = quantity.keys.map((key) => (value as Members)[key]).join(", ") || String(value);
    replica.reporter?.warn(
      `${place} in Rapier`,
      `${place} became (${text}), which Rapier cannot hold, so the body keeps its last good value. Look for a ` +
        "division by zero where the game writes this field or pushes the body.",
    );
    return false;
  }
}
