import { ts } from "ts-morph";
import type { ClassRef, NamedType, ScalarType, ValueType } from "../model.js";
import { containerOf, faultOfSubclass } from "./container-types.js";
import type { Context } from "./context.js";
import { Skipped, listOf } from "./problems.js";
import { type Site, describeType, inside, optionError, typeError } from "./site.js";
import { classOf, classSymbol, hasModifier, isAbstract } from "./symbols.js";
import { mayBeUnset } from "./unset.js";

const DEFAULT_QUATERNION_BITS = 12;
const QUATERNION_MEMBERS = ["x", "y", "z", "w"];
const HIDDEN = ts.ModifierFlags.NonPublicAccessibilityModifier;

const NATIVE_CURES: Readonly<Record<string, string>> = {
  Date: "Store it as a number, for example the result of `Date.now()`.",
  Buffer: "Use a Uint8Array.",
  ArrayBuffer: "Use a Uint8Array.",
  BigUint64Array: "Use a BigInt64Array.",
};

const PLAIN_TWINS: Readonly<Record<string, string>> = {
  Syncable: "a struct or an interface",
  SyncList: "an array",
  SyncMap: "a Map",
  SyncSet: "a Set",
};

/** Whether the value is an object that is written in place. */
export function isComposite({ kind }: ValueType): boolean {
  return kind === "struct" || kind === "foreign" || kind === "tuple" || kind === "quaternion";
}

/** Whether generated code can write `new Class()`. */
export function isConstructible(node: ts.ClassLikeDeclaration, { checker }: Context): boolean {
  const signatures = checker.getTypeOfSymbol(classSymbol(checker, node)).getConstructSignatures();
  const isOptional = (parameter: ts.Declaration): boolean =>
    !ts.isParameter(parameter) || !!parameter.dotDotDotToken || checker.isOptionalParameter(parameter);
  const isCallable = ({ declaration }: ts.Signature): boolean =>
    !declaration || (!hasModifier(declaration, HIDDEN) && declaration.parameters.every(isOptional));
  return !isAbstract(node) && signatures.some(isCallable);
}

export function readReference(types: readonly ts.Type[], optional: boolean, site: Site): ScalarType {
  const { context } = site;
  const classes = types.map((type): ClassRef => {
    const node = classOf(type);
    if (!node) throw typeError(site, type, "is not one entity class", "Name an entity class, or a union of them.");
    const isBase = isAbstract(node) || context.library.nameOf(type.symbol) !== undefined;
    if (!isBase && !context.marks.of(node).own) {
      throw typeError(
        site,
        type,
        "has no @entity marker",
        "Mark that class, or refer to the marked class that it extends.",
      );
    }
    if (!optional && site.use === "field") {
      const cure = `Write \`${describeType(type, site)} | null\`: a reference reads null while its entity is gone or out of view.`;
      throw typeError(site, type, "is an entity and so may be absent", cure);
    }
    context.include(node);
    return context.refs.classRef(node);
  });
  const unique = new Map(classes.map((ref) => [ref.name, ref]));
  return { kind: "reference", classes: [...unique.keys()].sort().map((name) => unique.get(name)!), optional };
}

export function isMarked(type: ts.Type, context: Context): boolean {
  const marks = context.lineageOf(type).classes.map((part) => context.marks.of(part));
  return marks.some(({ own, members }) => own ?? members.length > 0);
}

export function checkStructMarker(type: ts.Type, node: ts.ClassLikeDeclaration, site: Site): void {
  site.context.include(node);
  const mark = site.context.marks.of(node).own;
  if (!mark) throw typeError(site, type, "has no @struct marker", "Mark that class with @struct().");
  if (mark.marker !== "struct") throw new Skipped();
}

/** A concrete struct that does not hold itself. */
export function readStructType(type: ts.Type, node: ts.ClassLikeDeclaration, site: Site): ValueType {
  const { context } = site;
  checkStructMarker(type, node, site);
  const subclasses = context.subclassesOf(node).map((each) => context.refs.classRef(each));
  return {
    kind: "struct",
    struct: context.structOf(node, site.isSampled)!,
    ...(subclasses.length > 0 && { subclasses }),
  };
}

function publicDataMembers(type: ts.Type, { checker }: Context): ts.Symbol[] {
  return checker
    .getPropertiesOfType(type)
    .filter((member) => !(member.valueDeclaration && hasModifier(member.valueDeclaration, HIDDEN)))
    .filter(
      (member) => !/^(#|__@)/.test(member.name) && checker.getTypeOfSymbol(member).getCallSignatures().length === 0,
    )
    .filter(({ flags }) => !(flags & ts.SymbolFlags.GetAccessor) || flags & ts.SymbolFlags.SetAccessor);
}

/** The class that the decoder must instantiate, if any. */
export function classToCreate(type: ts.Type, members: readonly string[], site: Site): ClassRef | null {
  if (!site.creates) return null;
  const node = classOf(type);
  if (node && isConstructible(node, site.context)) return site.context.refs.classRef(node, site.node);
  if (node) {
    const cure = "Give its constructor's parameters defaults, or send a @struct class.";
    throw typeError(site, type, "the receiver must create here, but cannot without arguments", cure);
  }
  const unsent = site.context.checker
    .getPropertiesOfType(type)
    .find(({ name, flags }) => !(flags & ts.SymbolFlags.Optional) && !members.includes(name));
  if (!unsent) return null;
  const cure = "List every required member in `fields`, or send a class.";
  throw typeError(site, type, `the receiver must create here, but would lack ${unsent.name}`, cure);
}

export function hasRotationMembers(type: ts.Type, context: Context): boolean {
  const { checker } = context;
  const members = publicDataMembers(type, context);
  const isNumber = (member: ts.Symbol): boolean =>
    checker.isTypeAssignableTo(checker.getTypeOfSymbol(member), checker.getNumberType());
  return QUATERNION_MEMBERS.every((name) => members.some((member) => member.name === name && isNumber(member)));
}

/** Undefined unless the type or its options say that it is a rotation. */
export function readQuaternion(type: ts.Type, site: Site): ScalarType | undefined {
  const { context, options } = site;
  const isQuaternion = context.lineageOf(type).root?.name === "Quaternion" && !options.has("fields");
  const bits = options.takeNumber("quaternionBits") ?? (isQuaternion ? DEFAULT_QUATERNION_BITS : undefined);
  if (bits === undefined) return undefined;
  if (!hasRotationMembers(type, context)) {
    throw typeError(site, type, "lacks the numbers x, y, z and w of a quaternion", "Remove quaternionBits.");
  }
  return { kind: "quaternion", bits, class: classToCreate(type, QUATERNION_MEMBERS, site) };
}

/** Whether it is a member of an object whose members `fields` has named. */
function isListedMember({ context, enclosing }: Site): boolean {
  return enclosing.some(
    (outer) =>
      !context.checker.isArrayLikeType(outer) &&
      !containerOf(outer, context) &&
      context.lineageOf(outer).family === "other",
  );
}

/** `fields` names the members of the outermost object only, so that a type that holds itself has an end. */
export function takesFields(type: ts.Type, site: Site): boolean {
  if (!site.options.has("fields") || isListedMember(site)) return false;
  const container = containerOf(type, site.context);
  return !container || (container.form === "record" && type.getProperties().length > 0);
}

/** The members to send of an object with no markers: those that `fields` lists, or all of an interface's. */
export function membersToSend(type: ts.Type, site: Site, isListed: boolean): ts.Symbol[] {
  const { context, options } = site;
  if (context.lineageOf(type).family === "syncable") {
    const plain = PLAIN_TWINS[context.lineageOf(type).root!.name];
    const cure = "Keep a syncable in a field of its own, never null, of an entity or of another syncable.";
    throw typeError(
      site,
      type,
      "is a syncable and cannot be sent as a value",
      plain ? `Use ${plain} here. ${cure}` : cure,
    );
  }
  const available = publicDataMembers(type, context);
  const names = available.map(({ name }) => name);
  if (!isListed) {
    const fault = faultOfSubclass(type, context);
    if (fault) {
      const cure =
        "A subclass of a container may only add methods. Keep the rest in a @struct class that holds the container.";
      throw typeError(site, type, fault, cure);
    }
    const all = context.checker.getPropertiesOfType(type);
    if (!classOf(type) && all.length === 0) {
      throw typeError(site, type, "has no members to send", "Write its type, as in `Record<string, number>`.");
    }
    if (!classOf(type) && available.length === all.length && !names.includes("__proto__")) return all;
    const example = JSON.stringify(names.slice(0, 4)).replaceAll(",", ", ");
    const canList = names.length > 0 && !options.has("fields");
    const listing = canList ? `, or list the members to send, as in \`fields: ${example}\`` : "";
    const name = type.getSymbol()?.name ?? "";
    const cure = Object.hasOwn(NATIVE_CURES, name) ? NATIVE_CURES[name]! : `Make it a @struct class${listing}.`;
    throw typeError(site, type, "cannot be sent", cure);
  }
  return options.takeFields()!.map((name) => {
    const member = available.find((candidate) => candidate.name === name);
    if (member) return member;
    const cause = `lists "${name}" in fields, but ${describeType(type, site)} has no public, writable member of that name.`;
    const cure = names.length > 0 ? `Choose from ${listOf(names, "and")}.` : "Send another type.";
    throw optionError(site, "fields", cause, cure);
  });
}

/** An object with no markers whose members each have their place in a row or a call. */
export function readUnmarked(
  type: ts.Type,
  site: Site,
  readMember: (type: ts.Type, site: Site) => ValueType,
): ValueType {
  const { checker } = site.context;
  const quaternion = site.context.lineageOf(type).family === "other" && readQuaternion(type, site);
  if (quaternion) return quaternion;
  const members = membersToSend(type, site, takesFields(type, site)).map((member): NamedType => {
    const value = readMember(checker.getTypeOfSymbol(member), inside(site, type));
    const isOpen = !isComposite(value) && mayBeUnset(member.name, site.context.lineageOf(type).classes);
    return { name: member.name, type: value, ...(isOpen && { mayBeUnset: true }) };
  });
  const names = members.map(({ name }) => name);
  return { kind: "foreign", class: classToCreate(type, names, site), members };
}
