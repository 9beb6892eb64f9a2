/** Keeps generated code free of unused names, so that templates can declare all that a body might need. */
import { ts } from "ts-morph";

function parse(code: string): ts.SourceFile {
  return ts.createSourceFile("generated.ts", code, ts.ScriptTarget.Latest);
}

/** A node's own `name` is a member, a key or a declaration, and so no use, except in `{ name }`. */
function addUses(node: ts.Node, used: Set<string>): Set<string> {
  if (ts.isIdentifier(node)) return used.add(node.text);
  const own = ts.isShorthandPropertyAssignment(node) ? undefined : (node as ts.NamedDeclaration).name;
  node.forEachChild((child) => void (child === own || addUses(child, used)));
  return used;
}

export function namesUsedIn(code: string): Set<string> {
  return addUses(parse(code), new Set());
}

function declaresWords(statement: ts.Statement, file: ts.SourceFile): boolean {
  return ts.isVariableStatement(statement) && statement.declarationList.declarations[0]!.name.getText(file) === "words";
}

/** In each top-level function, drops an unused `words` and marks unused parameters with an underscore. */
export function markUnused(code: string): string {
  const file = parse(code);
  let result = "";
  let copied = 0;
  const replace = (start: number, end: number, text: string): void => {
    result += code.slice(copied, start) + text;
    copied = end;
  };
  for (const { parameters, body } of file.statements.filter(ts.isFunctionDeclaration)) {
    const words = body!.statements.find((statement) => declaresWords(statement, file));
    const rest = body!.statements.filter((statement) => statement !== words);
    const used = rest.reduce((names, statement) => addUses(statement, names), new Set<string>());
    if (words && used.has("words")) addUses(words, used);
    for (const { name } of parameters) {
      if (!used.has(name.getText(file))) replace(name.getStart(file), name.getStart(file), "_");
    }
    if (rest.length === 0) replace(body!.getStart(file), body!.end, "{}");
    else if (words && !used.has("words")) replace(words.pos, words.end, "");
  }
  return result + code.slice(copied);
}
