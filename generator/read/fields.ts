import { ts } from "ts-morph";
import type { FieldModel, Recipients, SyncableType } from "../model.js";
import { isComposite } from "./class-types.js";
import type { Context } from "./context.js";
import { type Holder, optionsOf, propertyOf, readGroup, siteOf } from "./holder.js";
import { readInitial } from "./initial-values.js";
import type { MemberMark } from "./marks.js";
import { isNumeric } from "./number-types.js";
import { faultOfSum } from "./once.js";
import { SchemaError, Skipped } from "./problems.js";
import { type Site, alternativesOf, describeType } from "./site.js";
import { readSyncableType } from "./syncable-types.js";
import { className, hasModifier, isAbstract, placeOf, plainName } from "./symbols.js";
import { mayBeUnset } from "./unset.js";
import { checkOptionsFit, readValue } from "./value-types.js";

type FieldType = FieldModel["type"];

const NOT_IN_STRUCTS = ["to", "group", "rollback", "onChange"];

function isCollection({ kind }: FieldType): boolean {
  return kind === "list" || kind === "set" || kind === "map";
}

function isSyncable(type: FieldType): type is SyncableType {
  return type.kind === "syncable" || isCollection(type);
}

function canInterpolate(type: FieldType): boolean {
  if (type.kind === "struct") return type.struct.fields.some((field) => canInterpolate(field.type));
  if (type.kind === "syncable") return type.fields.some((field) => canInterpolate(field.type));
  if (type.kind === "foreign") return type.members.some((member) => canInterpolate(member.type));
  if (type.kind === "tuple") return type.items.some(canInterpolate);
  return type.kind === "quaternion" || isNumeric(type);
}

function canRewind(type: FieldType): boolean {
  return !isCollection(type) && !(type.kind === "nullable" && isComposite(type.inner));
}

/** The initializer that runs last, which is that of the most derived class that has one. */
function initializerOf(mark: MemberMark, { lineage }: Holder): ts.Expression | undefined {
  const declarations = lineage.classes
    .flatMap((node) => [...node.members])
    .filter((member) => plainName(member) === mark.name && !hasModifier(member, ts.ModifierFlags.Static));
  for (const member of declarations) {
    if (!ts.isPropertyDeclaration(member) || ts.isAutoAccessorPropertyDeclaration(member)) {
      const cause = `${className(member.parent as ts.ClassLikeDeclaration)}.${mark.name} replaces a synced field, but is not a plain field.`;
      throw new SchemaError(placeOf(member), cause, "Declare it as a plain field, or rename it.");
    }
    if (member.initializer) return member.initializer;
  }
  return undefined;
}

function isAssignedInConstructor(name: string, { lineage }: Holder): boolean {
  const assigns = (node: ts.Node): boolean => {
    const target = ts.isBinaryExpression(node) && node.operatorToken.kind === ts.SyntaxKind.EqualsToken && node.left;
    const isMember =
      target && ts.isPropertyAccessExpression(target) && target.expression.kind === ts.SyntaxKind.ThisKeyword;
    return (isMember && target.name.text === name) || (ts.forEachChild(node, assigns) ?? false);
  };
  return lineage.classes.some(({ members }) => members.filter(ts.isConstructorDeclaration).some(assigns));
}

function readFieldType(declared: ts.Type, site: Site, holder: Holder): FieldType {
  const [only, other] = alternativesOf(declared, site);
  const lineage = only && !other && holder.kind !== "struct" ? site.context.lineageOf(only) : undefined;
  const type = lineage?.family === "syncable" ? readSyncableType(lineage, site) : readValue(declared, site);
  checkOptionsFit(declared, site);
  return type;
}

function checkFieldOptions(
  mark: MemberMark,
  type: FieldType,
  typeName: () => string,
  site: Site,
  holder: Holder,
): void {
  const options = optionsOf(mark);
  const report = (option: string, cause: string, cure: string): void =>
    site.context.problems.report(site.options.placeOf(option), `${mark.subject} ${cause}`, cure);

  if (options.interpolated && !canInterpolate(type) && !(type.kind === "syncable" && holder.unbound === "skip")) {
    const cure =
      "Remove interpolated. It is for numbers, quaternions, and structs, tuples and objects that hold them, never null.";
    report("interpolated", `cannot be interpolated, because its type is ${typeName()}.`, cure);
  }
  if (options.lagCompensated && !canRewind(type)) {
    const cure = "Remove lagCompensated. Collections, and objects that may be null, are not rewound.";
    report("lagCompensated", `cannot be lag compensated, because its type is ${typeName()}.`, cure);
  }
  if (options.key && !site.options.hasOpened("key"))
    report("key", "has the option key, but is not a map or a record.", "Remove the option.");

  if (holder.kind === "struct") {
    for (const option of NOT_IN_STRUCTS.filter((name) => name in options)) {
      report(
        option,
        `is in a struct, whose members cannot have the option ${option}.`,
        "Move it to the field that holds the struct.",
      );
    }
  } else if (typeof options.onChange === "string" && !isAbstract(holder.lineage.classes[0]!)) {
    const method = propertyOf(options.onChange, holder);
    if (!method || site.context.checker.getTypeOfSymbol(method).getCallSignatures().length === 0) {
      const cause = `has onChange "${options.onChange}", but ${className(holder.lineage.classes[0]!)} has no such method.`;
      report("onChange", cause, "Add the method, or correct the name.");
    }
  }
}

/** The codec comes from the declared type, so what a subclass in the initializer marks would never be sent. */
function checkHeldClass(mark: MemberMark, declared: ts.Type, initializer: ts.Expression, context: Context): void {
  const { checker } = context;
  const known = context.lineageOf(checker.getNonNullableType(declared)).classes;
  const held = context.lineageOf(checker.getTypeAtLocation(initializer)).classes;
  const extra = held.find((node) => !known.includes(node) && context.marks.of(node).members.length > 0);
  if (!extra || known.length === 0) return;
  const cause = `${mark.subject} is declared as ${className(known[0]!)}, so the markers of ${className(extra)} would be ignored.`;
  throw new SchemaError(initializer, cause, `Declare the field as ${className(held[0]!)}.`);
}

export function readField(mark: MemberMark, holder: Holder): FieldModel {
  const { context } = holder;
  const { name, node, subject } = mark;
  const site = siteOf(mark, holder);
  const options = optionsOf(mark);
  const initializer = initializerOf(mark, holder);
  const property = propertyOf(name, holder);
  if (!property) throw new Skipped();
  const declared = context.checker.getTypeOfSymbol(property);
  const type = readFieldType(declared, site, holder);
  checkFieldOptions(mark, type, () => describeType(declared, site), site, holder);

  if (initializer && ts.isNewExpression(initializer) && type.kind !== "plain")
    checkHeldClass(mark, declared, initializer, context);

  const needsObject = (isSyncable(type) || isComposite(type)) && !isAbstract(holder.lineage.classes[0]!);
  if (needsObject && !initializer && !isAssignedInConstructor(name, holder)) {
    const cause = `${subject} has no initializer, but clients write into the object that it holds.`;
    throw new SchemaError(node.name, cause, "Create that object in the field's initializer.");
  }
  const initial = isSyncable(type) ? undefined : readInitial(initializer, type, context);
  const [fault, cure] = (options.once === "sum" && faultOfSum({ type, initial })) || [];
  if (cure) throw new SchemaError(site.options.placeOf("once"), `${subject} cannot be a sum, because ${fault}.`, cure);
  return {
    name,
    type,
    ...(!isSyncable(type) && !isComposite(type) && mayBeUnset(name, holder.lineage.classes) && { mayBeUnset: true }),
    initial,
    to: (options.to as Recipients | undefined) ?? "all",
    group: readGroup(mark, holder),
    interpolated: options.interpolated === true,
    lagCompensated: options.lagCompensated === true,
    rollback: (options.rollback as FieldModel["rollback"] | undefined) ?? null,
    onChange: (options.onChange as string | undefined) ?? null,
  };
}
