import { matchClass } from "../../saves/matching.js";
import type { ReaderPorts } from "../../saves/value-reader.js";
import type { SchemaLayout } from "../../wire/layout/schema-layout.js";
import type { Protocol } from "../../world/schema/protocol.js";
import { ClassMatch } from "./class-match.js";
import { type Outline, outlineOf } from "./outline.js";

/** A recorded entity, as far as matching needs it. */
interface Recorded {
  readonly type: { readonly index: number };
}

/** Which class and sync group of the present schema takes each of a recorded one. */
export class SchemaMatch {
  /** By the recorded index. Undefined for a class that has no place. */
  private readonly classes: readonly (ClassMatch | undefined)[];
  /** In the order of the protocol's entities. */
  private readonly outlines: readonly Outline[];

  constructor(
    readonly recorded: SchemaLayout,
    readonly protocol: Protocol,
  ) {
    this.outlines = protocol.entities.map(outlineOf);
    this.classes = recorded.classes.map((layout) => {
      const outline = matchClass(this.outlines, layout.name);
      const index = this.outlines.indexOf(outline!);
      return outline && new ClassMatch(layout, protocol.entities[index]!, outline, index);
    });
  }

  get hasAnyClass(): boolean {
    return this.classes.some(Boolean);
  }

  get droppedGroups(): string[] {
    return this.recorded.groups.filter((name) => !this.protocol.groups.includes(name));
  }

  of(entity: Recorded): ClassMatch | undefined {
    return this.classes[entity.type.index];
  }

  /** Whether each present group is on, given the same for the recorded ones. A new group is on. */
  groupsFrom(recorded: readonly boolean[]): boolean[] {
    return this.protocol.groups.map((name) => recorded[this.recorded.groups.indexOf(name)] ?? true);
  }

  /**
   * Makes what a reference is encoded from: an object with the id, and a class by which a union can tell it. An entity
   * that is out of view or has no place counts as any class, and the client reads it as null.
   */
  standInsFor(entities: ReadonlyMap<number, Recorded>): ReaderPorts["entity"] {
    return (id, wanted) => {
      const entity = entities.get(id as number);
      const known = entity && this.of(entity);
      const type = this.protocol.entities[known?.index ?? this.outlines.findIndex(({ is }) => is.includes(wanted[0]!))];
      const object = Object.create((type?.class ?? Object).prototype as object, { id: { value: id } }) as object;
      return { is: known?.outline.is ?? wanted, object };
    };
  }
}
