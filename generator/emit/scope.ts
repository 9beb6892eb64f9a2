import * as plainHelpers from "../../runtime/wire/plain/plain-helpers.js";
import * as helpers from "../../runtime/wire/values/value-helpers.js";
import type { ExportRef, StructModel } from "../model.js";
import { importSpecifier } from "./file-names.js";
import { memberName, quote, stem, uncapitalize, type Lines } from "./syntax.js";
import { markUnused, namesUsedIn } from "./unused.js";

const RUNTIME = "netgen/codegen/v2";
const RUNTIME_VALUES = [
  ...Object.keys({ ...helpers, ...plainHelpers }),
  "WebClient",
  "Server",
  "forClient",
  "joinHalves",
  "Sharing",
  "TapQueue",
];
const RUNTIME_TYPES = `AnyClass BitReader BitWriter Client ClientOptions EntityType Guard Protocol Referent Resolver
  Rotation RowCodec Rows ServerOptions Access Audience ClassLayout ClientEntityType InputType
  SavedClass StructType FormatOneSchema ValueCodec Live PlainType HeldFields Watch`.split(/\s+/);
const DECLARED_OR_GLOBAL =
  `Data Fields MutableView Placed Register Schema View clientType entityType structType layout saved
  Array Float64Array Infinity Math NaN Number Object Readonly Uint8Array Map Set Int8Array Int16Array Int32Array
  Uint8ClampedArray Uint16Array Uint32Array Float32Array BigInt64Array`.split(/\s+/);

/** The name of a local is one of these, and then the name of its member. */
const LOCAL_PREFIXES = "value part word blob item items changed lead miss held".split(" ");
/** The bits of a delta's blocks, which docs/wire-values.md lays out. */
const BLOCK_CONSTANTS = {
  GENERAL_BLOCK: "0b11",
  SMALL_BLOCK: "0b1",
  TINY_MASK: "0b11",
  SMALL_MASK: "0b111",
  MISS_BIT: "0b1",
};

/** What all the files of one schema share. */
export interface Project {
  readonly outDir: string;
  /** By class name, without extension. */
  readonly files: ReadonlyMap<string, string>;
  readonly groups: readonly string[];
  readonly structs: readonly StructModel[];
  /** The names of the structs that controllers take as inputs. */
  readonly inputs: ReadonlySet<string>;
}

interface Import {
  readonly specifier: string;
  /** `"*"` for the whole module. */
  readonly exported: string;
  readonly local: string;
  readonly typeOnly: boolean;
}

/** The top-level names of one generated file: its imports and its constants. */
export class Scope {
  private readonly taken: Set<string> = new Set([...RUNTIME_VALUES, ...RUNTIME_TYPES, ...DECLARED_OR_GLOBAL]);
  private readonly imports: Import[] = [
    ...RUNTIME_VALUES.map((name) => ({ specifier: RUNTIME, exported: name, local: name, typeOnly: false })),
    ...RUNTIME_TYPES.map((name) => ({ specifier: RUNTIME, exported: name, local: name, typeOnly: true })),
  ];
  /** Names by what follows them in their declarations, so that equal constants are declared once. */
  private readonly constants: Map<string, string> = new Map();
  /** Declarations that may use each other, by the one name that the rest of the file uses. */
  private readonly blocks: Map<string, string> = new Map();
  private readonly blockNames: Map<string, string> = new Map();

  private readonly numbers: Map<string, { readonly name: string; readonly value: number | string }> = new Map();
  private readonly locals: Set<string> = new Set();

  constructor(readonly project: Project) {
    for (const [name, value] of Object.entries(BLOCK_CONSTANTS)) this.number(name, value);
  }

  /** The end of the names of a member's locals. It is new among `siblings`, and hides no top-level name. */
  localName(wish: string, siblings: Set<string>): string {
    const clashes = (name: string): boolean =>
      siblings.has(name) || LOCAL_PREFIXES.some((prefix) => this.taken.has(prefix + name));
    let name = wish;
    for (let n = 2; clashes(name); n++) name = `${wish}$${n}`;
    siblings.add(name);
    for (const prefix of LOCAL_PREFIXES) this.locals.add(prefix + name);
    return name;
  }

  /** A named number. It is declared in each file, since an imported one would be loaded at each use. */
  number(wish: string, value: number | string): string {
    const key = `${wish} ${value}`;
    if (!this.numbers.has(key)) this.numbers.set(key, { name: this.reserve(wish), value });
    return this.numbers.get(key)!.name;
  }

  /** A name that is new in this file. */
  reserve(wish: string): string {
    let name = wish;
    for (let n = 2; this.taken.has(name) || this.locals.has(name); n++) name = `${wish}$${n}`;
    this.taken.add(name);
    return name;
  }

  /** The local name of a declaration from the schema, from netgen or from another package. */
  declaration(ref: ExportRef, typeOnly: boolean = false): string {
    const specifier = ref.module === "netgen" ? RUNTIME : importSpecifier(this.project.outDir, ref.module);
    // The functions and locals of generated code all start in lower case.
    const name = stem(ref.name);
    return this.import(specifier, ref.exportName, /^[a-z]/.test(name) ? `$${name}` : name, typeOnly);
  }

  /** The local name of an export of the file that was generated for a class. */
  generated(className: string, exported: string, wish: string, typeOnly: boolean = false): string {
    return this.import(`./${this.project.files.get(className)}.js`, exported, wish, typeOnly);
  }

  /** The local name of an export of a generated file that belongs to no class. */
  sibling(file: string, exported: string): string {
    return this.import(`./${file}.js`, exported, exported, false);
  }

  structModule(struct: StructModel): string {
    return this.generated(struct.class.name, "*", `${uncapitalize(stem(struct.class.name))}Struct`);
  }

  constant(wish: string, type: string, value: string): string {
    const rest = `: ${type} = ${value};`;
    if (!this.constants.has(rest)) this.constants.set(rest, this.reserve(wish));
    return this.constants.get(rest)!;
  }

  /** Declares a name and what it needs, once for each `key`. `write` gets the name and returns the declarations. */
  block(key: string, wish: string, write: (name: string) => string): string {
    if (!this.blockNames.has(key)) {
      const name = this.reserve(wish);
      this.blockNames.set(key, name);
      this.blocks.set(name, write(name));
    }
    return this.blockNames.get(key)!;
  }

  /** The imports and constants that `body` uses. */
  preamble(body: string): { imports: Lines; constants: Lines } {
    const used = namesUsedIn(body);
    const blocks = [...this.blocks].filter(([name]) => used.has(name)).map(([, text]) => `\n${markUnused(text)}`);
    for (const text of blocks) for (const inner of namesUsedIn(text)) used.add(inner);
    const constants: Lines = [];
    // A constant uses only earlier ones.
    for (const [rest, name] of [...this.constants].reverse()) {
      if (!used.has(name)) continue;
      constants.unshift(`const ${name}${rest}`);
      for (const inner of namesUsedIn(constants[0]!)) used.add(inner);
    }
    const numbers = [...this.numbers.values()].filter(({ name }) => used.has(name));
    constants.unshift(...numbers.map(({ name, value }) => `const ${name} = ${value};`));
    const statements = new Map<string, Import[]>();
    for (const one of this.imports.filter(({ local }) => used.has(local))) {
      const key = `${one.typeOnly} ${one.specifier}`;
      statements.set(key, [...(statements.get(key) ?? []), one]);
    }
    return { imports: [...statements.values()].map(importStatement), constants: [...constants, ...blocks] };
  }

  private import(specifier: string, exported: string, wish: string, typeOnly: boolean): string {
    const known = this.imports.find((one) => one.specifier === specifier && one.exported === exported);
    if (known) return known.local;
    const local = this.reserve(wish);
    this.imports.push({ specifier, exported, local, typeOnly });
    return local;
  }
}

function importStatement(imports: readonly Import[]): string {
  const { specifier, exported, local, typeOnly } = imports[0]!;
  const statement = (names: string): string => `import ${typeOnly ? "type " : ""}${names} from ${quote(specifier)};`;
  if (exported === "*") return statement(`* as ${local}`);
  const names = imports
    .map((one) => (one.exported === one.local ? one.local : `${memberName(one.exported)} as ${one.local}`))
    .sort();
  const line = statement(`{ ${names.join(", ")} }`);
  return line.length <= 120 ? line : statement(`{\n${names.map((name) => `  ${name},\n`).join("")}}`);
}
