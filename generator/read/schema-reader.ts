import { resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { ts } from "ts-morph";
import type { BaseModel, ClassRef, EntityModel, ExportRef, SchemaModel, StructModel, SyncableType } from "../model.js";
import { checkBuiltClasses } from "./built-classes.js";
import { checkClassMarker, readBase, readEntity, readStruct } from "./classes.js";
import { Constants } from "./constants.js";
import type { Context, Unbound } from "./context.js";
import { ExportRefs } from "./export-refs.js";
import { Library } from "./library.js";
import { type Lineage, lineageOf } from "./lineage.js";
import { Marks } from "./marks.js";
import { readMembers } from "./members.js";
import { refuseOnce } from "./once.js";
import { type Problems, compareText } from "./problems.js";
import { type SchemaProgram, checkSyntax } from "./program.js";
import { checkOldNames } from "./saved.js";
import { type GameCode, type Side, SideValues } from "./side-values.js";
import { className, exportsOf, instanceType, isAbstract, placeOf } from "./symbols.js";

/** A generic syncable may hold another of its own class, but one that nests this deep does so without end. */
const MAX_SYNCABLE_DEPTH = 16;

function sortedByName<T extends { readonly class: ClassRef }>(models: Iterable<T>): T[] {
  return [...models].sort((a, b) => compareText(a.class.name, b.class.name));
}

/** Finds the classes of a schema, starting from its files and following what they use, and reads each once. */
export class SchemaReader implements Context {
  readonly checker: ts.TypeChecker;
  readonly library: Library;
  readonly constants: Constants;
  readonly refs: ExportRefs;
  readonly marks: Marks;
  readonly values: Readonly<Record<Side, SideValues>>;
  readonly groups = new Set<string>();
  /** Whether recording format 1 had some type of the schema as another kind. */
  hasDeparted: boolean = false;

  /** Grows while it is being iterated, as members name further classes. */
  private readonly included = new Set<ts.ClassLikeDeclaration>();
  private readonly extendedByMarked = new Set<ts.ClassLikeDeclaration>();
  private readonly lineages = new Map<ts.Type, Lineage>();
  private readonly entities = new Map<ts.ClassLikeDeclaration, EntityModel>();
  private readonly bases = new Map<ts.ClassLikeDeclaration, BaseModel>();
  /** Holds undefined for a struct that is being read. */
  private readonly structs = new Map<ts.ClassLikeDeclaration, StructModel | undefined>();
  /** The same structs as sampled fields hold them. Only rows use these, so they get no files. */
  private readonly sampledStructs = new Map<ts.ClassLikeDeclaration, StructModel | undefined>();
  private readonly openSyncables = new Set<ts.Type>();
  /** The concrete, decorated classes of the project that extend another. */
  private derived: ts.ClassLikeDeclaration[] | undefined;

  constructor(
    private readonly source: SchemaProgram,
    readonly problems: Problems,
    private readonly rules: "present" | "format 1" = "present",
  ) {
    this.checker = source.program.getTypeChecker();
    this.library = new Library(this.checker, source.libraryFile);
    this.constants = new Constants(source.program);
    this.refs = new ExportRefs(source.program, this.library);
    this.marks = new Marks(this.checker, this.library, this.constants, problems);
    const code: GameCode = {
      checker: this.checker,
      files: source.program.getSourceFiles().filter(({ isDeclarationFile }) => !isDeclarationFile),
      netgenName: (symbol) => this.library.qualifiedNameOf(symbol),
    };
    this.values = { server: new SideValues("server", code), client: new SideValues("client", code) };
  }

  /** The model is sound only if no problem has been reported. */
  read(): SchemaModel {
    for (const file of this.source.schemaFiles) this.includeClassesOf(file);
    for (const node of this.included) this.readClass(node);
    this.checkUnmarkedClasses();
    this.checkNames();
    this.checkOnceFields();
    checkBuiltClasses(this.included, this.problems);
    const marked = [...this.entities.keys()].map((node) => ({
      ...this.marks.of(node).own!,
      name: className(node),
      subject: className(node),
    }));
    checkOldNames(marked, this.problems);
    checkSyntax(this.source.program, new Set([...this.included].map((node) => node.getSourceFile())), this.problems);
    return {
      entities: sortedByName(this.entities.values()),
      structs: sortedByName([...this.structs.values()].filter((struct) => struct !== undefined)),
      bases: sortedByName(this.bases.values()),
      groups: [...this.groups].sort(),
      playerData: this.readPlayerData(),
    };
  }

  lineageOf(type: ts.Type): Lineage {
    if (!this.lineages.has(type)) this.lineages.set(type, lineageOf(type, this.checker, this.library));
    return this.lineages.get(type)!;
  }

  include(node: ts.ClassLikeDeclaration): void {
    for (const part of this.lineageOfClass(node).classes) this.included.add(part);
  }

  structOf(node: ts.ClassLikeDeclaration, isSampled: boolean = false): StructModel | undefined {
    const structs = isSampled ? this.sampledStructs : this.structs;
    if (!structs.has(node)) {
      this.include(node);
      structs.set(node, undefined);
      const struct = readStruct(this.lineageOfClass(node), this, isSampled);
      const usual = isSampled ? this.structOf(node) : struct;
      structs.set(node, isDeepStrictEqual(struct, usual) ? usual : { ...struct, isSampled: true });
    }
    return structs.get(node);
  }

  subclassesOf(node: ts.ClassLikeDeclaration): readonly ts.ClassLikeDeclaration[] {
    this.derived ??= this.source.program
      .getSourceFiles()
      .flatMap((file) => (file.isDeclarationFile ? [] : file.statements.filter(ts.isClassDeclaration)))
      .filter((each) => each.heritageClauses && ts.getDecorators(each) && !isAbstract(each))
      .sort((a, b) => compareText(className(a), className(b)));
    const subclasses = this.derived.filter(
      (each) =>
        each !== node &&
        this.lineageOfClass(each).classes.includes(node) &&
        this.marks.of(each).own?.marker === "struct",
    );
    return subclasses.length > 0 && this.departsFromFormatOne() ? subclasses : [];
  }

  departsFromFormatOne(): boolean {
    return (this.hasDeparted = this.rules === "present");
  }

  syncableOf(lineage: Lineage, unbound: Unbound, isSampled: boolean = false): SyncableType | undefined {
    if (this.openSyncables.has(lineage.type) || this.openSyncables.size >= MAX_SYNCABLE_DEPTH) return undefined;
    this.openSyncables.add(lineage.type);
    const holder = { context: this, kind: "syncable", lineage, unbound, isSampled } as const;
    const { declared, fields, saved, rpcs } = readMembers(holder);
    this.openSyncables.delete(lineage.type);
    return { kind: "syncable", name: className(lineage.classes[0]!), declared, fields, saved, rpcs };
  }

  private lineageOfClass(node: ts.ClassLikeDeclaration): Lineage {
    return this.lineageOf(instanceType(this.checker, node));
  }

  private includeClassesOf(file: ts.SourceFile): void {
    const visit = (node: ts.Node): void => {
      if (ts.isClassLike(node)) this.include(node);
      ts.forEachChild(node, visit);
    };
    visit(file);
    for (const { valueDeclaration } of exportsOf(this.checker, file).values()) {
      if (valueDeclaration && ts.isClassLike(valueDeclaration)) this.include(valueDeclaration);
    }
  }

  private readClass(node: ts.ClassLikeDeclaration): void {
    const lineage = this.lineageOfClass(node);
    const marker = this.marks.of(node).own?.marker;
    if (marker) for (const part of lineage.classes) this.extendedByMarked.add(part);
    if (!checkClassMarker(lineage, this)) return;

    if (lineage.root?.name === "Syncable") {
      this.syncableOf(lineage, "skip");
    } else if (!isAbstract(node)) {
      if (marker === "entity") this.entities.set(node, readEntity(lineage, this));
      if (marker === "struct") this.structOf(node);
    } else if (lineage.family === "entity") {
      const base = readBase(lineage, this);
      if (base) this.bases.set(node, base);
    } else if (marker === "struct") {
      readMembers({ context: this, kind: "struct", lineage, unbound: "skip" });
    }
  }

  private checkUnmarkedClasses(): void {
    for (const node of this.included) {
      const { own, members } = this.marks.of(node);
      const { family } = this.lineageOfClass(node);
      if (own || members.length === 0 || family === "syncable") continue;
      if (isAbstract(node) && this.extendedByMarked.has(node)) continue;
      const marker = family === "entity" ? "@entity()" : "@struct()";
      const cause = `${className(node)} has marked members, but no marker of its own, so they would never be sent.`;
      const cure = isAbstract(node)
        ? `Mark it, or a class that extends it, with ${marker}.`
        : `Mark it with ${marker}.`;
      this.problems.report(placeOf(node), cause, cure);
    }
  }

  private checkOnceFields(): void {
    // A faulty controller or struct would make an input look like none.
    if (this.problems.any) return;
    const inputs = new Set([...this.entities.values()].map(({ input }) => input));
    const inputParts = [...this.structs].flatMap(([node, struct]) =>
      struct && inputs.has(struct) ? this.lineageOfClass(node).classes : [],
    );
    for (const node of this.included) {
      if (!inputParts.includes(node)) refuseOnce(this.marks.of(node).members, this.problems);
    }
  }

  private checkNames(): void {
    const byName = new Map<string, ts.ClassLikeDeclaration>();
    for (const node of this.included) {
      if (!node.name || !(this.entities.has(node) || this.structs.has(node) || this.bases.has(node))) continue;
      const first = byName.get(node.name.text);
      if (!first) byName.set(node.name.text, node);
      else {
        const cause = `The schema has another class called ${node.name.text}, in ${this.source.nameOf(first.getSourceFile())}.`;
        this.problems.report(
          node.name,
          cause,
          "Rename one: generated code and the handshake know a class by its name.",
        );
      }
    }
  }

  private readPlayerData(): ExportRef | null {
    const name = "PlayerData";
    const found = new Map<ts.Symbol, ts.SourceFile>();
    for (const file of this.source.schemaFiles) {
      const symbol = exportsOf(this.checker, file).get(name);
      if (symbol?.declarations && symbol.flags & ts.SymbolFlags.Type && !found.has(symbol)) found.set(symbol, file);
    }
    const [first, ...others] = found;
    if (!first) return null;
    for (const [symbol] of others) {
      const cause = `The schema exports another ${name}, from ${this.source.nameOf(first[1])}.`;
      this.problems.report(placeOf(symbol.declarations![0]!), cause, "Keep one. It is the type of `player.data`.");
    }
    return { name, ...(this.refs.routeTo(first[0]) ?? { module: resolve(first[1].fileName), exportName: name }) };
  }
}
