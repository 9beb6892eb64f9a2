import type { SavedMember } from "../world/schema/saved-shapes.js";
import type { Place } from "./findings.js";
import type { JsonObject } from "./format.js";
import type { Keeper } from "./keeper.js";
import { type Misfit, type MisfitPorts, Misfits, canBeAbsent } from "./misfits.js";
import { forgetCure } from "./schema-change.js";
import { isUntagged, tagged } from "./tags.js";
import { NOTHING, type Recipe, type Slot, ValueReader } from "./value-reader.js";
import { type AnyShape, describeShape, resolve } from "./variants.js";

/** What becomes of a saved value: the game gets `json`, or the save keeps it, or it is gone. */
interface Verdict {
  readonly fate: "read" | "keep" | "discard";
  readonly json: unknown;
}

/** Reads the values of a save. What has no place goes to the keeper, and objects keep their identity. */
export class KeepingReader extends ValueReader {
  private readonly misfits: Misfits;

  constructor(
    types: readonly AnyShape[],
    ports: MisfitPorts,
    protected readonly keeper: Keeper,
  ) {
    super(types, ports, keeper.change.findings);
    this.misfits = new Misfits(types, this.variants, ports, keeper.change.isRollback);
  }

  protected override match(
    members: readonly SavedMember<unknown>[],
    json: JsonObject,
    holder: object,
    place: Place,
  ): readonly (string | undefined)[] {
    return this.keeper.match(members, json, holder, place);
  }

  protected override member(
    { name, shape }: SavedMember<unknown>,
    saved: unknown,
    holder: object,
    present: unknown,
    place: Place,
  ): unknown {
    // An object that must be there stays, and those of its members that do not fit get defaults.
    const isFixture = resolve(shape, this.types).kind === "object" && isUntagged(saved);
    const { fate, json } = isFixture ? { fate: "read", json: saved } : this.judge(shape, saved, place);
    if (fate === "read") return this.readInto(holder, name, shape, json, present, place);
    if (fate === "keep") this.keeper.replace(holder, name, json);
    return canBeAbsent(shape) ? this.absentOf(shape) : NOTHING;
  }

  protected override item(shape: AnyShape, saved: unknown, slot: Slot, place: Place, present?: unknown): unknown {
    const { fate, json } = this.judge(shape, saved, place);
    if (fate === "read") return this.readInto(slot.container, slot.key, shape, json, present, place);
    const hasStandIn =
      slot.form === "tuple" || (canBeAbsent(shape) && shape.kind !== "reference" && !slot.form.endsWith("Set"));
    if (fate === "keep") this.keeper.hide(slot.container, slot.index, json, hasStandIn);
    return hasStandIn && canBeAbsent(shape) ? this.absentOf(shape) : NOTHING;
  }

  protected override surplus(json: unknown, { container, index }: Slot, place: Place): void {
    if (this.keeper.change.forgets(place)) return;
    this.findings.drop(place);
    this.keeper.hide(container, index, json, false);
  }

  protected override entry(
    key: AnyShape | null,
    item: AnyShape,
    [savedName, saved]: readonly [unknown, unknown],
    { container, index, form }: Slot,
    place: Place,
  ): [unknown, unknown] | null {
    const name: Verdict = key ? this.judge(key, savedName, place) : { fate: "read", json: savedName };
    const value = this.judge(item, saved, place);
    const fates = [name.fate, value.fate];
    if (fates.includes("discard")) return null;
    if (fates.includes("keep")) {
      this.keeper.hide(container, index, [form === "Record" ? savedName : name.json, value.json], false);
      return null;
    }
    const liveKey = key ? this.read(key, name.json, undefined, place) : savedName;
    const found = form === "Record" ? String(liveKey) : liveKey;
    const pair = [liveKey, this.readInto(container, found, item, value.json, undefined, place)];
    return pair.includes(NOTHING) ? null : (pair as [unknown, unknown]);
  }

  protected override reference(classes: readonly string[], json: unknown, place: Place): unknown {
    if (json === null) return null;
    if (tagged(json, "$entity") !== 0) return super.reference(classes, json, place);
    if (!this.keeper.change.forgets(place)) this.findings.drop(place);
    return null;
  }

  protected override build(recipe: Recipe): object {
    return this.buildWith(recipe, this.types);
  }

  protected buildWith(recipe: Recipe, types: readonly AnyShape[] | null): object {
    const fill = (made: object, place: Place): void => {
      this.keeper.forgetHidden(made);
      recipe.fill(made, place);
    };
    return this.keeper.objects.build({ ...recipe, fill }, types);
  }

  protected misfitIn(shape: AnyShape, json: unknown, place: Place, wasKept: boolean): Misfit | null {
    return this.misfits.find(shape, json, place, wasKept);
  }

  protected absentOf({ kind }: AnyShape): null | undefined {
    return kind === "optional" ? undefined : null;
  }

  private readInto(owner: object, key: unknown, shape: AnyShape, json: unknown, present: unknown, at: Place): unknown {
    const value = this.read(shape, json, present, at);
    this.keeper.link(value, owner, key);
    return value;
  }

  /** A kept value of another type is wrapped in `$kept`, or the next load of this schema would take it for damage. */
  private judge(given: AnyShape, saved: unknown, at: Place): Verdict {
    if (typeof saved !== "object" && typeof saved === given.kind) return { fate: "read", json: saved };
    const { change } = this.keeper;
    const wasKept = tagged(saved, "$kept") !== undefined;
    const json = wasKept ? tagged(saved, "$kept") : saved;
    const misfit = this.misfitIn(given, json, at, wasKept);
    if (!misfit) return { fate: "read", json };
    const { cause, word, words } = misfit;
    const place = word === undefined ? misfit.place : misfit.place.holding(word);
    if (cause === "forgotten" || change.forgets(place)) return { fate: "discard", json };
    const isSuspect = cause === "type" || (word !== undefined && change.mayHaveRenamed(word, words!));
    if (!isSuspect || wasKept || !change.mayRefuse(place)) this.findings.drop(place);
    else this.refuse(misfit, place);
    return { fate: "keep", json: isSuspect ? { $kept: json } : json };
  }

  private refuse({ shape, json, word }: Misfit, place: Place): void {
    const id = tagged(json, "$entity");
    const found = shape.kind === "reference" && id !== undefined && this.ports.entity(id, shape.classes);
    const expected = found ? `${shape.classes.join(" or ")}, and not ${found.is[0]}` : describeShape(shape, this.types);
    const rename =
      tagged(json, "$class") !== undefined
        ? `If its class was renamed, give that the option was: ${JSON.stringify(word)}.`
        : tagged(json, "$enum") !== undefined
          ? `If it was renamed, add \`${word} = NewName\` to the end of the enum.`
          : "Mend it with the option `migrate`.";
    this.findings.refuse(place, json, expected, `${rename} ${forgetCure(place)}`);
  }
}
