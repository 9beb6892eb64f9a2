import { sha256 as digest } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import { classesOf, savedDeclarations } from "../description/protocols.js";
import { savedClass } from "../description/shapes.js";
import type { EntityType, Protocol } from "../world/schema/protocol.js";
import type { SavedClass, Shape } from "../world/schema/saved-shapes.js";
import { wordsOfEnum } from "./enums.js";

/** A schema as saves see it. */
export interface SavedSchema<Class = unknown> {
  /** In the order of the protocol's entities. */
  readonly classes: readonly SavedClass<Class>[];
  readonly groups: readonly string[];
  /** Of all that decides what a save holds. Ranges and the wire's layout are not in it. */
  readonly hash: string;
}

const SCHEMAS = new WeakMap<Protocol, SavedSchema>();
const CLASSES = new WeakMap<EntityType, SavedClass>();
const WORDS = new WeakMap<SavedClass<unknown>, readonly string[]>();

export function savedSchema(classes: readonly SavedClass<unknown>[], groups: readonly string[]): SavedSchema {
  const parts = classes.map(({ name, was, is, isSaved, members, types, input }) => [
    ...[name, was, is, isSaved],
    ...[members, types, input],
  ]);
  // A tool and a running game have different things under `class`.
  const text = JSON.stringify([parts, groups], (key, value: unknown) => (key === "class" ? undefined : value));
  return { classes, groups, hash: sha256(text).slice(0, 16) };
}

export function savedClassOf(type: EntityType): SavedClass {
  let saved = CLASSES.get(type);
  if (!saved) {
    const schema = savedDeclarations(type.schema);
    const entity = schema.entities.find(({ name }) => name === type.name)!;
    CLASSES.set(type, (saved = savedClass(schema, entity, classesOf(type.schema))));
  }
  return saved;
}

export function savedSchemaOf(protocol: Protocol): SavedSchema {
  if (!SCHEMAS.has(protocol)) {
    const classes = protocol.entities.map(savedClassOf);
    SCHEMAS.set(protocol, savedSchema(classes, protocol.groups));
  }
  return SCHEMAS.get(protocol)!;
}

/** The literals, the members of enums and the struct classes that a class can hold. */
export function wordsOf(type: SavedClass<unknown>): readonly string[] {
  const wordsIn = (shape: Shape<unknown>): string[] => {
    if (shape.kind === "enum") return wordsOfEnum(shape);
    if (shape.kind === "object") return [shape.name ?? [], ...shape.members.map((each) => wordsIn(each.shape))].flat();
    if (shape.kind === "union") return shape.variants.flatMap(wordsIn);
    if (shape.kind === "tuple") return shape.items.flatMap(wordsIn);
    if (shape.kind === "map") return [shape.key, shape.item].flatMap(wordsIn);
    return "inner" in shape ? wordsIn(shape.inner) : "item" in shape ? wordsIn(shape.item) : [];
  };
  if (!WORDS.has(type)) {
    const shapes = [
      { kind: "object", members: type.members } as const,
      ...type.types,
      ...(type.input ? [type.input] : []),
    ];
    WORDS.set(type, [...new Set(shapes.flatMap(wordsIn))]);
  }
  return WORDS.get(type)!;
}

/** Not Node's, because a browser saves too, and not WebCrypto's, because a save does not wait. */
export function sha256(data: string | Uint8Array): string {
  return bytesToHex(digest(typeof data === "string" ? utf8ToBytes(data) : data));
}
