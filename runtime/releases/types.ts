/** The types of one schema as a graph, with what fitting needs of both the description and the layout. */
import type { LaidOutClass } from "../description/class-layout.js";
import { findStruct, heldStruct, sentType } from "../description/types.js";
import { ValueLayouts } from "../description/value-layout.js";
import { parameterNames } from "../saves/matching.js";
import type { Audience } from "../wire/access.js";
import { plainTypeOf } from "../wire/decoder/read-leaf.js";
import type { ListForm, PlainLayout, PlainNode, ScalarMeaning, ValueLayout } from "../wire/layout/layout.js";
import { NO_LIMIT } from "../wire/limits.js";
import { defaultTree } from "../wire/plain/capture.js";
import type { Tree } from "../wire/plain/tree.js";
import type * as described from "../world/schema/description.js";
import type { Declarations, FieldDescription, Named, ValueType } from "../world/schema/description.js";
import { ON_ENTITY } from "../world/schema/protocol.js";
import { initialTree } from "./trees.js";

export interface Member extends Named {
  readonly type: Type;
  /** For a member of an entity, an input or a syncable. */
  readonly audience?: Audience;
  /** For a struct's member in plain data, where no layout has its initializer: the same member as a field. */
  readonly asField?: () => Type;
}

interface Struct {
  readonly name: string;
  /** All the structs of its schema. */
  readonly among: readonly Named[];
}

export type Shape =
  | ScalarMeaning
  | { readonly kind: "nullable" | "optional"; readonly inner: Type; readonly unset?: true | undefined }
  | { readonly kind: "object"; readonly members: readonly Member[]; readonly struct?: Struct | undefined }
  | { readonly kind: "tuple"; readonly items: readonly Type[] }
  | { readonly kind: "union"; readonly variants: readonly Type[] }
  | { readonly kind: "list"; readonly form: ListForm; readonly item: Type; readonly maxItems: number };

export type Type = Shape & {
  /** As in `Hero.bag[].kind`. A type that holds itself has that of the first place, at every depth. */
  readonly path: string;
  /** Its default. */
  readonly blank?: () => Tree;
  /** Missing from a syncable, and from the parts of plain data. */
  readonly layout?: ValueLayout;
  /** The index of a syncable, or `ON_ENTITY` for the class itself. */
  readonly holder?: number;
};

export type TypeOf<Kind> = Extract<Type, { kind: Kind }>;

/** Types that each hold the next one twice would otherwise ask for any amount. */
const MAX_COPIES = 1000;

function structIn(schema: Declarations, struct: Named | undefined): Struct | undefined {
  return struct && { name: struct.name, among: schema.structs! };
}

function plainTypeAt(schema: Declarations, plain: PlainLayout, path: string): Type {
  const shape = plainTypeOf(plain);
  const named: (Type | undefined)[] = [];
  let [shares, copies] = [0, 0];
  // Each place gets a type of its own, for its path.
  const typeAt = (node: PlainNode, path: string): Type => {
    const before = shares;
    if (node.kind === "named" && named[node.index]) shares++;
    const type = makeType(node, path);
    if (node.kind === "named" && shares === before && copies++ < MAX_COPIES) named[node.index] = undefined;
    return type;
  };
  const makeType = (node: PlainNode, path: string): Type => {
    const place = { path, blank: () => defaultTree(shape, node) };
    if ("inner" in node) return { ...node, ...place, inner: typeAt(node.inner, path) };
    if (node.kind !== "named") return { ...node, ...place };
    if (named[node.index]) return named[node.index]!;
    const type = plain.types[node.index]!;
    // It exists before its parts, since it may be one of them.
    const made = (named[node.index] = { ...type, ...place } as unknown as Type);
    if (type.kind === "list") return Object.assign(made, { item: typeAt(type.item, `${path}[]`) });
    if (type.kind === "union") return Object.assign(made, { variants: type.variants.map((one) => typeAt(one, path)) });
    if (type.kind === "tuple") {
      // An entry of a map stands for its item.
      const items = type.items.map((item, index) => typeAt(item, path.endsWith("]") ? path : `${path}[${index}]`));
      return Object.assign(made, { items });
    }
    const struct = findStruct(schema, type.class ?? undefined);
    const members = type.members.map(({ name, enumName, value }): Member => {
      const field = struct?.fields?.find((each) => each.name === name);
      const inner = `${path}.${enumName ?? name}`;
      const asField = (): Type => {
        const layout = new ValueLayouts(schema, "payload").add(sentType(field!), field!.initial);
        return typeOf(schema, sentType(field!), layout, inner);
      };
      const was = enumName ? [name] : (field?.was ?? []);
      return { name: enumName ?? name, was, type: typeAt(value, inner), ...(field && { asField }) };
    });
    return Object.assign(made, { members, struct: structIn(schema, struct) });
  };
  return typeAt(plain.root, path);
}

export function typeOf(schema: Declarations, declared: ValueType, layout: ValueLayout, path: string): Type {
  const place = { path, layout, blank: () => initialTree(layout) };
  // The two have the same form.
  const { inner, unset, item, items, members } = declared as unknown as Record<"inner" | "item", ValueType> & {
    unset?: true;
    items: ValueType[];
    members?: described.Member[];
  };
  if ("inner" in layout) return { ...layout, ...place, unset, inner: typeOf(schema, inner, layout.inner, path) };
  switch (layout.kind) {
    case "plain":
      return { ...plainTypeAt(schema, layout.codes[0] as PlainLayout, path), ...place };
    case "array":
      return { ...layout, ...place, kind: "list", form: "array", item: typeOf(schema, item, layout.item, `${path}[]`) };
    case "tuple":
      return {
        ...layout,
        ...place,
        items: layout.items.map((one, n) => typeOf(schema, items[n]!, one, `${path}[${n}]`)),
      };
    case "object": {
      const struct = declared.kind === "struct" ? heldStruct(schema, declared) : undefined;
      const all = (struct?.fields ?? members ?? []).map((member, index) =>
        memberOf(schema, member, layout.members[index]!.value, path),
      );
      return { kind: "object", ...place, struct: structIn(schema, struct), members: all };
    }
    default:
      return { ...layout, ...place };
  }
}

function memberOf(schema: Declarations, field: FieldDescription, layout: ValueLayout, holder: string): Member {
  return { ...field, type: typeOf(schema, sentType(field), layout, `${holder}.${field.name}`) };
}

/** An entity class or an input, or else its syncable with the index `holder`, as an object. */
export function holderType(schema: Declarations, laidOut: LaidOutClass, holder: number = ON_ENTITY): TypeOf<"object"> {
  const { wire } = laidOut;
  const path = [wire.name, ...(wire.syncables[holder]?.path ?? [])].join(".");
  const members: Member[] = [];
  for (const [index, { declaration, audience, holder: its }] of laidOut.fields.entries()) {
    if (its === holder) members.push({ ...memberOf(schema, declaration, wire.fields[index]!.value, path), audience });
  }
  for (const [index, { declaration, audience, holder: its }] of laidOut.syncables.entries()) {
    if (its !== holder) continue;
    const { kind, key, item } = wire.syncables[index]!;
    const declared = declaration.type as Record<"key" | "item", ValueType>;
    const place = { path: `${path}.${declaration.name}`, holder: index };
    let type: Type = holderType(schema, laidOut, index);
    if (item) {
      const inner = `${place.path}[]`;
      let entry = typeOf(schema, declared.item, item, inner);
      if (key) entry = { kind: "tuple", path: inner, items: [typeOf(schema, declared.key, key, inner), entry] };
      const form = kind === "list" ? "array" : (kind as ListForm);
      type = { kind: "list", ...place, form, item: entry, maxItems: NO_LIMIT, blank: () => [] };
    }
    members.push({ ...declaration, audience, type });
  }
  return { kind: "object", path, holder, members };
}

/** The arguments of an RPC or a request, as an object. */
export function callType(
  schema: Declarations,
  { parameters = [] }: Pick<described.RpcDescription, "parameters">,
  path: string,
): Type {
  const names = parameterNames(parameters);
  const declared = { kind: "object", members: parameters.map((each, n) => ({ ...each, name: names[n]! })) } as const;
  return payloadType(schema, declared, path);
}

export function payloadType(schema: Declarations, declared: ValueType, path: string): Type {
  return typeOf(schema, declared, new ValueLayouts(schema, "payload").add(declared), path);
}

function printLayout(layout: unknown, ...ignored: string[]): string {
  return JSON.stringify(layout, (key, value: unknown) => (ignored.includes(key) ? undefined : value));
}

/** Whether the same words of a row mean the same in both. */
export function hasSameWords(a: Type, b: Type): boolean {
  const [first, second] = [a, b].map(({ layout }) => printLayout(layout, "word", "label", "initial", "motion"));
  return a.layout !== undefined && first === second;
}

/** Whether the same bits of a payload mean the same in both. */
export function hasSameBits(a: ValueLayout | null | undefined, b: ValueLayout | null | undefined): boolean {
  return printLayout(a, "label") === printLayout(b, "label");
}
