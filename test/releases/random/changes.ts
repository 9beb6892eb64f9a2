/** Makes the next release of a schema. What stays keeps its id, so the ids say all that the changes did to the names. */
import { isDeepStrictEqual } from "node:util";
import type { Random } from "../../model/script/random.js";
import type { Call, Holder, Member, Named, Place, Schema, SchemaMaker, Type, TypeOf } from "./schema.js";
import { FIXED, INTEGERS, PLACE, WORDS, isKey, isSync, mayRewind, placeIn, stepped } from "./schema.js";
import { initialOf } from "./values.js";

interface Rules<T> {
  readonly add: () => T;
  readonly change: (item: T) => T;
  readonly least?: number;
  /** An interface has no place for `was`. */
  readonly hasNoWas?: boolean;
}

export class Changer {
  /** Each as its kind, such as "rename field", and the id of what it changed. */
  readonly changes: [kind: string, id: string][] = [];
  private readonly rate: number;
  private subject = "";

  constructor(
    private readonly random: Random,
    private readonly maker: SchemaMaker,
  ) {
    this.rate = random.pick([0.05, 0.15, 0.3]);
  }

  /** It may add `was` to the first schema too, as a build has it that knows of a rename which is later undone. */
  next({ classes, input }: Schema): Schema {
    const change = (entity: Holder) => this.holder(entity, 3);
    return {
      classes: this.list("class", classes, { add: () => this.maker.entity(), change }),
      input: this.renamed("input", input, this.holder(input, 2, "input field")),
    };
  }

  private does(kind: string, share = 1) {
    const does = this.random.chance(this.rate * share);
    if (does) this.changes.push([kind, this.subject]);
    return does;
  }

  private renamed<T extends Named>(what: string, before: T, after: T, freed: string[] = []): T {
    const name = this.maker.name(/^[A-Z]/.test(before.name));
    this.subject = before.id;
    if (this.does(`rename ${what}, with was on the older side`, 0.4)) {
      before.was = [...before.was, name];
      return { ...after, name, was: [] };
    }
    if (!this.does(`rename ${what}`)) return after;
    const heir = freed.length > 0 && this.does(`give an old name to another ${what}`, 3) ? freed.pop()! : name;
    freed.push(before.name);
    return { ...after, name: heir, was: [before.name, ...before.was] };
  }

  private list<T extends Named>(what: string, before: readonly T[], rules: Rules<T>): T[] {
    const { add, change, least = 0, hasNoWas } = rules;
    const freed: string[] = [];
    const after: T[] = [];
    let size = before.length;
    for (const item of before) {
      this.subject = item.id;
      if (size > least && !FIXED.includes(item.id) && this.does(`remove ${what}`, 0.6)) size--;
      else
        after.push(
          hasNoWas ? change(item) : this.renamed(what, item, change(item), what === "enum member" ? [] : freed),
        );
    }
    if (this.does(`add ${what}`, 1.5)) {
      const item = add();
      if (freed.length > 0 && this.does(`give an old name to a new ${what}`, 3)) item.name = freed.pop()!;
      after.splice(this.random.below(after.length + 1), 0, item);
    }
    if (after.length > 1 && this.does(`reorder ${what}s`, 2))
      after.push(...after.splice(0, this.random.between(1, after.length - 1)).reverse());
    return after;
  }

  private holder(
    before: Holder,
    depth: number,
    what = before.form === "entity" ? "field" : `${before.form} member`,
  ): Holder {
    const { maker } = this;
    const { form } = before;
    if (before.id === "Pad") return before;
    const place = placeIn(before, depth);
    const members = this.list(what, before.members, {
      add: () => maker.member(form, Math.max(depth, 0)),
      change: (member) => this.member(member, place, what),
      least: 1,
      hasNoWas: !place.hasOptions,
    });
    const change = (call: Call) => this.call(call, form);
    const rpcs = place.maySync ? this.list("RPC", before.rpcs, { add: () => maker.rpc(form), change }) : [];
    const requests =
      form === "entity" ? this.list("request", before.requests, { add: () => maker.request(), change }) : [];
    return { ...before, members, rpcs, requests, ...(form === "entity" && { options: this.options(before) }) };
  }

  private options({ id, options: before }: Holder) {
    const options = { ...before };
    if (id === "Mark" && this.does("shared prediction", 2)) options.predict = "all";
    if (FIXED.includes(id)) return options;
    if (this.does("gain or lose a position", 2)) options.hasPosition = !options.hasPosition;
    if (this.does("new priority")) options.priority = 9;
    return options;
  }

  private family({ variants: [base, ...subclasses] }: TypeOf<"union">, depth: number): Type {
    const { maker } = this;
    const root = this.renamed("base struct", base!, this.holder(base!, depth));
    if (this.does("remove all subclasses", 0.5)) return root;
    const owns = subclasses.map((each) => ({ ...each, members: each.members.slice(base!.members.length) }));
    const add = () => maker.subclass({ ...root, members: [] }, 0);
    const after = this.list("subclass", owns, { add, change: (own) => this.holder(own, depth), least: 1 });
    // A rename may have given `was` to the older side.
    for (const [index, { was }] of owns.entries()) subclasses[index]!.was = was;
    if (after[0]!.members.length > 0 && this.does("move a member to the base", 2))
      root.members.push(after[0]!.members.pop()!);
    const whole = after.map((own) => ({ ...own, members: [...root.members, ...own.members] }));
    return { kind: "union", isFamily: true, variants: [root, ...whole] };
  }

  private member(before: Member, place: Place, what: string): Member {
    const after = { ...before };
    if (before.id === "x" && this.does("new range of a predicted field", 3)) after.type = this.maker.axis();
    if (PLACE.includes(before.id) && this.does("new range of a position", 3)) after.type = this.maker.axis();
    const drawn = { interpolated: true };
    if (before.id === "heading" && this.does("new bits of a drawn angle", 3)) after.type = this.maker.angle(drawn);
    if (before.id === "tilt" && this.does("new bits of a drawn quaternion", 3))
      after.type = this.maker.quaternion(place, drawn);
    if (before.lagCompensated && this.does("no longer lag compensated")) after.lagCompensated = undefined;
    if (before.id === "move" && this.does("new range of a predicted input", 3)) after.type = stepped(-2, 2, 0.5);
    if (before.id === "turn" && this.does("new range of a sum", 3)) after.type = stepped(-200, 200, 0.25);
    if (FIXED.includes(before.id)) return after;
    after.type = this.type(before.type, place);
    if (!mayRewind(after.type)) after.lagCompensated = undefined;
    const isSame = isDeepStrictEqual(after.type, before.type);
    if ("initial" in before && (!isSame || this.does("new default")))
      after.initial = initialOf(after.type, this.random);
    if (what === "field" && this.does("new audience or sync group")) Object.assign(after, this.maker.audience());
    if (what === "input field" && this.does("new once", 0.5)) after.once = before.once ? undefined : true;
    return after;
  }

  private call(before: Call, form: Holder["form"]): Call {
    const { maker } = this;
    if (FIXED.includes(before.id)) {
      const type = this.does("new parameter of a predicted RPC", 3) ? INTEGERS[1]! : before.parameters[0]!.type;
      return { ...before, parameters: [{ ...before.parameters[0]!, type }] };
    }
    const place = { depth: 1, hasOptions: true };
    const change = (parameter: Member) => this.member(parameter, place, "parameter");
    const after = {
      ...before,
      parameters: this.list("parameter", before.parameters, { add: () => maker.parameter(), change }),
    };
    if (typeof before.reply === "object")
      after.reply = this.does("remove reply", 0.4)
        ? this.random.pick(["empty", undefined] as const)
        : this.type(before.reply, place);
    else if ("reply" in before && this.does("add reply")) after.reply = maker.reply();
    if (!("reply" in before) && form === "entity" && this.does("new audience of an RPC"))
      Object.assign(after, maker.audience());
    return after;
  }

  private type(before: Type, place: Place): Type {
    if (before.kind === "absent") {
      const inner = this.kept(before.inner, { ...place, maySync: false });
      return this.does("no longer null or undefined") ? inner : { ...before, inner };
    }
    if (before.kind !== "boolean" && this.does("another type", 0.25)) return { kind: "boolean" };
    if (before.kind !== "timer" && place.maySync && this.does("to a timer", 0.15)) return { kind: "timer" };
    if (before.kind === "timer" && this.does("timer to a number or a syncable", 2))
      return this.random.chance(0.5) ? this.maker.number(place) : this.maker.holder("syncable", 0);
    const after = this.kept(before, place);
    return !isSync(after) && after.kind !== "reference" && this.does("may be null or undefined", 0.5)
      ? this.maker.orAbsent(after)
      : after;
  }

  /** A type that some values of the old one fit. */
  private kept(before: Type, place: Place): Type {
    const { random, maker } = this;
    const inner = { depth: place.depth - 1, hasOptions: place.hasOptions ?? false };
    switch (before.kind) {
      case "number":
        if (isKey(before) && this.does("integer to bigint", 0.3)) return { kind: "bigint" };
        if (
          place.hasOptions &&
          this.does(before.isAngle ? "new bits of an angle" : "to an angle", before.isAngle ? 2 : 0.3)
        )
          return maker.angle();
        return this.does("new range or type of number", 2) ? maker.number(place) : before;
      case "quaternion":
        return this.does("new bits or class of a quaternion", 3) ? maker.quaternion(place) : before;
      case "string":
        return this.does("new length", 2) ? maker.string(place) : before;
      case "literals":
        return this.does("literals to string", 0.4) ? maker.string(place) : this.key(before);
      case "enum": {
        const rules = { add: () => maker.enumMember(), change: (member: Named) => member, least: 2 };
        return { ...before, members: this.list("enum member", before.members, rules) };
      }
      case "reference":
        return this.does("new classes of a reference", 2) ? maker.reference() : before;
      case "list":
        return this.sequence(before, place, inner);
      case "map": {
        const forms = [
          "Map",
          ...(before.key.kind === "string" ? ["Record"] : []),
          ...(place.maySync ? ["SyncMap"] : []),
        ];
        const form = this.does("new form of map", 2) ? (random.pick(forms) as typeof before.form) : before.form;
        return { kind: "map", form, key: this.key(before.key), item: this.type(before.item, inner) };
      }
      case "tuple": {
        const items = before.items.map((item) => this.type(item, { depth: inner.depth }));
        return { kind: "tuple", items: this.does("longer tuple") ? [...items, maker.type({ depth: 0 })] : items };
      }
      case "union": {
        if (before.isFamily) return this.family(before, inner.depth);
        const { form } = before.variants[0]!;
        const add = () => maker.holder(form, 0);
        const change = (variant: Holder) => this.holder(variant, inner.depth);
        return {
          kind: "union",
          variants: this.list("variant", before.variants, { add, change, least: 2, hasNoWas: form !== "struct" }),
        };
      }
      case "object": {
        const after = this.holder(before, inner.depth);
        if (before.form === "struct" && place.maySync && this.does("struct to syncable", 2))
          return { ...after, form: "syncable" };
        if (before.form === "struct" && this.does("first subclasses", 2)) return maker.family(after, 0);
        return this.does("rename a type, with no was") ? { ...after, name: maker.name(true) } : after;
      }
      default:
        return before;
    }
  }

  private key(before: Type): Type {
    const { random } = this;
    if (before.kind === "number") return this.does("new range of key", 2) ? random.pick(INTEGERS) : before;
    if (before.kind !== "literals") return before;
    const values = [...before.values];
    if (this.does("add literal", 2)) values.unshift(random.pick(WORDS.filter((word) => !values.includes(word))));
    if (values.length > 2 && this.does("remove literal", 2)) values.splice(random.below(values.length), 1);
    return { kind: "literals", values };
  }

  private sequence(before: TypeOf<"list">, place: Place, inner: Place): Type {
    const forms = ["Array", ...(isKey(before.item) ? ["Set"] : [])];
    if (place.maySync) forms.push(...forms.map((form) => (form === "Set" ? "SyncSet" : "SyncList")));
    const form = this.does("new form of list", 2) ? (this.random.pick(forms) as typeof before.form) : before.form;
    if (/\dArray/.test(form)) return before;
    const item = /Set/.test(form + before.form) ? this.key(before.item) : this.type(before.item, inner);
    const isLimited =
      form === "Array" && place.hasOptions && place.maySync && isKey(item) && this.does("new maxItems", 2);
    return { kind: "list", form, item, maxItems: isLimited ? 3 : undefined };
  }
}
