import { ts } from "ts-morph";
import type { BaseModel, ClassRef, EntityModel, Recipients, StructModel } from "../model.js";
import { isConstructible } from "./class-types.js";
import type { Context } from "./context.js";
import { predictsLateDraws } from "./draws.js";
import { type Lineage, substitute } from "./lineage.js";
import type { Mark } from "./marks.js";
import { readMembers } from "./members.js";
import { readPosition } from "./position.js";
import { SchemaError, listOf } from "./problems.js";
import { oldNamesOf } from "./saved.js";
import { classOf, className, classSymbol, hasModifier, isAbstract, placeOf, plainName } from "./symbols.js";

/** The reference to a class that generated code instantiates. After a fault it is a stand-in, so that reading goes on. */
function concreteClass(node: ts.ClassLikeDeclaration, context: Context, isBare: boolean = false): ClassRef {
  const name = className(node);
  if (!isBare && !isConstructible(node, context)) {
    const cause = `Clients must be able to call \`new ${name}()\`, but its constructor needs arguments or is not public.`;
    context.problems.report(
      placeOf(node),
      cause,
      "Make it public and give its parameters defaults, or set the fields after creating it.",
    );
  }
  return (
    context.problems.attempt(() => context.refs.classRef(node)) ?? {
      name,
      module: "",
      exportName: "",
      typeParameterCount: 0,
    }
  );
}

function readInput({ root, bindings, classes }: Lineage, context: Context): StructModel | null {
  if (root?.name !== "HumanController") return null;
  const given = substitute(root.typeArguments[0]!, bindings);
  const type = given.flags & ts.TypeFlags.TypeParameter ? (given.getConstraint() ?? given) : given;
  if (type.flags & ts.TypeFlags.VoidLike) return null;
  const node = classOf(type);
  const struct = node && !isAbstract(node) && context.marks.of(node).own?.marker === "struct" && context.structOf(node);
  if (struct && struct.bare) concreteClass(node, context);
  if (struct) return struct;
  const cause = `The input of ${className(classes[0]!)} is ${context.checker.typeToString(type)}, which is not a concrete @struct class.`;
  throw new SchemaError(
    placeOf(classes[0]!),
    cause,
    "Give HumanController a @struct class as its first type argument, or void.",
  );
}

export function readEntity(lineage: Lineage, context: Context): EntityModel {
  const { problems } = context;
  const node = lineage.classes[0]!;
  const base = lineage.root!.name as EntityModel["base"];
  const members = readMembers({ context, kind: "entity", lineage, unbound: "settle" });
  const nearestWith = (option: string): Mark | undefined =>
    lineage.classes.map((part) => context.marks.of(part).own).find((mark) => mark?.options?.[option] !== undefined);
  const placed = nearestWith("position");
  const isController = base === "HumanController" || base === "AiController";
  return {
    class: concreteClass(node, context),
    base,
    to: rolesFor(nearestWith("to")?.options?.to, isController),
    updateable: (nearestWith("updateable")?.options?.updateable as boolean | undefined) ?? null,
    ...(nearestWith("predict")?.options?.predict === "all" && { predict: "all" }),
    ...(predictsLateDraws(lineage, context) && { predictsLateDraws: true }),
    position: (placed && problems.attempt(() => readPosition(placed, className(node), members))) ?? null,
    input: problems.attempt(() => readInput(lineage, context)) ?? null,
    was: oldNamesOf(context.marks.of(node).own),
    ancestors: lineage.classes.slice(1).map(className),
    ...members,
  };
}

/** Checks an abstract entity class, and gives its model if generated code can name it. */
export function readBase(lineage: Lineage, context: Context): BaseModel | undefined {
  const node = lineage.classes[0]!;
  const { fields } = readMembers({ context, kind: "entity", lineage, unbound: "skip" });
  const canBeNamed = node.name && context.refs.routeTo(classSymbol(context.checker, node));
  return canBeNamed && { class: context.refs.classRef(node), fields };
}

export function readStruct(lineage: Lineage, context: Context, isSampled: boolean): StructModel {
  const { declared, fields, saved } = readMembers({ context, kind: "struct", lineage, unbound: "settle", isSampled });
  const node = lineage.classes[0]!;
  const bare = !isConstructible(node, context);
  if (bare)
    checkBare(
      lineage,
      declared.members.map(({ name }) => name),
      context,
    );
  const was = oldNamesOf(context.marks.of(node).own);
  return { class: concreteClass(node, context, bare), ...(bare && { bare }), declared, fields, saved, was };
}

/** A receiver cannot run a constructor that needs arguments, so its copy has nothing but the synced fields. */
function checkBare({ classes }: Lineage, synced: readonly string[], { problems }: Context): void {
  const lacking = classes
    .flatMap((node) => [...node.members])
    .flatMap((member) => {
      if (!member.name || hasModifier(member, ts.ModifierFlags.Static)) return [];
      const isLocal = ts.isPropertyDeclaration(member) && member.initializer && !synced.includes(plainName(member)!);
      return isLocal || ts.isPrivateIdentifier(member.name) ? [member.name] : [];
    });
  if (!lacking[0]) return;
  const names = lacking.map((name) => name.getText());
  const cause = `A receiver's ${className(classes[0]!)} would lack ${listOf(names, "and")}, because it cannot call the constructor.`;
  problems.report(lacking[0], cause, "Make the constructor public and give its parameters defaults.");
}

/** Reports a class marker that does not suit what the class extends, and returns whether it does. */
export function checkClassMarker({ classes, family, root }: Lineage, { marks, problems }: Context): boolean {
  const node = classes[0]!;
  const name = className(node);
  const marker = marks.of(node).own?.marker;
  const refuse = (cause: string, cure: string): false => {
    problems.report(placeOf(node), `${name} ${cause}`, cure);
    return false;
  };
  if (family === "syncable") {
    if (marker) return refuse(`is a syncable, which needs no @${marker}.`, "Remove the marker.");
    if (root!.name === "Syncable" || marks.of(node).members.length === 0) return true;
    return refuse(
      `adds markers to ${root!.name}.`,
      `Extend Syncable instead, and hold the ${root!.name} in a @sync field.`,
    );
  }
  if (marker === "struct" && family === "entity")
    return refuse("has @struct, but is an entity.", "Mark it with @entity().");
  if (marker === "entity" && family !== "entity") {
    const cure =
      'Extend Entity, Pawn, Singleton, HumanController or AiController from "netgen", or mark it with @struct().';
    return refuse("has @entity, but does not extend netgen's Entity.", cure);
  }
  return true;
}

/** A player in any role may be chosen. The server reads `"chosen"` from the marker, and it changes nothing on the wire. */
function rolesFor(to: unknown, isController: boolean): Recipients {
  return to === "chosen" ? "all" : ((to as Recipients | undefined) ?? (isController ? "owner" : "all"));
}
