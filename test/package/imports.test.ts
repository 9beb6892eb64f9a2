import { readFileSync, readdirSync } from "node:fs";
import { isBuiltin } from "node:module";
import { join, posix } from "node:path";
import ts from "typescript";
import { expect, test } from "vitest";
import { REPOSITORY } from "./projects.js";

interface Import {
  readonly from: string;
  /** A file, or a package. */
  readonly to: string;
  readonly kind: "value" | "type" | "dynamic";
}

function importsOf(from: string): Import[] {
  const found: Import[] = [];
  const add = (specifier: ts.Node | undefined, kind: Import["kind"]): void => {
    if (!specifier || !ts.isStringLiteral(specifier)) return;
    const { text } = specifier;
    found.push({ from, to: text.startsWith(".") ? posix.join(from, "..", text).replace(/\.js$/, ".ts") : text, kind });
  };
  const visit = (node: ts.Node): void => {
    if (ts.isImportDeclaration(node)) add(node.moduleSpecifier, node.importClause?.isTypeOnly ? "type" : "value");
    if (ts.isExportDeclaration(node)) add(node.moduleSpecifier, node.isTypeOnly ? "type" : "value");
    if (ts.isCallExpression(node) && node.expression.kind === ts.SyntaxKind.ImportKeyword)
      add(node.arguments[0], "dynamic");
    ts.forEachChild(node, visit);
  };
  visit(ts.createSourceFile(from, readFileSync(join(REPOSITORY, from), "utf8"), ts.ScriptTarget.Latest));
  return found;
}

const files = ["runtime", "generator"]
  .flatMap((folder) => readdirSync(join(REPOSITORY, folder), { recursive: true }).map((name) => `${folder}/${name}`))
  .map((path) => path.replaceAll("\\", "/"))
  .filter((path) => path.endsWith(".ts") && !path.startsWith("generator/init/template"));
const imports = files.flatMap(importsOf);
const spell = ({ from, to }: Import): string => `${from} imports ${to}`;

test.each([
  ["runtime/store/", /^runtime\/store\//],
  ["runtime/wire/", /^runtime\/(store|wire)\//],
  ["runtime/world/", /^runtime\/(store|wire|world)\//],
  ["runtime/server/", /^runtime\/(store|wire|world|server)\//],
  ["runtime/client/", /^runtime\/(store|wire|world|client)\//],
  ["runtime/", /^runtime\//],
  ["generator/read/", /^generator\/(read\/|[^/]+$)/],
  ["runtime/description/", /^runtime\/(store|wire|world|description)\//],
  ["generator/describe/", /^(generator\/(describe\/|[^/]+$)|runtime\/(wire|world|description)\/)/],
  ["generator/emit/", /^(generator\/(emit\/|describe\/|[^/]+$)|runtime\/(store|wire|world|description)\/)/],
])("%s imports only from itself and the layers below it", (layer, allowed) => {
  const own = imports.filter(({ from, to }) => from.startsWith(layer) && files.includes(to));
  expect(own).not.toEqual([]);
  expect(own.filter(({ to }) => !allowed.test(to)).map(spell)).toEqual([]);
});

test.each([
  ["ts-morph", "generator/emit,generator/read,generator/strip"],
  ["handlebars", "generator/emit"],
  ["yargs", "generator/cli"],
  ["vite", "generator/vite"],
  ["unplugin", "generator/bundlers"],
])("%s is known only to %s", (name, folder) => {
  const users = imports.filter(({ to }) => to.split("/")[0] === name).map(({ from }) => posix.dirname(from));
  expect([...new Set(users)].sort().join()).toBe(folder);
});

/** Each group of nodes that all reach each other, as a sorted list. */
function cyclesIn(edges: readonly (readonly [from: string, to: string])[]): string[][] {
  const next = new Map<string, string[]>();
  for (const [from, to] of edges) if (from !== to) next.set(from, [...(next.get(from) ?? []), to]);
  const reach = new Map([...next].map(([node, targets]) => [node, new Set(targets)]));
  for (const reached of reach.values()) for (const node of reached) next.get(node)?.forEach((to) => reached.add(to));
  const groups = [...reach].map(([node, reached]) => [...reached].filter((to) => reach.get(to)?.has(node)).sort());
  return [...new Map(groups.filter((group) => group.length > 0).map((group) => [group.join(), group])).values()];
}

test("the search for cycles finds each one", () => {
  const edges = ["ab", "bc", "ca", "cd", "de", "ed", "ef"].map(([from, to]) => [from!, to!] as const);
  expect(cyclesIn(edges).map((group) => group.join(""))).toEqual(["abc", "de"]);
});

test("no value imports form a cycle", () => {
  expect(cyclesIn(imports.filter(({ kind }) => kind === "value").map(({ from, to }) => [from, to]))).toEqual([]);
});

test("with type imports counted, only the public classes that name each other form a cycle", () => {
  const edges = imports.filter(({ from }) => from.startsWith("runtime/")).map(({ from, to }) => [from, to] as const);
  expect(cyclesIn(edges)).toEqual([
    ["authority.ts", "controllers.ts", "entity.ts", "world.ts"].map((name) => `runtime/world/${name}`),
  ]);
});

test.each(["runtime/wire/", "runtime/world/", "runtime/server/", "runtime/client/"])(
  "the subfolders of %s import each other one way",
  (parent) => {
    const folderOf = (path: string) =>
      path.startsWith(parent) ? /^[^/]+\//.exec(path.slice(parent.length))?.[0] : undefined;
    const edges = imports.flatMap(({ from, to }) =>
      folderOf(from) && folderOf(to) ? [[folderOf(from)!, folderOf(to)!] as const] : [],
    );
    expect(cyclesIn(edges)).toEqual([]);
  },
);

test.each(["runtime/index.ts", "runtime/codegen.ts", "runtime/codegen-server.ts"])(
  "nothing from Node is reachable from %s",
  (entry) => {
    const reached = new Set([entry]);
    for (const file of reached) for (const { from, to } of imports) if (from === file) reached.add(to);
    // ws is loaded on demand, and only where there is no global WebSocket.
    const needsNode = ({ to, kind }: Import): boolean => isBuiltin(to) || (to === "ws" && kind !== "dynamic");
    expect(reached.size).toBeGreaterThan(10);
    expect(imports.filter((each) => reached.has(each.from) && needsNode(each)).map(spell)).toEqual([]);
  },
);
