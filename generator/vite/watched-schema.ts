import { resolve } from "node:path";
import { formatDiagnostics } from "../diagnostics.js";
import { type GenerateOptions, generate } from "../generate.js";
import { DEFAULT_OUT, DEFAULT_SCHEMA, isInside } from "../paths.js";
import { type Compilation, readCompilation } from "../read/compilation.js";
import { affectsSchema } from "../watch.js";

/** A schema, and what generating its code last gave. */
export class WatchedSchema {
  readonly schemaDir: string;
  readonly outDir: string;
  inputs: readonly string[] = [];
  /** Every diagnostic as text, or undefined while the schema is good. */
  errors: string | undefined;
  private readonly tsconfig: string | undefined;
  private compilation: Compilation | undefined;

  constructor(
    private readonly root: string,
    { schema = DEFAULT_SCHEMA, out = DEFAULT_OUT, tsconfig }: GenerateOptions,
  ) {
    this.schemaDir = resolve(root, schema);
    this.outDir = resolve(root, out);
    this.tsconfig = tsconfig && resolve(root, tsconfig);
  }

  /** Returns the files that it wrote. */
  generate(): readonly string[] {
    const { diagnostics, inputs, written } = generate({
      schema: this.schemaDir,
      out: this.outDir,
      tsconfig: this.tsconfig,
    });
    this.inputs = inputs;
    this.errors = diagnostics.length > 0 ? formatDiagnostics(diagnostics, this.root) : undefined;
    this.compilation = undefined;
    return written;
  }

  isAffectedBy(path: string): boolean {
    return affectsSchema(resolve(path), this);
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
