/** Generated code is a product that people read and diff. These rules hold for every schema that the project has. */
import ts from "typescript";
import { describe, expect, test } from "vitest";
import { GENERATED_FOLDERS, filesIn } from "./generated-files.js";

const LINE_WIDTH = 160;
/** Its name says what its number is. */
const COUNTS_BITS = /\.(write|read)Bits$/;

function isNumber(node: ts.Node): boolean {
  return ts.isPrefixUnaryExpression(node)
    ? isNumber(node.operand)
    : ts.isNumericLiteral(node) || ts.isBigIntLiteral(node);
}

function isEmpty(node: ts.Node): boolean {
  if (ts.isArrayLiteralExpression(node)) return node.elements.length === 0;
  if (ts.isObjectLiteralExpression(node)) return node.properties.length === 0;
  return node.kind === ts.SyntaxKind.NullKeyword || (ts.isIdentifier(node) && node.text === "undefined");
}

/** A function's object literals, the constants called `...Default`, and what is under `initial` are the game's values. */
function isGameValue(node: ts.Node): boolean {
  return !!ts.findAncestor(node, (each) => {
    const name = ts.isVariableDeclaration(each) || ts.isPropertyAssignment(each) ? each.name.getText() : "";
    return ts.isFunctionLike(each) || /^initial$|Default(\$\d+)?$/.test(name);
  });
}

function faultsOf(node: ts.Node): string[] {
  if (ts.isPropertyAssignment(node) && isEmpty(node.initializer) && !isGameValue(node)) return ["an empty member"];
  if (ts.isFunctionDeclaration(node) && node.body!.statements.length === 0) return ["an empty function"];
  if (ts.isNumericLiteral(node) && /^(2147483647|2147483648|429496729[456]|4194304)$/.test(node.getText())) {
    return ["a bound in decimal"];
  }
  if (!ts.isCallExpression(node)) return [];
  const numbers = node.arguments
    .slice(0, COUNTS_BITS.test(node.expression.getText()) ? -1 : undefined)
    .filter(isNumber);
  return numbers.some((number) => !number.getFullText().includes("*/")) ? ["a bare number"] : [];
}

function faultsIn(name: string, text: string): string[] {
  const found = text
    .split("\n")
    .flatMap((line, index) => (line.length > LINE_WIDTH ? `${name}:${index + 1} is too long` : []));
  const file = ts.createSourceFile(name, text, ts.ScriptTarget.Latest, true);
  const visit = (node: ts.Node): void => {
    found.push(...faultsOf(node).map((fault) => `${name} has ${fault}: ${node.getText().slice(0, 80)}`));
    node.forEachChild(visit);
  };
  if (name.endsWith(".ts")) visit(file);
  return found;
}

describe("generated code has no long line, no empty member and no bare number", () => {
  test.each(GENERATED_FOLDERS)("in %s", (folder) => {
    expect(filesIn(folder).flatMap(({ name, text }) => faultsIn(name, text))).toEqual([]);
  });

  test.each([
    ["is too long", `// ${"long ".repeat(40)}`],
    ["an empty member", "const code = { rpcs: [] };"],
    ["an empty member", "const code = { view: null };"],
    ["an empty function", "function write() {}"],
    ["a bare number", "fitWord(guard, /* min */ 1, -20);"],
    ["a bound in decimal", "words[at] = 2147483647;"],
  ])("and the check finds what %s", (fault, code) => {
    expect(faultsIn("a.ts", code)).toEqual([expect.stringContaining(fault)]);
  });
});
