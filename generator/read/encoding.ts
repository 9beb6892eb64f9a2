import { isUtf8 } from "node:buffer";
import { readFileSync } from "node:fs";
import { ts } from "ts-morph";
import type { Problems } from "./problems.js";

export const SAVE_AS_UTF8 = "Save it as UTF-8. Its bytes are in another encoding.";

/** What a decoder puts in the place of bytes that it cannot read. */
const REPLACEMENT = "\uFFFD";

function firstDamagedText(node: ts.Node): ts.Node | undefined {
  const isText = ts.isStringLiteral(node) || ts.isTemplateLiteralToken(node);
  if (isText) return node.getText().includes(REPLACEMENT) ? node : undefined;
  return ts.forEachChild(node, firstDamagedText);
}

/** The compiler accepts a wrong letter in a string, and two literals may then read as one. In a comment it is harmless. */
export function checkEncoding(program: ts.Program, problems: Problems): void {
  for (const file of program.getSourceFiles()) {
    if (file.isDeclarationFile || program.isSourceFileFromExternalLibrary(file)) continue;
    const text = file.text.includes(REPLACEMENT) ? firstDamagedText(file) : undefined;
    if (text && !isUtf8(readFileSync(file.fileName))) {
      problems.report(text, "This file has a string with a letter that cannot be read.", SAVE_AS_UTF8);
    }
  }
}
