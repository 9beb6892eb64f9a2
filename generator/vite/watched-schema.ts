import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { type Diagnostic, formatDiagnostics } from "../diagnostics.js";
import type { GenerateOptions } from "../generate.js";
import { DEFAULT_OUT, DEFAULT_SCHEMA, isInside } from "../paths.js";
import { type Compilation, readCompilation } from "../read/compilation.js";
import { affectsSchema, generateOrReport, readOutput } from "../watch.js";

/** The generator's cures name the flags of its command. The plugin has an option for each. */
function forPlugin(diagnostic: Diagnostic): Diagnostic {
  return { ...diagnostic, cure: diagnostic.cure.replace(/--(schema|out|tsconfig)\b/g, "the plugin's `$1` option") };
}

/** A schema, and what generating its code last gave. */
export class WatchedSchema {
  readonly schemaDir: string;
  readonly outDir: string;
  inputs: readonly string[] = [];
  /** Every diagnostic as text, or undefined while the schema is good. */
  errors: string | undefined;
  private readonly tsconfig: string | undefined;
  private compilation: Compilation | undefined;
  private output: string | undefined;
  private missingInputs: readonly string[] = [];
  private hasChanged: boolean = false;

  constructor(
    private readonly root: string,
    { schema = DEFAULT_SCHEMA, out = DEFAULT_OUT, tsconfig }: GenerateOptions,
  ) {
    this.schemaDir = resolve(root, schema);
    this.outDir = resolve(root, out);
    this.tsconfig = tsconfig && resolve(root, tsconfig);
  }

  /** Whether the schema or its output has changed since the last run. */
  get isStale(): boolean {
    return this.hasChanged || this.hasFoundMissingInput || readOutput(this.outDir) !== this.output;
  }

  /** Whether something that a failed run looked for, and did not find, exists now. */
  get hasFoundMissingInput(): boolean {
    return this.missingInputs.some((path) => existsSync(path));
  }

  get existingInputs(): string[] {
    return this.inputs.filter((path) => existsSync(path));
  }

  /** Returns the files that it wrote or removed. */
  generate(): readonly string[] {
    const options = { schema: this.schemaDir, out: this.outDir, tsconfig: this.tsconfig };
    const { diagnostics, inputs, written, removed } = generateOrReport(options, this.inputs);
    this.inputs = inputs;
    this.errors = diagnostics.length > 0 ? formatDiagnostics(diagnostics.map(forPlugin), this.root) : undefined;
    this.missingInputs = this.errors ? inputs.filter((path) => !existsSync(path)) : [];
    this.compilation = undefined;
    this.output = readOutput(this.outDir);
    this.hasChanged = false;
    return [...written, ...removed];
  }

  /** Takes note of a change, and returns whether it calls for a new run. */
  notice(path: string): boolean {
    const isInput = affectsSchema(resolve(path), this);
    this.hasChanged ||= isInput;
    return isInput || (isInside(this.outDir, path) && this.isStale);
  }

  holds(path: string): boolean {
    return isInside(this.schemaDir, path) || isInside(this.outDir, path);
  }

  /** Files that have nothing to do with netgen are left to Vite, since their decorators may need another compiler. */
  lowerMarkers(source: string, path: string): { code: string; map: string } | null {
    if (!/\.([cm]?ts|tsx)$/.test(path) || !source.includes("@")) return null;
    if (!this.inputs.includes(resolve(path)) && !/from\s*["']netgen["']/.test(source)) return null;
    this.compilation ??= readCompilation(this.schemaDir, this.tsconfig);
    return this.compilation.lowerDecorators(source, path);
  }
}
