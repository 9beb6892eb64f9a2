import type { ts } from "ts-morph";
import type { Library } from "./library.js";
import { classOf, isReference } from "./symbols.js";

/** What type parameters stand for. A value may itself be, or hold, a parameter of a more derived class. */
export type Bindings = ReadonlyMap<ts.Type, ts.Type>;

/** A class and all that it extends. */
export interface Lineage {
  readonly type: ts.Type;
  /** The game's classes, most derived first. */
  readonly classes: readonly ts.ClassLikeDeclaration[];
  /** The nearest of netgen's classes. */
  readonly root:
    { readonly name: string; readonly type: ts.Type; readonly typeArguments: readonly ts.Type[] } | undefined;
  readonly family: "entity" | "syncable" | "other";
  readonly bindings: Bindings;
}

const FAMILIES: Readonly<Record<string, Lineage["family"]>> = {
  Entity: "entity",
  Pawn: "entity",
  HumanController: "entity",
  AiController: "entity",
  Singleton: "entity",
  Syncable: "syncable",
  SyncList: "syncable",
  SyncSet: "syncable",
  SyncMap: "syncable",
  SyncTimer: "syncable",
};

export function lineageOf(type: ts.Type, checker: ts.TypeChecker, library: Library): Lineage {
  const classes = new Set<ts.ClassLikeDeclaration>();
  const bindings = new Map<ts.Type, ts.Type>();
  let root: Lineage["root"];

  const visit = (current: ts.Type): void => {
    // A mixin's type is an intersection of its own class and the class that it was applied to.
    if (current.isIntersection()) return current.types.forEach(visit);
    const node = classOf(current);
    if (!node || !isReference(current)) return;
    const parameters = current.target.typeParameters ?? [];
    const typeArguments = checker.getTypeArguments(current).slice(0, parameters.length);
    parameters.forEach((parameter, index) => {
      if (typeArguments[index] !== parameter) bindings.set(parameter, typeArguments[index]!);
    });
    const name = library.nameOf(current.symbol);
    if (name !== undefined) {
      // A mixin's constraint is met before the class that it was applied to, which is the more exact of the two.
      if (!root || name !== "Entity") root = { name, type: current, typeArguments };
      return;
    }
    // A class that is met again, as a mixin's constraint is, belongs at its later place.
    classes.delete(node);
    classes.add(node);
    checker.getBaseTypes(current.target).forEach(visit);
  };
  visit(type);
  return { type, classes: [...classes], root, family: FAMILIES[root?.name ?? ""] ?? "other", bindings };
}

export function substitute(type: ts.Type, bindings: Bindings): ts.Type {
  const bound = bindings.get(type);
  return bound ? substitute(bound, bindings) : type;
}
