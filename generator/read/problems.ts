import { resolve } from "node:path";
import { ts } from "ts-morph";
import type { Diagnostic } from "../diagnostics.js";

/** Abandons the reading of one member or class. {@link Problems.attempt} turns it into a diagnostic. */
export class SchemaError extends Error {
  constructor(
    readonly node: ts.Node,
    cause: string,
    readonly cure: string,
  ) {
    super(cause);
  }
}

/** Abandons the reading of one member, for a reason that is reported elsewhere or is no fault. */
export class Skipped extends Error {}

export function diagnosticAt(file: ts.SourceFile, offset: number, cause: string, cure: string): Diagnostic {
  const { line, character } = file.getLineAndCharacterOfPosition(offset);
  return { file: resolve(file.fileName), position: { line: line + 1, column: character + 1 }, cause, cure };
}

export function compareText(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

/** `a`, `a or b`, `a, b or c`. */
export function listOf(words: readonly string[], conjunction: "and" | "or"): string {
  return words.length < 2 ? words.join("") : `${words.slice(0, -1).join(", ")} ${conjunction} ${words.at(-1)}`;
}

/** Collects diagnostics. An inherited member is read once for each subclass, but its fault is kept once. */
export class Problems {
  private readonly found = new Map<string, Diagnostic>();

  get any(): boolean {
    return this.found.size > 0;
  }

  add(diagnostic: Diagnostic): void {
    this.found.set(JSON.stringify(diagnostic), diagnostic);
  }

  report(node: ts.Node, cause: string, cure: string): void {
    // A subject such as "the reply of Shop.buy" may open the sentence or stand inside it.
    this.add(diagnosticAt(node.getSourceFile(), node.getStart(), cause.replace(/^the /, "The "), cure));
  }

  /** Takes over one of the compiler's diagnostics. `path` stands in where that has no file. */
  adopt({ file, start, messageText }: ts.Diagnostic, path: string, cure: string): void {
    const cause = ts.flattenDiagnosticMessageText(messageText, " ");
    this.add(file ? diagnosticAt(file, start ?? 0, cause, cure) : { file: path, position: null, cause, cure });
  }

  /** Runs `read`, and gives undefined if that is abandoned. */
  attempt<T>(read: () => T): T | undefined {
    try {
      return read();
    } catch (error) {
      if (error instanceof SchemaError) this.report(error.node, error.message, error.cure);
      else if (!(error instanceof Skipped)) throw error;
      return undefined;
    }
  }

  /** The results of those items whose reading is not abandoned. */
  attemptEach<Item, T>(items: Iterable<Item>, read: (item: Item) => T): T[] {
    return [...items].map((item) => this.attempt(() => read(item))).filter((result) => result !== undefined);
  }

  sorted(): Diagnostic[] {
    return [...this.found.values()].sort(
      (a, b) =>
        compareText(a.file, b.file) ||
        (a.position?.line ?? 0) - (b.position?.line ?? 0) ||
        (a.position?.column ?? 0) - (b.position?.column ?? 0),
    );
  }
}
