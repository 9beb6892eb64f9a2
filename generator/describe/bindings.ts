import type { StructDescription } from "../../runtime/world/schema/description.js";
import type { ClassRef, Declaration, ExportRef } from "../model.js";

/** What ties the names in a description to the game's TypeScript. Only generated code needs it. */
export class Bindings {
  /** By their names in the description. */
  readonly classes: Map<string, ClassRef> = new Map();
  /** The markers as written, for the start-up check: of a class by its name, and of a syncable as in `Match.supplies`. */
  readonly markers: Map<string, Declaration> = new Map();
  /** Abstract entity classes and their fields. They have no codec, but `client.view` is typed for them. */
  readonly bases: StructDescription[] = [];

  constructor(readonly playerData: ExportRef | null) {}

  /** The name that a class has in the description. */
  nameOf(ref: ClassRef): string {
    for (let n = 1; ; n++) {
      const name = n === 1 ? ref.name : `${ref.name}#${n}`;
      const { module, exportName } = this.classes.get(name) ?? this.classes.set(name, ref).get(name)!;
      if (module === ref.module && exportName === ref.exportName) return name;
    }
  }
}
