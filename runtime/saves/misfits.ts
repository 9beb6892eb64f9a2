/** Finds the values of a save that the present schema has no place for, before anything is made from them. */
import { isTypedForm, readScalar, typedArrayOf } from "./conversions.js";
import { wordOf, wordsOfEnum } from "./enums.js";
import type { Place } from "./findings.js";
import type { JsonObject } from "./format.js";
import { gapOf, isAbsent, isUntagged, readBytes, tagged } from "./tags.js";
import { type ReaderPorts, isTimer } from "./value-reader.js";
import { type AnyShape, type SavedVariants, couldBe, matchKeys, pairsOf, resolve, valueAt } from "./variants.js";

/** Below this, a misfit gets a default where it is, and does not take the objects around it out of the game. */
const MAX_DEPTH = 64;

export interface Misfit {
  /**
   * A literal or a variant that the schema lacks, a value of another type, a reference to an entity that is only kept,
   * or one to an entity that is forgotten.
   */
  readonly cause: "variant" | "type" | "kept" | "forgotten";
  readonly shape: AnyShape;
  readonly json: unknown;
  readonly place: Place;
  /** The literal, tag or class name that the schema lacks, and those that it has there. */
  readonly word?: string;
  readonly words?: readonly string[];
}

export interface MisfitPorts extends ReaderPorts {
  /** For an id of the save: why its entity is not in the game, if it is not. */
  fateOf(id: unknown): "kept" | "forgotten" | undefined;
}

/** Whether null or `undefined` can stand in for a value of this type. */
export function canBeAbsent({ kind }: AnyShape): boolean {
  return kind === "nullable" || kind === "optional" || kind === "reference";
}

export class Misfits {
  /** The objects that have been found to fit each type, or are being looked at. */
  private readonly sound: Map<AnyShape, Set<unknown>> = new Map();
  private depth: number = 0;

  constructor(
    private readonly types: readonly AnyShape[],
    private readonly variants: SavedVariants,
    private readonly ports: MisfitPorts,
    private readonly isRollback: boolean,
  ) {}

  /**
   * The first part of a value that the game cannot do without, and that does not fit. An item of an unknown kind must
   * not show up as another kind. Items of containers and members that can be absent are judged by themselves.
   * `wasKept` is set for a value that an earlier load has kept.
   */
  find(given: AnyShape, json: unknown, place: Place, wasKept: boolean): Misfit | null {
    const shape = resolve(given, this.types);
    const unless = (fits: unknown): Misfit | null => (fits ? null : { cause: "type", shape, json, place });
    switch (shape.kind) {
      case "nullable":
      case "optional":
        return isAbsent(json) ? null : this.find(shape.inner, json, place, wasKept);
      case "reference": {
        const id = tagged(json, "$entity");
        if (id === undefined) return unless(json === null);
        const cause = this.ports.fateOf(id);
        if (cause) return { cause, shape, json, place };
        const found = this.ports.entity(id, shape.classes);
        return unless(!found || shape.classes.some((name) => found.is.includes(name)));
      }
      case "enum": {
        if (readScalar(shape, json) !== undefined) return null;
        const word = wordOf(json);
        return word === undefined
          ? unless(false)
          : { cause: "variant", shape, json, place, word, words: wordsOfEnum(shape) };
      }
      case "union": {
        const variant = this.variants.choose(shape.variants, json);
        if (!variant) return { cause: "variant", shape, json, place, ...this.unknownWord(shape.variants, json) };
        if ((wasKept || this.isRollback) && this.isOtherVariant(variant, json)) return unless(false);
        return this.find(variant, json, place, wasKept);
      }
      case "object":
        if (!isUntagged(json)) return unless(false);
        return this.inside(
          shape,
          json,
          () => {
            const { sources } = matchKeys(shape.members, json);
            const at = place.entering(shape);
            return shape.members.map(({ name, shape: type }, index) => [
              type,
              valueAt(json, sources[index]),
              at.member(sources[index] ?? name, name),
            ]);
          },
          wasKept,
        );
      case "tuple":
        if (!Array.isArray(json)) return unless(false);
        return this.inside(
          shape,
          json,
          () => shape.items.map((item, i) => [item, json[i], place.position(i)]),
          wasKept,
        );
      case "list": {
        const items = Array.isArray(json) ? (json as unknown[]) : readBytes(json);
        return unless(items && (!isTypedForm(shape.form) || typedArrayOf(shape.form, items)));
      }
      case "map":
        return unless(pairsOf(json, shape.key, this.types));
      case "timer":
        return unless(json === null || isTimer(json));
      default:
        return unless(readScalar(shape, json) !== undefined);
    }
  }

  private inside(
    shape: AnyShape,
    json: object,
    partsOf: () => [AnyShape, unknown, Place][],
    wasKept: boolean,
  ): Misfit | null {
    const sound = this.sound.get(shape) ?? this.sound.set(shape, new Set()).get(shape)!;
    if (this.depth >= MAX_DEPTH || sound.has(json)) return null;
    sound.add(json);
    this.depth++;
    let misfit: Misfit | null = null;
    for (const [type, part, place] of partsOf()) {
      if (part === undefined || canBeAbsent(type) || gapOf(part) > 0 || tagged(part, "$kept") !== undefined) continue;
      if ((misfit = this.find(type, part, place, wasKept))) break;
    }
    this.depth--;
    if (misfit) sound.delete(json);
    return misfit;
  }

  /** With no tag to go by, an object that both lacks members and has others is taken for a variant of its own. */
  private isOtherVariant(variant: AnyShape, json: unknown): boolean {
    const shape = resolve(variant, this.types);
    if (shape.kind !== "object" || shape.name !== undefined) return false;
    if (shape.members.some((member) => member.shape.kind === "enum" && member.shape.values.length === 1)) return false;
    const { sources, dropped } = matchKeys(shape.members, json as JsonObject);
    return dropped.length > 0 && sources.includes(undefined);
  }

  /** What keeps a value from being any of these variants: itself as a literal, its class, or one of its tags. */
  private unknownWord(variants: readonly AnyShape[], json: unknown): Pick<Misfit, "word" | "words"> {
    const shapes = variants.map((variant) => resolve(variant, this.types));
    const objects = shapes.filter((shape) => shape.kind === "object");
    const among = (value: unknown, types: readonly AnyShape[]): Pick<Misfit, "word" | "words">[] => {
      const [word, enums] = [wordOf(value), types.filter((type) => type.kind === "enum")];
      const isKnown = types.some((type) => couldBe(type, value, this.types));
      return word === undefined || isKnown || enums.length === 0 ? [] : [{ word, words: enums.flatMap(wordsOfEnum) }];
    };
    if (!isUntagged(json)) return among(json, shapes)[0] ?? {};
    if (typeof json.$class === "string") return { word: json.$class, words: objects.flatMap(({ name }) => name ?? []) };
    const members = objects.flatMap((shape) => shape.members);
    const typesAt = (key: string): AnyShape[] => members.flatMap(({ name, shape }) => (name === key ? shape : []));
    return Object.entries(json).flatMap(([key, value]) => among(value, typesAt(key)))[0] ?? {};
  }
}
