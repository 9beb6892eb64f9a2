import { matchClass } from "../../saves/matching.js";
import type { ReaderPorts } from "../../saves/value-reader.js";
import type { SchemaLayout } from "../../wire/layout/schema-layout.js";
import type { Protocol } from "../../world/schema/protocol.js";
import { ClassMatch } from "./class-match.js";
import type { RecordedEntity } from "./recorded-entity.js";

/** Which class and sync group of the present schema takes each of a recorded one. */
export class SchemaMatch {
  /** By the recorded index. Undefined for a class that has no place. */
  private readonly classes: readonly (ClassMatch | undefined)[];

  constructor(
    readonly recorded: SchemaLayout,
    readonly protocol: Protocol,
  ) {
    const present = protocol.entities.map((type, index) => ({ name: type.name, was: type.outline.was, type, index }));
    this.classes = recorded.classes.map((layout) => {
      const found = matchClass(present, layout.name);
      return found && new ClassMatch(layout, found.type, found.index);
    });
  }

  get hasAnyClass(): boolean {
    return this.classes.some(Boolean);
  }

  get droppedGroups(): string[] {
    return this.recorded.groups.filter((name) => !this.protocol.groups.includes(name));
  }

  of(entity: RecordedEntity): ClassMatch | undefined {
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
  standInsFor(entities: ReadonlyMap<number, RecordedEntity>): ReaderPorts["entity"] {
    return (id, wanted) => {
      const entity = entities.get(id as number);
      const known = entity && this.of(entity)?.type;
      const type = known ?? this.protocol.entities.find(({ outline }) => outline.is.includes(wanted[0]!));
      const object = Object.create((type?.class ?? Object).prototype as object, { id: { value: id } }) as object;
      return { is: known?.outline.is ?? wanted, object };
    };
  }
}
