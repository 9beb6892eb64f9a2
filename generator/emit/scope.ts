import * as plainHelpers from "../../runtime/wire/plain/plain-helpers.js";
import * as helpers from "../../runtime/wire/values/value-helpers.js";
import type { HashedDeclarations, Named } from "../../runtime/world/schema/description.js";
import type { Bindings } from "../describe/bindings.js";
import type { ExportRef } from "../model.js";
import { importSpecifier } from "./file-names.js";
import { memberName, quote, stem, uncapitalize, type Lines } from "./syntax.js";
import { markUnused, namesUsedIn } from "./unused.js";

const RUNTIME = "netgen/codegen/v2";
const SERVER_RUNTIME = `${RUNTIME}-server`;
const SERVER_NAMES = ["Server", "forServer", "writePlainChange", "PrivatePart", "ServerHalf", "ServerOptions"];
const RUNTIME_VALUES = [
  ...Object.keys({ ...helpers, ...plainHelpers }),
  "WebClient",
  "Server",
  "forClient",
  "forServer",
  "writePlainChange",
  "Sharing",
  "interpolationFeature",
  "lagCompensationFeature",
  "largeValueFeature",
  "predictedSpawnFeature",
  "requestFeature",
  "rpcFeature",
  "sharedPredictionFeature",
  "syncableFeature",
  "tapFeature",
];
const RUNTIME_TYPES =
  `Access AnyClass AudienceCode BitReader BitWriter Client ClientFeatures ClientOptions EntityCode FormatOneSchema Guard
  HashedDeclarations Live PlainType PrivatePart Protocol Referent Resolver Rotation Rows ServerHalf ServerOptions
  StructCode Watch`.split(/\s+/);
const DECLARED_OR_GLOBAL = `Data Fields Held MutableView Register Result Schema View code serverHalf
  Array Float64Array Infinity Math NaN Number Object Readonly ReturnType Uint8Array Map Set Int8Array Int16Array Int32Array
  Uint8ClampedArray Uint16Array Uint32Array Float32Array BigInt64Array`.split(/\s+/);

/** The name of a local is one of these, and then the name of its member. */
const LOCAL_PREFIXES = "value part word blob item items changed now base older lead miss".split(" ");
/** The bits of a delta's blocks, which docs/wire-values.md lays out. */
const BLOCK_CONSTANTS = {
  GENERAL_BLOCK: "0b11",
  MODE_BITS: "2",
  SMALL_BLOCK: "0b1",
  TINY_MASK: "0b11",
  MISS_BIT: "0b1",
  STILL_NUMBER: "0b0",
};

/** What all the files of one schema share. */
export interface Project {
  readonly outDir: string;
  /** By class name, without extension. */
  readonly files: ReadonlyMap<string, string>;
  /** The declarations of the description, and their public part. */
  readonly whole: HashedDeclarations;
  readonly schema: HashedDeclarations;
  readonly bindings: Bindings;
  /** The names of the structs that some code has been found to send by themselves. */
  readonly travelling: Set<string>;
}

export interface Preamble {
  readonly imports: Lines;
  readonly constants: string;
}

interface Import {
  readonly specifier: string;
  /** `"*"` for the whole module. */
  readonly exported: string;
  readonly local: string;
  readonly typeOnly: boolean;
}

function runtimeImport(name: string, typeOnly: boolean): Import {
  return { specifier: SERVER_NAMES.includes(name) ? SERVER_RUNTIME : RUNTIME, exported: name, local: name, typeOnly };
}

/** The top-level names of one generated file, or of the two of an entity: their imports and their constants. */
export class Scope {
  private readonly taken: Set<string> = new Set([...RUNTIME_VALUES, ...RUNTIME_TYPES, ...DECLARED_OR_GLOBAL]);
  private readonly imports: Import[] = [
    ...RUNTIME_VALUES.map((name) => runtimeImport(name, false)),
    ...RUNTIME_TYPES.map((name) => runtimeImport(name, true)),
  ];
  /** The code that declares each constant. One uses only earlier ones. */
  private readonly definitions: Map<string, string> = new Map();
  /** The names of constants by their content, so that equal ones are declared once. */
  private readonly namesByKey: Map<string, string> = new Map();
  /** The types that a client's half exports. */
  private readonly sharedTypes: string[] = ["Fields"];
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

  /** The name of a type that a client's half declares, and that the server's may use. */
  sharedType(wish: string): string {
    this.sharedTypes.push(this.reserve(wish));
    return this.sharedTypes.at(-1)!;
  }

  /** The local name of a class of the description. */
  class(name: string): string {
    return this.declaration(this.project.bindings.classes.get(name)!);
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
  sibling(file: string, exported: string, wish: string = exported): string {
    return this.import(`./${file}.js`, exported, wish, false);
  }

  /** Imports the type `Schema`, whose name is kept free for it. */
  importSchemaType(): void {
    this.imports.push({ specifier: "./client.js", exported: "Schema", local: "Schema", typeOnly: true });
  }

  structModule({ name }: Named): string {
    return this.generated(name, "*", `${uncapitalize(stem(name))}Struct`);
  }

  /** The same for code that calls its `write` or its `read`. */
  structCodec(struct: Named): string {
    this.project.travelling.add(struct.name);
    return this.structModule(struct);
  }

  constant(wish: string, type: string, value: string): string {
    return this.define(`${type} = ${value}`, wish, (name) => `const ${name}: ${type} = ${value};`);
  }

  /** Declares a name and what it needs, once for each `key`. `write` gets the name and returns the declarations. */
  block(key: string, wish: string, write: (name: string) => string): string {
    return this.define(key, wish, (name) => `\n${markUnused(write(name))}\n`);
  }

  /** The imports and constants that `body` uses. */
  preamble(body: string, folder?: "server"): Preamble {
    return this.preambleOf(this.reachedFrom(body), this.definitions, this.imports, folder);
  }

  /** The client's half, which is called `file`, exports the constants that both use. */
  preamblesOfHalves(file: string, clientBody: string, serverBody: string): [client: Preamble, server: Preamble] {
    const client = this.reachedFrom(clientBody);
    const own = new Map([...this.definitions].filter(([name]) => !client.has(name)));
    const server = this.reachedFrom(serverBody, own);
    const exported = [...this.definitions].map(([name, code]): [string, string] => [
      name,
      server.has(name) ? code.replace("const ", "export const ") : code,
    ]);
    const shared = [...this.sharedTypes, ...this.definitions.keys()]
      .filter((name) => !own.has(name))
      .map((local) => ({
        specifier: `./${file}.js`,
        exported: local,
        local,
        typeOnly: this.sharedTypes.includes(local),
      }));
    return [
      this.preambleOf(client, new Map(exported), this.imports),
      this.preambleOf(server, own, [...this.imports, ...shared], "server"),
    ];
  }

  private define(key: string, wish: string, write: (name: string) => string): string {
    if (!this.namesByKey.has(key)) {
      const name = this.reserve(wish);
      this.namesByKey.set(key, name);
      this.definitions.set(name, write(name));
    }
    return this.namesByKey.get(key)!;
  }

  /** The names that `body` uses, itself or through these definitions. */
  private reachedFrom(body: string, definitions: ReadonlyMap<string, string> = this.definitions): Set<string> {
    const used = namesUsedIn(body);
    for (const name of used)
      if (definitions.has(name)) for (const inner of namesUsedIn(definitions.get(name)!)) used.add(inner);
    return used;
  }

  private preambleOf(
    used: ReadonlySet<string>,
    definitions: ReadonlyMap<string, string>,
    imports: readonly Import[],
    folder?: "server",
  ): Preamble {
    const numbers = [...this.numbers.values()].filter(({ name }) => used.has(name));
    const statements = new Map<string, Import[]>();
    for (const one of imports.filter(({ local }) => used.has(local))) {
      const specifier =
        folder && one.specifier.startsWith(".") ? `../${one.specifier.replace(/^\.\//, "")}` : one.specifier;
      statements.set(specifier, [...(statements.get(specifier) ?? []), { ...one, specifier }]);
    }
    const constants = [
      ...numbers.map(({ name, value }) => `const ${name} = ${value};`),
      ...[...definitions].filter(([name]) => used.has(name)).map(([, code]) => code),
    ];
    return {
      imports: [...statements.values()].map(importStatement),
      constants: constants.join("\n").replaceAll("\n\n\n", "\n\n").trim(),
    };
  }

  private import(specifier: string, exported: string, wish: string, typeOnly: boolean): string {
    const known = this.imports.find((one) => one.specifier === specifier && one.exported === exported);
    if (known) return known.local;
    const local = this.reserve(wish);
    this.imports.push({ specifier, exported, local, typeOnly });
    return local;
  }
}

/** Under `verbatimModuleSyntax`, a list of nothing but types would still load the module. */
function importStatement(imports: readonly Import[]): string {
  const { specifier, exported, local } = imports[0]!;
  if (exported === "*") return `import * as ${local} from ${quote(specifier)};`;
  const spell = (one: Import): string =>
    one.exported === one.local ? one.local : `${memberName(one.exported)} as ${one.local}`;
  const [values, types] = [false, true].map((isType) =>
    imports
      .filter(({ typeOnly }) => typeOnly === isType)
      .map(spell)
      .sort(),
  ) as [string[], string[]];
  const names =
    values.length > 0
      ? `{ ${[...values, ...types.map((type) => `type ${type}`)].join(", ")} }`
      : `type { ${types.join(", ")} }`;
  return `import ${names} from ${quote(specifier)};`;
}
