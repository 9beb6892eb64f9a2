import type { Sender } from "../../releases/class-bridge.js";
import type { KnownClass, Schema } from "../../releases/build-types.js";
import type { Audience } from "../../wire/access.js";
import type { ClassLayout } from "../../wire/layout/layout.js";
import { EVERYONE } from "../../world/schema/client-half.js";
import { ON_ENTITY } from "../../world/schema/protocol.js";

/** A class from its layout alone, which is all that the oldest recordings have. */
export function recordedClass(schema: Schema, wire: ClassLayout): Sender {
  const holders = new Map(wire.syncables.map(({ path }, index) => [JSON.stringify(path), index]));
  const audiences = new Map(
    wire.sections.flatMap(({ audience, blocks }) => blocks.flat().map((word) => [word, audience])),
  );
  const placed = (path: readonly string[], audience: Audience = EVERYONE): KnownClass["fields"][number] => ({
    declaration: { name: path.at(-1)! },
    holder: holders.get(JSON.stringify(path.slice(0, -1))) ?? ON_ENTITY,
    audience,
  });
  return {
    schema,
    wire,
    fields: wire.fields.map(({ path, words: [start, end] }) =>
      placed(path, start < end ? audiences.get(start) : undefined),
    ),
    syncables: wire.syncables.map(({ path, audience }) => placed(path, audience)),
    rpcs: wire.rpcs.map(({ path }) => placed(path)),
  };
}
