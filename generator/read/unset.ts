import { ts } from "ts-morph";
import { plainName, unwrap } from "./symbols.js";

/**
 * Whether a field may be `undefined` although its type says otherwise. An assignment in a constructor does not count,
 * since it may be skipped, or take an argument that was left out. `classes` has the most derived first.
 */
export function mayBeUnset(name: string, classes: readonly ts.ClassLikeDeclaration[]): boolean {
  const fields = classes
    // A package's declarations show no initializers.
    .filter((node) => !node.getSourceFile().isDeclarationFile)
    .flatMap(({ members }) => members.filter(ts.isPropertyDeclaration))
    .filter((field) => plainName(field) === name && !(ts.getCombinedModifierFlags(field) & ts.ModifierFlags.Static));
  const initializer = fields.find((field) => field.initializer)?.initializer;
  if (!initializer) return fields.length > 0;
  const value = unwrap(initializer);
  return ts.isIdentifier(value) && value.text === "undefined";
}
