/** Changes to a file's text. They keep each line where it is, so the result can stand in for the file in a source map. */
import { ts } from "ts-morph";

export interface Edit {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

/** An edit, and the code that it takes away. */
export interface Cut {
  readonly edits: readonly Edit[];
  readonly nodes: readonly ts.Node[];
}

const linesIn = (text: string): number => text.split("\n").length;

/** An edit inside another is moot. */
export function applyEdits(source: string, edits: readonly Edit[]): string {
  let result = "";
  let at = 0;
  for (const { start, end, text } of edits.toSorted((a, b) => a.start - b.start || b.end - a.end)) {
    if (end <= at) continue;
    const lostLines = linesIn(source.slice(Math.max(start, at), end)) - linesIn(text);
    result += source.slice(at, Math.max(start, at)) + text + "\n".repeat(Math.max(lostLines, 0));
    at = end;
  }
  return result + source.slice(at);
}

/** Where a node ends, with the comments on its last line. */
export function endWithComments(node: ts.Node): number {
  return ts.getTrailingCommentRanges(node.getSourceFile().text, node.end)?.at(-1)?.end ?? node.end;
}

/** Removes a statement or a member, with its comments. A semicolon keeps its neighbours from joining. */
export function removal(node: ts.Node, text: string = ""): Edit {
  const source = node.getSourceFile().text;
  // What stands above a file's first import is about the file, as a licence or a pragma is.
  const start = node.pos === 0 && ts.isImportDeclaration(node) ? node.getStart() : node.pos;
  const separator = node.pos === 0 || source[node.pos - 1] === ";" ? "" : ";";
  return { start, end: endWithComments(node), text: separator + text };
}

/** Removes some items of a list with commas, of which at least one stays. */
export function listRemovals(items: readonly ts.Node[], stays: (item: ts.Node) => boolean): Edit[] {
  const last = items.findLastIndex(stays);
  return items.flatMap((item, index) => {
    if (stays(item)) return [];
    const [start, end] = index < last ? [item.pos, items[index + 1]!.pos] : [items[index - 1]!.end, item.end];
    return { start, end, text: "" };
  });
}
