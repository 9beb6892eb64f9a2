import type { Payload } from "../../wire/bits/bit-writer.js";
import type { AnyClass, InputWriter } from "../../wire/values/codecs.js";
import { ExactRows } from "../../wire/values/exact-rows.js";
import { AiController, Controller, HumanController, Pawn } from "../controllers.js";
import { type ConcreteClass, Entity, type EntityClass, Singleton } from "../entity.js";
import { loadedTwice, prototypesOf } from "../identity.js";
import { checkMarkers } from "./check-markers.js";
import { ownMarks } from "./markers.js";
import { missedOverrides } from "./missed-override.js";
import { type EntityType, type Protocol, type RequestInfo } from "./protocol.js";

/** A class as the server has it, which is what a client must write. It differs from the client's only across a bridge. */
export interface KindOnServer {
  readonly index: number;
  /** What the arguments of a predicted RPC come back as. */
  readonly echoOf?: (rpc: number, args: Payload) => Payload;
  readonly type: {
    /** The codec takes the client's rows. */
    readonly input: {
      readonly codec: InputWriter;
      readonly once?: { readonly sums: readonly string[] } | undefined;
    } | null;
    /** In the client's order. `index` is the server's, if that differs. */
    readonly requests: readonly (RequestInfo & { readonly index?: number })[];
  };
}

/** A generated entity type as one world uses it. */
export class Kind {
  /** The game's class. `SendingKind` writes a subclass here that sends its RPCs and requests. */
  construct: ConcreteClass;
  readonly updateable: boolean;
  readonly isController: boolean;
  /** Whether a field can hold an entity. */
  readonly hasReferences: boolean;
  /** Whether a member has the `onChange` option. */
  readonly hasCallbacks: boolean;
  /** Whether a field has `rollback: "always"`. */
  readonly restoresFields: boolean;
  readonly exactRows: ExactRows;
  /** A client's `Driver` writes it for each server. */
  onServer: KindOnServer = this;

  constructor(
    readonly type: EntityType,
    readonly index: number,
    gameClass: ConcreteClass,
    /** What to warn of when one of its entities is made. */
    readonly warnings: readonly string[] = [],
  ) {
    const prototype = gameClass.prototype as Entity;
    const ownPrototype = type.class.prototype as Entity;
    this.isController = prototype instanceof Controller;
    const overrides = [prototype, ownPrototype].some((each) => each.update !== Entity.prototype.update);
    this.updateable = type.updateable ?? (this.isController || prototype instanceof Pawn || overrides);
    this.hasReferences = type.references.length > 0 || Boolean(type.plainReferences);
    this.hasCallbacks = [...type.fields, ...type.syncables].some(({ onChange }) => onChange !== null);
    this.restoresFields = type.fields.some(({ rollback }) => rollback === "always");
    this.exactRows = new ExactRows((type.exact?.count ?? 0) + 1);
    this.construct = gameClass;
  }
}

/** A protocol's entity types, checked against their classes, with this side's replacements in place. */
export class Kinds<K extends Kind = Kind> {
  readonly all: readonly K[];
  private readonly byClass: Map<object, K> = new Map();
  /** The prototypes that an entity of this world can have. A schema need not use each of netgen's base classes. */
  private readonly prototypes: Set<unknown> = new Set(
    [Entity, Singleton, Pawn, Controller, HumanController, AiController].map((base) => base.prototype),
  );

  constructor(
    protocol: Protocol,
    replacements: readonly ConcreteClass[],
    SideKind: new (...args: ConstructorParameters<typeof Kind>) => K,
  ) {
    for (const { name, class: type } of protocol.entities) {
      if (!(type.prototype instanceof Entity)) throw new Error(whyUnknown(name, type, []));
    }
    for (const type of [...protocol.entities, ...protocol.structs]) checkMarkers(type.class, type.name, type.declared);
    const replaced = new Map<object, ConcreteClass>();
    for (const replacement of replacements) {
      const original = replacedClass(protocol, replacement);
      const rival = replaced.get(original);
      if (rival) throw new Error(`classes: ${rival.name} and ${replacement.name} replace the same class.`);
      replaced.set(original, replacement);
    }
    this.all = protocol.entities.map((type, index) => {
      const gameClass = replaced.get(type.class) ?? (type.class as ConcreteClass);
      const kind = new SideKind(type, index, gameClass, missedOverrides(type, gameClass, replaced));
      this.byClass.set(type.class, kind).set(gameClass, kind);
      for (const prototype of prototypesOf(kind.construct.prototype as object)) this.prototypes.add(prototype);
      this.prototypes.add(gameClass.prototype);
      return kind;
    });
  }

  /** Why no entity of this world can be an instance of a class, or null if one can. */
  whyNone(type: EntityClass): string | null {
    return this.prototypes.has(type.prototype) ? null : whyUnknown(type.name, type, [...this.prototypes] as object[]);
  }

  of(gameClass: ConcreteClass): K {
    const kind = this.byClass.get(gameClass);
    if (kind) return kind;
    throw new Error(this.whyNone(gameClass) ?? whyUnknown(gameClass.name, gameClass, []));
  }
}

function replacedClass(protocol: Protocol, replacement: ConcreteClass): object {
  const known = protocol.entities.map((entity) => entity.class);
  const chain = [replacement, ...prototypesOf(replacement)] as ConcreteClass[];
  const original = chain.findIndex((type) => known.includes(type));
  if (original < 0) {
    const twin = chain.find((type) => known.some(({ name }) => name === type.name));
    const cause = twin ? ` It extends another ${twin.name}, so ${loadedTwice("that class")}` : "";
    throw new Error(`classes: ${replacement.name} does not extend an entity class of this schema.${cause}`);
  }
  if (chain.slice(0, original).some(ownMarks)) {
    throw new Error(`classes: ${replacement.name} adds markers. Move them to the schema's class.`);
  }
  return chain[original]!;
}

function whyUnknown(name: string, type: AnyClass, known: readonly object[]): string {
  const start = `${name} is not an entity of this schema.`;
  const prototype = type.prototype as object;
  if (!(prototype instanceof Entity) && "onLateConstructed" in prototype) {
    return `${start} It extends another Entity, so ${loadedTwice("netgen")}`;
  }
  if (known.some((each) => each.constructor.name === name)) {
    return `${start} The schema has a class of that name, so ${loadedTwice("the class")}`;
  }
  return `${start} Mark it with @entity() and run \`npx netgen codegen\`, or list it in \`classes\` if it replaces one.`;
}
