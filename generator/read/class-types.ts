import { ts } from "ts-morph";
import type { ClassRef, NamedType, ValueType } from "../model.js";
import type { Context } from "./context.js";
import { Skipped, listOf } from "./problems.js";
import { type Site, describeType, inside, optionError, typeError } from "./site.js";
import { classOf, classSymbol, hasModifier, isAbstract } from "./symbols.js";

const DEFAULT_QUATERNION_BITS = 12;
const QUATERNION_MEMBERS = ["x", "y", "z", "w"];
const HIDDEN = ts.ModifierFlags.NonPublicAccessibilityModifier;

const NATIVE_CURES: Readonly<Record<string, string>> = {
  Date: "Store it as a number, for example the result of `Date.now()`.",
  Map: "Use a SyncMap field.",
  ReadonlyMap: "Use a SyncMap field.",
  Set: "Use a SyncSet field.",
  ReadonlySet: "Use a SyncSet field.",
  Buffer: "Use a Uint8Array.",
  ArrayBuffer: "Use a Uint8Array.",
};

/** Whether generated code can write `new Class()`. */
export function isConstructible(node: ts.ClassLikeDeclaration, { checker }: Context): boolean {
  const signatures = checker.getTypeOfSymbol(classSymbol(checker, node)).getConstructSignatures();
  const isOptional = (parameter: ts.Declaration): boolean =>
    !ts.isParameter(parameter) || !!parameter.dotDotDotToken || checker.isOptionalParameter(parameter);
  const isCallable = ({ declaration }: ts.Signature): boolean =>
    !declaration || (!hasModifier(declaration, HIDDEN) && declaration.parameters.every(isOptional));
  return !isAbstract(node) && signatures.some(isCallable);
}

export function readReference(types: readonly ts.Type[], optional: boolean, site: Site): ValueType {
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

export function readStructType(type: ts.Type, node: ts.ClassLikeDeclaration, site: Site): ValueType {
  const { context } = site;
  context.include(node);
  if (isAbstract(node))
    throw typeError(site, type, "is abstract", "Name a concrete struct: the wire does not carry a struct's class.");
  const mark = context.marks.of(node).own;
  if (!mark) throw typeError(site, type, "has no @struct marker", "Mark that class with @struct().");
  if (mark.marker !== "struct") throw new Skipped();
  const struct = context.structOf(node);
  if (struct) return { kind: "struct", struct };
  throw typeError(
    site,
    type,
    "would then hold itself",
    "A struct has a fixed size. Use an entity reference or a collection.",
  );
}

function publicDataMembers(type: ts.Type, { checker }: Context): ts.Symbol[] {
  return checker
    .getPropertiesOfType(type)
    .filter((member) => !(member.valueDeclaration && hasModifier(member.valueDeclaration, HIDDEN)))
    .filter(
      (member) => !member.name.startsWith("#") && checker.getTypeOfSymbol(member).getCallSignatures().length === 0,
    )
    .filter(({ flags }) => !(flags & ts.SymbolFlags.GetAccessor) || flags & ts.SymbolFlags.SetAccessor);
}

/** The class that the decoder must instantiate, if any. */
function classToCreate(type: ts.Type, members: readonly string[], site: Site): ClassRef | null {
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

function readQuaternion(type: ts.Type, bits: number, site: Site): ValueType {
  const { checker } = site.context;
  const members = publicDataMembers(type, site.context);
  const isNumber = (member: ts.Symbol): boolean =>
    checker.isTypeAssignableTo(checker.getTypeOfSymbol(member), checker.getNumberType());
  if (!QUATERNION_MEMBERS.every((name) => members.some((member) => member.name === name && isNumber(member)))) {
    throw typeError(site, type, "lacks the numbers x, y, z and w of a quaternion", "Remove quaternionBits.");
  }
  return { kind: "quaternion", bits, class: classToCreate(type, QUATERNION_MEMBERS, site) };
}

/** An object with no markers, which its options must explain. */
export function readUnmarked(
  type: ts.Type,
  site: Site,
  readMember: (type: ts.Type, site: Site) => ValueType,
): ValueType {
  const { context, options } = site;
  const isQuaternion = context.lineageOf(type).root?.name === "Quaternion" && !options.has("fields");
  const bits = options.takeNumber("quaternionBits") ?? (isQuaternion ? DEFAULT_QUATERNION_BITS : undefined);
  if (bits !== undefined) return readQuaternion(type, bits, site);

  const available = publicDataMembers(type, context);
  const names = available.map(({ name }) => name);
  // `fields` names the members of the outermost object only, so that a type that holds itself has an end.
  const isMember = site.enclosing.some(
    (outer) => !context.checker.isArrayLikeType(outer) && context.lineageOf(outer).family === "other",
  );
  const fields = isMember ? undefined : options.takeFields();
  if (!fields) {
    const example = JSON.stringify(names.slice(0, 4)).replaceAll(",", ", ");
    const listing = names.length > 0 && !isMember ? `, or list the members to send, as in \`fields: ${example}\`` : "";
    const name = type.getSymbol()?.name ?? "";
    const cure = Object.hasOwn(NATIVE_CURES, name) ? NATIVE_CURES[name]! : `Make it a @struct class${listing}.`;
    throw typeError(site, type, "cannot be sent", cure);
  }

  const members = fields.map((name): NamedType => {
    const member = available.find((candidate) => candidate.name === name);
    if (!member) {
      const cause = `lists "${name}" in fields, but ${describeType(type, site)} has no public, writable member of that name.`;
      throw optionError(
        site,
        "fields",
        cause,
        names.length > 0 ? `Choose from ${listOf(names, "and")}.` : "Send another type.",
      );
    }
    return { name, type: readMember(context.checker.getTypeOfSymbol(member), inside(site, type)) };
  });
  return { kind: "foreign", class: classToCreate(type, fields, site), members };
}
