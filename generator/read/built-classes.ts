import { ts } from "ts-morph";
import type { Problems } from "./problems.js";
import { DECLARATION_FILE } from "./package-sources.js";
import { SOURCE_CONDITION } from "./resolver.js";
import { className, placeOf, plainName } from "./symbols.js";

const MARKER_CALL = /\b(sync|rpc|request)\)?\(|\b(sync|rpc|request) as \w/;

const CURE =
  'Show codegen the source: build that package with "declarationMap": true and keep its source beside it, ' +
  `or put "${SOURCE_CONDITION}": "./src/index.ts" first in the entry of its package.json's "exports".`;

/** A declaration file has no decorators. Compiled ones call a marker, and have the member's name in quotes. */
function lostMarkerOf(node: ts.ClassLikeDeclaration): string | undefined {
  const { fileName, isDeclarationFile } = node.getSourceFile();
  const code = isDeclarationFile ? ts.sys.readFile(fileName.replace(DECLARATION_FILE, ".$1js")) : undefined;
  if (code === undefined || !MARKER_CALL.test(code)) return undefined;
  const quoted = new Set(code.match(/(?<=["'`])[\p{ID_Continue}$]+(?=["'`])/gu));
  return node.members.map(plainName).find((name) => name !== undefined && quoted.has(name));
}

/** Reports the classes whose markers would be missed, because only their build can be found. */
export function checkBuiltClasses(classes: Iterable<ts.ClassLikeDeclaration>, problems: Problems): void {
  for (const node of classes) {
    const member = lostMarkerOf(node);
    if (member === undefined) continue;
    const cause =
      `${className(node)}.${member} has a marker, but codegen finds only this declaration file, ` +
      "which does not say what the markers were.";
    problems.report(placeOf(node), cause, CURE);
  }
}
