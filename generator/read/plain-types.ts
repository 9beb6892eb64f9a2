/** Reads plain data: containers, interfaces, unions, and the structs and scalars inside them. */
import { ts } from "ts-morph";
import { NO_LIMIT, orUnset, type PlainDefinition, type PlainModel, type PlainPart } from "../model.js";
import { checkStructMarker, classToCreate, hasRotationMembers, isConstructible, isMarked } from "./class-types.js";
import { membersToSend, readQuaternion, readReference, takesFields } from "./class-types.js";
import { type Container, containerOf, tupleItems } from "./container-types.js";
import { enumKeyOf } from "./enum-names.js";
import { type Holder, inheritedMarks, propertyOf, siteOf } from "./holder.js";
import { readNumber } from "./number-types.js";
import { PlainTable, sortedBy } from "./plain-table.js";
import { isEntities, isObjectType, readBytes, readPrimitive, splitUnion } from "./primitive-types.js";
import { type Site, describeType, inside, typeError } from "./site.js";
import { classOf, className, instanceType, isAbstract } from "./symbols.js";
import { mayBeUnset } from "./unset.js";

type StructNode = ts.ClassLikeDeclaration;

class PlainReader {
  readonly table: PlainTable = new PlainTable();

  part(type: ts.Type, given: Site): PlainPart {
    const { groups, hasNull, hasUndefined } = splitUnion(type, given);
    // An optional reference reads undefined while it does not resolve.
    const site: Site = hasUndefined || hasNull ? { ...given, use: "item" } : given;
    const isReference = groups.length === 1 && isEntities(groups[0]!, site);
    let part = isReference ? readReference(groups[0]!, hasNull, site) : this.choice(type, groups, site);
    if (hasNull && !isReference) part = { kind: "nullable", inner: part };
    return hasUndefined ? { kind: "optional", inner: part } : part;
  }

  private choice(whole: ts.Type, groups: readonly (readonly ts.Type[])[], site: Site): PlainPart {
    const { context } = site;
    const families = groups.map(([type]) => this.structsOf(type!, site));
    const depthOf = (node: StructNode): number => context.lineageOf(instanceType(context.checker, node)).classes.length;
    // The first variant that a value fits is the one that is sent, so a subclass goes before its base.
    const structs = sortedBy([...new Set(families.flat())], className).sort((a, b) => depthOf(b) - depthOf(a));
    const others = sortedBy(
      groups.filter((_, index) => families[index]!.length === 0),
      ([type]) => orderOf(type!, site),
    );
    const readers = [
      ...structs.map((node) => () => this.struct(node, site)),
      ...others.map((group) => () => this.variant(whole, group, site)),
    ];
    if (readers.length === 1) return readers[0]!();
    return this.table.define(["union", site.options, ...structs, ...others.flat()], () => ({
      kind: "union",
      label: labelOf(context.checker.getNonNullableType(whole), site),
      variants: readers.map((read) => read()),
      initial: 0,
    }));
  }

  /** The concrete structs that a value of this type may be, or none if it is no struct. */
  private structsOf(type: ts.Type, site: Site): StructNode[] {
    const { context } = site;
    const node = classOf(type);
    if (!node || context.lineageOf(type).family !== "other") return [];
    const subclasses = context.subclassesOf(node);
    if (!isMarked(type, context)) return isAbstract(node) || !site.options.has("fields") ? [...subclasses] : [];
    context.include(node);
    if (!isAbstract(node)) checkStructMarker(type, node, site);
    const structs = isAbstract(node) ? [...subclasses] : [node, ...subclasses];
    if (structs.length > 0) return structs;
    throw typeError(site, type, "is abstract, and no concrete struct extends it", "Mark a subclass with @struct().");
  }

  /** A struct's members have their own options. */
  private struct(node: StructNode, { context }: Site): PlainPart {
    context.include(node);
    const lineage = context.lineageOf(instanceType(context.checker, node));
    const holder: Holder = { context, kind: "struct", lineage, unbound: "settle" };
    const marks = inheritedMarks(holder).filter(({ marker, name }) => marker === "sync" && propertyOf(name, holder));
    return this.table.define([node], () => ({
      kind: "object",
      label: className(node),
      class: context.refs.classRef(node),
      bare: !isConstructible(node, context),
      members: marks.map((mark) => ({
        name: mark.name,
        value: this.member(propertyOf(mark.name, holder)!, lineage.classes, { ...siteOf(mark, holder), creates: true }),
      })),
    }));
  }

  private member(symbol: ts.Symbol, classes: readonly StructNode[], site: Site): PlainPart {
    const part = this.part(site.context.checker.getTypeOfSymbol(symbol), site);
    return mayBeUnset(symbol.name, classes) ? orUnset(part) : part;
  }

  private variant(whole: ts.Type, group: readonly ts.Type[], site: Site): PlainPart {
    const { context, options } = site;
    const type = group[0]!;
    if (isEntities(group, site)) return readReference(group, false, site);
    if (!isObjectType(type)) return readPrimitive(whole, group, site);
    const isQuaternion = context.lineageOf(type).root?.name === "Quaternion" || options.has("quaternionBits");
    const scalar =
      readBytes(type, site) ?? (isQuaternion && hasRotationMembers(type, context) && readQuaternion(type, site));
    return scalar || this.table.define([type, options], () => this.composite(type, site));
  }

  private composite(type: ts.Type, site: Site): PlainDefinition {
    const { context } = site;
    const label = labelOf(type, site);
    const inner = inside(site, type);
    if (context.checker.isTupleType(type)) {
      return { kind: "tuple", label, items: tupleItems(type, site).map((item) => this.part(item, inner)) };
    }
    const container = containerOf(type, context);
    if (container) {
      const maxItems = site.options.takeNumber("maxItems") ?? NO_LIMIT;
      const item = this.item(type, container, { ...inner, use: "item" });
      const made = classOf(type) && classToCreate(type, [], site);
      return { kind: "list", label, form: container.form, ...(made && { class: made }), item, maxItems };
    }
    // A class needs `fields` at any depth, and an interface can do without.
    const isListed = classOf(type) ? site.options.has("fields") : takesFields(type, site);
    const symbols = membersToSend(type, site, isListed);
    const { classes } = context.lineageOf(type);
    const members = symbols.map((symbol) => {
      const key = enumKeyOf(symbol, context.checker);
      return {
        name: symbol.name,
        ...(key !== undefined && { enumName: key }),
        value: this.member(symbol, classes, inner),
      };
    });
    const names = symbols.map(({ name }) => name);
    return { kind: "object", label, class: classToCreate(type, names, site), bare: false, members };
  }

  private item(type: ts.Type, { key, item }: Container, site: Site): PlainPart {
    if (typeof item === "string") return item === "bigint" ? { kind: "bigint" } : readNumber(item, site);
    if (!key) return this.part(item, site);
    return this.table.define(["entry", type, site.options], () => ({
      kind: "tuple",
      label: `${labelOf(type, site)} entry`,
      items: [this.key(key, site), this.part(item, site)],
    }));
  }

  private key(type: ts.Type, site: Site): PlainPart {
    const { groups } = splitUnion(type, site);
    if (groups.some((group) => isObjectType(group[0]!) && !isEntities(group, site))) {
      const cure = "Key the map by a number, string, boolean, enum or entity.";
      throw typeError(site, type, "cannot be a key, because a copy of an object is a different key", cure);
    }
    return this.part(type, { ...site, options: site.options.nested("key") });
  }
}

function labelOf(type: ts.Type, site: Site): string {
  const text = describeType(type, site);
  return text.length > 60 ? `${text.slice(0, 57)}...` : text;
}

/** Puts variants in an order that depends neither on the order of files nor on the names of interfaces. */
function orderOf(type: ts.Type, site: Site): string {
  const { checker } = site.context;
  if (!isObjectType(type) || isEntities([type], site))
    return ` ${checker.typeToString(checker.getBaseTypeOfLiteralType(type))}`;
  if (containerOf(type, site.context) ?? checker.isTupleType(type)) return describeType(type, site);
  const members = checker.getPropertiesOfType(type).map((member) => {
    const memberType = checker.getTypeOfSymbol(member);
    return `${member.name}${memberType.flags & ts.TypeFlags.Literal ? checker.typeToString(memberType) : ""}`;
  });
  return members.sort().join();
}

export function readPlain(type: ts.Type, site: Site): PlainModel {
  const reader = new PlainReader();
  const root = reader.part(type, { ...site, creates: true });
  const endless = reader.table.settleDefaults();
  if (endless === undefined) return { kind: "plain", root, types: reader.table.types };
  const cure = "Let the member that leads back be null, optional or a list.";
  throw typeError(site, type, "would hold itself without end", cure);
}
