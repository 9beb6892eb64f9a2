/** Tells from its surface which shapes a saved value may have. */
import type { SavedMember, Shape } from "../world/schema/saved-shapes.js";
import { matchClass } from "./matching.js";
import { escapeKey, isUntagged, readBigint, readBytes, readNumber, tagged } from "./tags.js";

type AnyShape = Shape<unknown>;

export function couldBe(shape: AnyShape, json: unknown, types: readonly AnyShape[]): boolean {
  switch (shape.kind) {
    case "named":
      return couldBe(types[shape.index]!, json, types);
    case "union":
      return shape.variants.some((variant) => couldBe(variant, json, types));
    case "nullable":
    case "optional":
      return json === null || tagged(json, "$undefined") === true || couldBe(shape.inner, json, types);
    case "enum":
      return shape.values.includes(json as string);
    case "number":
      return readNumber(json) !== undefined;
    case "bigint":
      return readBigint(json) !== undefined;
    case "bytes":
      return readBytes(json) !== undefined;
    case "reference":
      return tagged(json, "$entity") !== undefined;
    case "tuple":
    case "list":
      return Array.isArray(json);
    case "map":
      return shape.form === "Record" ? isUntagged(json) : Array.isArray(json);
    case "object": {
      if (!isUntagged(json)) return false;
      const { name, was } = shape;
      if (typeof json.$class === "string") return name !== undefined && !!matchClass([{ name, was }], json.$class);
      const hasTag = ({ name: key, shape: tag }: SavedMember<unknown>): boolean =>
        tag.kind !== "enum" || !Object.hasOwn(json, escapeKey(key)) || couldBe(tag, json[escapeKey(key)], types);
      return shape.members.every(hasTag);
    }
    default:
      return typeof json === shape.kind;
  }
}

/** For a message about a value that does not fit. */
export function describeShape(shape: AnyShape, types: readonly AnyShape[]): string {
  switch (shape.kind) {
    case "named":
      return describeShape(types[shape.index]!, types);
    case "union":
      return [...new Set(shape.variants.map((variant) => describeShape(variant, types)))].join(" or ");
    case "enum":
      return shape.values.map((value) => JSON.stringify(value)).join(" or ");
    case "reference":
      return `an entity of class ${shape.classes.join(" or ")}`;
    case "object": {
      const tag = shape.members.find((member) => member.shape.kind === "enum" && member.shape.values.length === 1);
      return shape.name ?? (tag ? `an object whose ${tag.name} is ${describeShape(tag.shape, types)}` : "an object");
    }
    case "list":
    case "map":
      return `the contents of this ${shape.form}`;
    default:
      return shape.kind === "bytes" ? "bytes" : `a ${shape.kind}`;
  }
}
