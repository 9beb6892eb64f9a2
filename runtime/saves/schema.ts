import { createHash } from "node:crypto";
import type { Protocol } from "../world/schema/protocol.js";
import type { SavedClass } from "../world/schema/saved-shapes.js";

/** A schema as saves see it. */
export interface SavedSchema<Class = unknown> {
  /** In the order of the protocol's entities. */
  readonly classes: readonly SavedClass<Class>[];
  readonly groups: readonly string[];
}

type Known = SavedSchema<new () => object> & { readonly hash: string };

const KNOWN = new WeakMap<Protocol, Known>();

export function savedSchemaOf(protocol: Protocol): Known {
  if (!KNOWN.has(protocol)) {
    const classes = protocol.entities.flatMap(({ saved }) => saved ?? []);
    if (classes.length < protocol.entities.length) {
      throw new Error("This game's code was generated before netgen had saves. Run `npx netgen codegen`.");
    }
    const hash = sha256(JSON.stringify([protocol.hash, classes])).slice(0, 16);
    KNOWN.set(protocol, { classes, groups: protocol.groups, hash });
  }
  return KNOWN.get(protocol)!;
}

export function sha256(data: string | Uint8Array): string {
  return createHash("sha256").update(data).digest("hex");
}
