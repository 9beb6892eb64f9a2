import { relative, sep } from "node:path";
import { isInside } from "./paths.js";

/** One reason why code cannot be generated. */
export interface Diagnostic {
  /** An absolute path, of a folder where no single file is at fault. */
  readonly file: string;
  /** Both count from 1. Null where the fault is with the file or folder as a whole. */
  readonly position: { readonly line: number; readonly column: number } | null;
  readonly cause: string;
  readonly cure: string;
}

export function fileDiagnostic(file: string, cause: string, cure: string): Diagnostic {
  return { file, position: null, cause, cure };
}

/** A path as messages show it: relative where it is inside `cwd`, and with forward slashes on every system. */
export function displayPath(path: string, cwd: string = process.cwd()): string {
  return (isInside(cwd, path) ? relative(cwd, path) || "." : path).replaceAll(sep, "/");
}

/** Prints each diagnostic as `file:line:column - error: cause`, with the cure below it and paths relative to `cwd`. */
export function formatDiagnostics(diagnostics: readonly Diagnostic[], cwd: string = process.cwd()): string {
  return formatAs("error", diagnostics, cwd);
}

export function formatAs(severity: "error" | "warning", diagnostics: readonly Diagnostic[], cwd?: string): string {
  return diagnostics
    .map(({ file, position, cause, cure }) => {
      const place = position ? `:${position.line}:${position.column}` : "";
      return `${displayPath(file, cwd)}${place} - ${severity}: ${cause}\n  ${cure}\n`;
    })
    .join("\n");
}
