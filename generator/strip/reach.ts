import { ts } from "ts-morph";
import type { Diagnostic } from "../diagnostics.js";
import { nameOf } from "../read/syntax.js";
import { type Changed, type Effects, acts } from "./effects.js";
import { isMember, subjectOf } from "./members.js";
import { type Link, type Module, Part } from "./parts.js";
import { diagnosticOf } from "./sources.js";

function closureOf<T>(starts: Iterable<T>, next: (item: T) => Iterable<T>): Set<T> {
  const found = new Set(starts);
  for (const item of found) for (const each of next(item)) found.add(each);
  return found;
}

const usedBy = ({ uses, mayUse }: Part): Part[] => [...uses, ...mayUse];
const isStar = ({ node }: Part): boolean => ts.isExportDeclaration(node);

function describe({ node }: Part): string {
  if (isMember(node)) return subjectOf(node);
  return nameOf(node) ?? "This code";
}

/**
 * Decides what a page has. A part goes only if server code uses it and the page does not, or if nothing on the page
 * uses it and it needs such a part. All else stays as it was written.
 */
export class Reach {
  readonly kept: Set<Part> = new Set();
  /** The modules that a page loads, each with the import that first led to it. */
  readonly loaded: Map<Module, Link | undefined> = new Map();
  /** The imports that a page has. */
  readonly links: Set<Link> = new Set();
  readonly warnings: Diagnostic[] = [];
  private readonly usedByServer: Set<Part>;
  /** The statements that fill a table or set up an object, and so come and go with it. */
  private readonly fillers: Set<Part> = new Set();

  constructor(
    private readonly modules: ReadonlyMap<string, Module>,
    private readonly effects: Effects,
    serverModules: readonly Module[],
  ) {
    const parts = [...modules.values()].flatMap((module) => module.parts);
    for (const part of parts) this.attachToTables(part);
    const seeds = [
      ...[...modules.values()].map(({ serverCode }) => serverCode),
      ...parts.filter((part) => part.member?.isSaved || (part.startsServer && !acts(part))),
      ...serverModules.flatMap((module) => module.parts),
    ];
    this.usedByServer = closureOf(seeds, usedBy);
  }

  addEntry(module: Module, exports: readonly Part[]): void {
    this.load(module, undefined);
    for (const part of exports) this.keep(part);
  }

  /** Call this after the last entry. */
  settle(): void {
    let size: number;
    do {
      size = this.kept.size;
      for (const module of this.loaded.keys()) {
        for (const part of module.parts) if (!this.kept.has(part) && this.stays(part)) this.keep(part);
      }
      // Whether something is changed that the page has can be told only when all that it uses is known.
      if (this.kept.size === size) this.keepEffects();
    } while (this.kept.size > size);
  }

  /** Takes in all code, for a page that runs a server. */
  keepAll(): void {
    for (const module of this.loaded.keys()) [module.serverCode, ...module.parts].forEach((part) => this.keep(part));
  }

  moduleAt({ target }: Link): Module | undefined {
    return target.kind === "script" ? this.modules.get(target.path) : undefined;
  }

  private attachToTables(part: Part): void {
    const isDeclaration = ts.isDeclarationStatement(part.node) || ts.isVariableDeclaration(part.node);
    if (part.member || isDeclaration || ts.isExportSpecifier(part.node)) return;
    const isTable = (changed: Changed): changed is Part => changed instanceof Part && changed.module === part.module;
    const changed = [...this.effects.of(part)].filter((each) => each !== "console");
    if (changed.length === 0 || !changed.every(isTable)) return;
    this.fillers.add(part);
    for (const table of changed) table.uses.add(part);
  }

  private load(module: Module, by: Link | undefined): void {
    if (this.loaded.has(module)) return;
    this.loaded.set(module, by);
    this.keep(module.start);
  }

  private follow(link: Link): void {
    this.links.add(link);
    const module = this.moduleAt(link);
    if (module) this.load(module, link);
  }

  /** In rings, so that the chain of imports to a module is a short one, and the stack stays low. */
  private keep(first: Part): void {
    const pending = new Set([first]);
    for (const part of pending) {
      if (this.kept.has(part)) continue;
      this.kept.add(part);
      part.links.forEach((link) => this.follow(link));
      for (const used of usedBy(part)) pending.add(used);
    }
  }

  /** Whether a part stays although nothing on the page uses it. */
  private stays(part: Part): boolean {
    if (isStar(part)) return this.keepsStar(part);
    if (this.usedByServer.has(part)) return false;
    if (part.member) return this.kept.has(part.member.holder);
    if (acts(part) && this.effects.of(part).size > 0) return true;
    const needs = closureOf([part], (each) => usedBy(each).filter((used) => !this.kept.has(used)));
    // A statement that changes nothing can still throw. A server that loads its module makes the same check.
    const isCheck = acts(part) && !ts.isVariableDeclaration(part.node);
    return ![...needs].some((each) => this.usedByServer.has(each) && (!isCheck || each.module === part.module));
  }

  /** An `export *` goes if it passes on server code, and nothing that the page uses. */
  private keepsStar(star: Part): boolean {
    const behind = ({ links }: Part): Module[] => [...links].flatMap((link) => this.moduleAt(link) ?? []);
    const modules = closureOf(behind(star), ({ parts }) => parts.filter(isStar).flatMap(behind));
    const parts = [...modules].flatMap((module) => module.parts);
    return parts.some((part) => this.kept.has(part)) || !parts.some((part) => this.usedByServer.has(part));
  }

  private keepEffects(): void {
    for (const module of [...this.loaded.keys()]) {
      for (const part of module.parts) {
        const isAbsent = this.kept.has(part) || (part.member && !this.kept.has(part.member.holder));
        if (!isAbsent && !this.fillers.has(part) && this.changesPage(part, true)) this.keep(part);
      }
      for (const link of module.imports.values()) {
        if (!this.links.has(link) && this.isWanted(link) && this.loadsEffect(link)) this.follow(link);
      }
    }
  }

  /** Whether any code uses an import, which is otherwise one of types. */
  private isWanted(link: Link): boolean {
    const { start, serverCode, parts } = link.from;
    return [start, serverCode, ...parts].some(({ links }) => links.has(link));
  }

  private loadsEffect(link: Link): boolean {
    const absent = (each: Link): Module[] => {
      const module = this.moduleAt(each);
      return module && !this.loaded.has(module) && this.isWanted(each) ? [module] : [];
    };
    const modules = closureOf(absent(link), ({ imports }) => [...imports.values()].flatMap(absent));
    return [...modules].some(({ parts }) => parts.some((part) => !part.member && this.changesPage(part, false)));
  }

  private changesPage(part: Part, isInPageModule: boolean): boolean {
    const changed = [...this.effects.of(part)].find((each) =>
      each instanceof Part ? this.kept.has(each) : isInPageModule && (each === "page" || each === "this"),
    );
    if (changed === undefined) return false;
    const what =
      changed instanceof Part
        ? `${describe(changed)}, which the page uses`
        : changed === "page"
          ? "the page"
          : "its object";
    const cause = `${describe(part)} stays in the page although only the server needs it, because it may change ${what}.`;
    const warning = diagnosticOf(part.node, cause, "If it is a secret, build it in server code, or from a copy.");
    if (!this.warnings.some((each) => each.file === warning.file && each.cause === cause)) this.warnings.push(warning);
    return true;
  }
}
