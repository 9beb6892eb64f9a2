/**
 * The functions that compare plain data with its snapshot at each state. They may say "differs" of
 * a value that only needs rounding or fitting, which the runtime then finds out.
 */
import type { PlainComposite, PlainLayout, PlainNode, ScalarMeaning } from "../../runtime/wire/layout/layout.js";
import { PAGE_ITEMS } from "../../runtime/wire/plain/pages.js";
import { isKeyed } from "../../runtime/wire/plain/tree.js";
import { rivalMembers } from "../../runtime/wire/plain/variants.js";
import { encodeAngle, encodeOnGrid } from "./grid.js";
import type { Scope } from "./scope.js";
import { access, block, capitalize, chain, commentText, indent, labelled, stem, type Lines } from "./syntax.js";

type Composite<Kind> = Extract<PlainComposite, { kind: Kind }>;

const LONGEST_TITLE = 120;

function sameScalar(type: ScalarMeaning, value: string, known: string): string {
  const isNumber = `typeof ${value} === "number"`;
  switch (type.kind) {
    case "quantized": {
      const { grid } = type;
      return `${isNumber} && ${value} >= ${grid.min} && ${value} <= ${grid.max} && (${encodeOnGrid(grid, value)}) === ${known}`;
    }
    case "angle":
      return `Number.isFinite(${value}) && (${encodeAngle(value, type.bits)}) === ${known}`;
    case "float":
      return type.bits === 64
        ? `Object.is(${value}, ${known})`
        : `${isNumber} && Object.is(Math.fround(${value}), ${known})`;
    case "quaternion":
      return `sameRotation(${value}, ${known}, ${labelled({ bits: type.bits })})`;
    case "bytes":
      return `sameBytes(${value}, ${known})`;
    case "reference":
      return `sameReference(${value}, ${known})`;
    default:
      return `${value} === ${known}`;
  }
}

function unless(condition: string): string {
  return `if (!(${condition})) return false;`;
}

function isOfForm({ form }: Composite<"list">): string {
  if (form === "array") return "Array.isArray(value)";
  return form === "record" ? "isRecord(value)" : `value instanceof ${capitalize(form)}`;
}

/** `Gem[]` gives `GemArray`. A type with no name is called after its discriminant, or else after the member. */
function nameOf(type: PlainComposite, member: string): string {
  const words = (text: string): string =>
    stem(
      text
        .split(/[^\p{ID_Continue}]+/u)
        .map(capitalize)
        .join(""),
    );
  if (!/[{|(]/.test(type.label)) return words(type.label.replaceAll("[]", " Array"));
  const members = type.kind === "object" ? type.members.map(({ value }) => value) : [];
  const [tag] = members.flatMap((value) => (value.kind === "enum" && value.values.length === 1 ? value.values : []));
  return words(typeof tag === "string" ? tag : `${member} ${type.kind}`);
}

function titleOf({ label }: PlainComposite): string {
  const text = [...label.replaceAll('"', "'")];
  return commentText(text.length > LONGEST_TITLE ? `${text.slice(0, LONGEST_TITLE).join("")}...` : text.join(""));
}

export class Comparisons {
  /** In the order of the layout's types. */
  readonly names: readonly string[];
  readonly rootName: string;
  /** For each type of list that may be long, the function that compares one of its pages. */
  private readonly pageNames: Map<PlainComposite, string> = new Map();

  /** `typeName` is the name of the `PlainType`. */
  constructor(
    private readonly layout: PlainLayout,
    private readonly typeName: string,
    member: string,
    scope: Scope,
  ) {
    const { root, types } = layout;
    this.names = types.map((type) => scope.reserve(`same${capitalize(nameOf(type, member))}`));
    for (const [index, type] of types.entries()) {
      const mayBeLong = type.kind === "list" && type.maxItems > PAGE_ITEMS;
      if (mayBeLong) this.pageNames.set(type, scope.reserve(`${this.names[index]}Page`));
    }
    this.rootName = root.kind === "named" ? this.names[root.index]! : scope.reserve(`same${capitalize(member)}`);
  }

  /** The object literal that names those functions, if there are any. */
  get pageTable(): string | undefined {
    const entries = [...this.pageNames].map(([type, name]) => `${this.layout.types.indexOf(type)}: ${name}`);
    return entries.length > 0 ? `{ ${entries.join(", ")} }` : undefined;
  }

  functions(): string[] {
    const { root, types } = this.layout;
    const declare = (name: string, body: Lines): string =>
      block(`function ${name}(value: Live, known: Live): boolean`, body).join("\n");
    return [
      ...(root.kind === "named" ? [] : [declare(this.rootName, [`return ${this.same(root, "value", "known")};`])]),
      ...types.map((type, index) => `/** ${titleOf(type)} */\n${declare(this.names[index]!, this.body(type, index))}`),
      ...[...this.pageNames].map(([type, name]) => this.page(type as Composite<"list">, name)),
    ];
  }

  private same(node: PlainNode, value: string, known: string): string {
    if (node.kind === "named") return `${this.names[node.index]}(${value}, ${known})`;
    if (!("inner" in node)) return sameScalar(node, value, known);
    const absent = node.kind === "nullable" ? "null" : "undefined";
    return `(${known} === ${absent} ? ${value} === ${absent} : ${this.same(node.inner, value, known)})`;
  }

  private body(type: PlainComposite, index: number): Lines {
    if (type.kind === "union") return this.union(type, index);
    if (type.kind === "list") return [...this.longList(type), ...this.list(type)];
    const parts =
      type.kind === "tuple"
        ? type.items.map((item, n) => this.same(item, `value[${n}]`, `known[${n}]`))
        : type.members.map(({ name, value }, n) => this.same(value, access("value", name), `known[${n}]`));
    // What predicted code has added must not outlast a rollback.
    const nothingElse =
      type.kind === "tuple"
        ? [`value.length === ${type.items.length}`]
        : (rivalMembers(this.layout.types).get(type) ?? []).map((name) => `${access("value", name)} === undefined`);
    return [`return ${chain(['typeof value === "object"', "value !== null", ...parts, ...nothingElse], "&&")};`];
  }

  private longList(type: Composite<"list">): Lines {
    const name = this.pageNames.get(type);
    if (!name) return [];
    return [
      `if (known instanceof Paged) return ${isOfForm(type)} && samePages("${type.form}", value, known, ${name});`,
    ];
  }

  private entryOf({ item }: Composite<"list">): readonly PlainNode[] {
    return (this.layout.types[(item as { index: number }).index] as Composite<"tuple">).items;
  }

  private page(type: Composite<"list">, name: string): string {
    const { form, item, hasIds } = type;
    const [keyType, itemType] = isKeyed(type) ? this.entryOf(type) : [];
    const key = form === "record" && keyType!.kind !== "string" ? "Number(key)" : "key";
    const each = keyType
      ? [
          "const key = items[start + i];",
          "const entry = page[i];",
          `const item = values[${form === "map" ? "start + i" : "key"}];`,
          unless(`${this.same(keyType, key, "entry[0]")} && ${this.same(itemType!, "item", "entry[1]")}`),
        ]
      : [
          "const item = items[start + i];",
          ...(hasIds ? ["if (objects !== undefined && objects[i] !== item) return false;"] : []),
          unless(this.same(item, "item", "page[i]")),
        ];
    return block(`function ${name}(items: Live, values: Live, start: number, page: Live): boolean`, [
      `const { length${hasIds ? ", objects" : ""} } = page;`,
      ...block("for (let i = 0; i < length; i++)", each),
      "return true;",
    ]).join("\n");
  }

  private list(type: Composite<"list">): Lines {
    const { form, item, hasIds } = type;
    // The server keeps the objects that it has seen, since an equal one in the same place may be another item.
    const objects = hasIds ? ["const { objects } = known;"] : [];
    const sameObject = (value: string): Lines =>
      hasIds ? [`if (objects !== undefined && objects[i] !== ${value}) return false;`] : [];
    if (form !== "set" && form !== "map" && form !== "record") {
      return [
        unless(`${isOfForm(type)} && value.length === known.length`),
        ...objects,
        ...block("for (let i = 0; i < value.length; i++)", [
          ...sameObject("value[i]"),
          unless(this.same(item, "value[i]!", "known[i]")),
        ]),
        "return true;",
      ];
    }
    if (form === "set") {
      return [
        unless("value instanceof Set && value.size === known.length"),
        ...objects,
        "let i = 0;",
        ...block("for (const item of value)", [
          ...sameObject("item"),
          "const old = known[i++];",
          unless(this.same(item, "item", "old")),
        ]),
        "return true;",
      ];
    }
    const [keyType, itemType] = this.entryOf(type);
    const key = form === "record" && keyType!.kind !== "string" ? "Number(key)" : "key";
    const each = [
      "const entry = known[i++];",
      `const item = ${form === "map" ? "value.get(key)" : "value[key]"};`,
      unless(
        `entry !== undefined && ${this.same(keyType!, key, "entry[0]")} && ${this.same(itemType!, "item", "entry[1]")}`,
      ),
    ];
    return [
      unless(isOfForm(type)),
      "let i = 0;",
      ...block(form === "map" ? "for (const key of value.keys())" : "for (const key in value)", each),
      "return i === known.length;",
    ];
  }

  private union({ variants }: Composite<"union">, index: number): Lines {
    const cases = variants.map((variant, n) => {
      const check = this.speaksForItself(variant, variants)
        ? ""
        : ` && isVariant(${this.typeName}, ${labelled({ union: index, value: "value", variant: n })})`;
      return `${n < variants.length - 1 ? `case ${n}` : "default"}:\n  return ${this.same(variant, "value", "known[1]")}${check};`;
    });
    return ["switch (known[0]) {", ...indent(cases), "}"];
  }

  /** Whether a value that equals this variant's snapshot can be no other variant, as a discriminant makes sure. */
  private speaksForItself(variant: PlainNode, variants: readonly PlainNode[]): boolean {
    if (variant.kind !== "named") return variant.kind !== "reference" && variant.kind !== "quaternion";
    const membersOf = (node: PlainNode): Composite<"object">["members"] => {
      const type = node.kind === "named" ? this.layout.types[node.index]! : undefined;
      return type?.kind === "object" && !type.class ? type.members : [];
    };
    const isPrimitive = ({ kind }: PlainNode): boolean => !["named", "reference", "quaternion", "bytes"].includes(kind);
    const differsFrom = (other: PlainNode): boolean =>
      membersOf(variant).some(({ name, value: own }) => {
        const rival = membersOf(other).find((member) => member.name === name)?.value;
        return own.kind === "enum" && rival?.kind === "enum" && !own.values.some((one) => rival.values.includes(one));
      });
    return variants.every((other) => other === variant || isPrimitive(other) || differsFrom(other));
  }
}
