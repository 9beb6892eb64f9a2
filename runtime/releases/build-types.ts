/** Builds the types of a schema from its layout, and from as much of its description as there is. */
import { findStruct, heldStruct, sentType } from "../description/types.js";
import { ValueLayouts } from "../description/value-layout.js";
import { parameterNames } from "../saves/matching.js";
import type { Audience } from "../wire/access.js";
import { plainTypeOf } from "../wire/decoder/read-leaf.js";
import type { CallLayout, ClassLayout, ListForm, PlainLayout, PlainNode } from "../wire/layout/layout.js";
import type { ValueLayout } from "../wire/layout/layout.js";
import { NO_LIMIT } from "../wire/limits.js";
import { defaultTree } from "../wire/plain/capture.js";
import { constantTree } from "../wire/plain/initial.js";
import type { Tree } from "../wire/plain/tree.js";
import type { AnyClass } from "../wire/values/codecs.js";
import type * as described from "../world/schema/description.js";
import type { Declarations, FieldDescription, Named, ValueType } from "../world/schema/description.js";
import { ON_ENTITY, type SchemaTables } from "../world/schema/protocol.js";
import { withClass } from "./defaults.js";
import { quietFitter } from "./fitter.js";
import { NOTHING } from "./notes.js";
import { initialTree } from "./trees.js";
import type { Fresh, Member, Struct, Type, TypeOf } from "./types.js";

/** Only the client's own has classes. */
export type Schema = Declarations & Pick<SchemaTables, "classes">;

/** A recording may have only the name. */
type Declared = Named & Partial<FieldDescription & described.RpcDescription>;

interface Placed {
  readonly declaration: Declared;
  /** The index of the syncable that holds it, or `ON_ENTITY`. */
  readonly holder: number;
  readonly audience: Audience;
}

/** An entity class or an input. Each list is in the order of the list of that name in `wire`. */
export interface KnownClass extends Readonly<Record<"fields" | "syncables" | "rpcs", readonly Placed[]>> {
  readonly wire: ClassLayout;
}

/** Types that each hold the next one twice would otherwise ask for any amount. */
const MAX_COPIES = 1000;

function structIn(schema: Schema, struct: Named | undefined): Struct | undefined {
  return struct && { name: struct.name, among: schema.structs! };
}

function classIn({ classes }: Schema, name: string | null | undefined, isBare?: boolean): AnyClass | undefined {
  return isBare ? undefined : classes?.[name!];
}

/** Only a row's layout has a constant initializer whole. So the member is laid out as a field, and fitted to `type`. */
function constantOf(schema: Schema, field: FieldDescription | undefined, type: Type): Fresh | undefined {
  if (field?.initial === undefined) return undefined;
  const fitted = (): Tree => {
    const declared = sentType(field);
    const asField = typeOf(schema, declared, new ValueLayouts(schema, "input").add(declared, field.initial), type.path);
    const isOfServer = !schema.classes;
    const tree = quietFitter(isOfServer, false).convert(asField, type, asField.blank!());
    return tree === NOTHING ? undefined : tree;
  };
  let tree: Tree;
  return () => (tree ??= fitted());
}

function plainTypeAt(schema: Schema, plain: PlainLayout, path: string): Type {
  const shape = { ...plainTypeOf(plain), classes: schema.classes! };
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
    const place = {
      path,
      blank: () => defaultTree(shape, node),
      treeOf: (value: unknown) => constantTree(shape, node, value),
    };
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
      const part = typeAt(value, `${path}.${enumName ?? name}`);
      const was = enumName ? [name] : (field?.was ?? []);
      return { name: enumName ?? name, was, type: part, constant: constantOf(schema, field, part) };
    });
    Object.assign(made, { members, struct: structIn(schema, struct) });
    return withClass(made, classIn(schema, type.class, type.bare));
  };
  return typeAt(plain.root, path);
}

/** What a type's declaration may have. It has the same form as the layout. */
interface DeclaredParts extends Partial<Record<"inner" | "key" | "item", ValueType>> {
  readonly unset?: true;
  readonly class?: string;
  readonly items?: readonly ValueType[];
  readonly members?: readonly Declared[];
}

export function typeOf(schema: Schema, declared: ValueType | undefined, layout: ValueLayout, path: string): Type {
  const place = { path, layout, blank: () => initialTree(layout) };
  const { inner, unset, item, items, members, class: name } = (declared ?? {}) as DeclaredParts;
  if ("inner" in layout) return { ...layout, ...place, unset, inner: typeOf(schema, inner, layout.inner, path) };
  switch (layout.kind) {
    case "plain": {
      const plain = layout.codes[0] as PlainLayout;
      return { ...plainTypeAt(schema, plain, path), ...place, ...("initial" in plain && { fresh: place.blank }) };
    }
    case "array":
      return { ...layout, ...place, kind: "list", form: "array", item: typeOf(schema, item, layout.item, `${path}[]`) };
    case "tuple":
      return {
        ...layout,
        ...place,
        items: layout.items.map((one, n) => typeOf(schema, items?.[n], one, `${path}[${n}]`)),
      };
    case "object": {
      const struct = declared?.kind === "struct" ? heldStruct(schema, declared) : undefined;
      const all = layout.members.map((each, n) => {
        const member = memberOf(schema, (struct?.fields ?? members)?.[n] ?? each, each.value, path);
        return { ...member, constant: constantOf(schema, struct?.fields?.[n], member.type) };
      });
      const type: Type = { kind: "object", ...place, struct: structIn(schema, struct), members: all };
      return withClass(type, classIn(schema, struct?.name ?? name, layout.bare));
    }
    default:
      return { ...layout, ...place };
  }
}

function memberOf(schema: Schema, field: Declared, layout: ValueLayout, holder: string): Member {
  const declared = field.type && sentType(field as FieldDescription);
  return { ...field, type: typeOf(schema, declared, layout, `${holder}.${field.name}`) };
}

/** An entity class or an input, or else its syncable with the index `holder`, as an object. */
export function holderType(schema: Schema, laidOut: KnownClass, holder: number = ON_ENTITY): TypeOf<"object"> {
  const { wire } = laidOut;
  const path = [wire.name, ...(wire.syncables[holder]?.path ?? [])].join(".");
  const members: Member[] = [];
  for (const [index, { declaration, audience, holder: its }] of laidOut.fields.entries()) {
    if (its === holder) members.push({ ...memberOf(schema, declaration, wire.fields[index]!.value, path), audience });
  }
  for (const [index, { declaration, audience, holder: its }] of laidOut.syncables.entries()) {
    if (its !== holder) continue;
    const { kind, key, item } = wire.syncables[index]!;
    const declared = (declaration.type ?? {}) as DeclaredParts;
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
  const isTimer = laidOut.syncables[holder]?.declaration.type?.kind === "timer";
  return { kind: "object", path, holder, members, ...(isTimer && { isTimer }) };
}

/** The arguments of an RPC or a request, as an object. */
export function callType(
  schema: Schema,
  declared: Pick<Declared, "parameters">,
  { parameters }: CallLayout,
  path: string,
): Type {
  const members = parameterNames(parameters).map((name, n) => ({ ...declared.parameters?.[n], name }));
  return typeOf(schema, { kind: "object", members } as ValueType, { kind: "object", members: parameters }, path);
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
