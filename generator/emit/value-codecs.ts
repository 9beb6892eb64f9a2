/** The codecs of values that travel by themselves: arguments, replies, and the keys and items of collections. */
import type { CallLayout, ValueLayout } from "../../runtime/wire/layout/layout.js";
import type { NamedType, ValueType } from "../model.js";
import { Decoder } from "./decode.js";
import { writeShape } from "./encode.js";
import { hasReferences } from "./plain.js";
import type { Scope } from "./scope.js";
import { ShapeBuilder, leavesIn, memberPosition, plainsIn, rootPosition, typeOf, type Shape } from "./shapes.js";
import { capitalize, commentText, stem, uncapitalize, type Lines } from "./syntax.js";

/** The names of a codec and of its writer. Unless a client writes the value, the codec lacks the writer. */
export interface CodecNames {
  readonly name: string;
  readonly writer: string;
}

/** Collects what templates/value-codec.hbs needs for each codec of a file. */
export class ValueCodecs {
  readonly all: object[] = [];

  constructor(private readonly scope: Scope) {}

  forArguments(
    method: string,
    place: string,
    parameters: readonly NamedType[],
    call: CallLayout,
    clientWrites: boolean,
  ): CodecNames {
    const builder = new ShapeBuilder(this.scope);
    const root = rootPosition(place);
    const members = parameters.map(({ name, type }, index) =>
      builder.shape(type, call.parameters[index]!.value, {
        ...memberPosition(root, index),
        place: `${place}(${name})`,
        name: capitalize(stem(name)),
      }),
    );
    // The runtime makes the list itself, so only what it holds needs checking.
    return this.add(`${stem(method)}Args`, `The arguments of ${place}`, builder.object("tuple", root, members), {
      checked: true,
      clientWrites,
    });
  }

  forValue(
    member: string,
    place: string,
    role: "reply" | "key" | "item",
    type: ValueType,
    layout: ValueLayout,
  ): CodecNames {
    const shape = new ShapeBuilder(this.scope).shape(
      type,
      layout,
      rootPosition(role === "reply" ? `${place}()` : `${place}[${role}]`),
    );
    return this.add(
      stem(member) + capitalize(role),
      `${role === "reply" ? "The" : "Each"} ${role} of ${place}`,
      shape,
      { checked: false, clientWrites: role !== "reply" },
    );
  }

  private add(
    wish: string,
    title: string,
    shape: Shape,
    { checked, clientWrites }: Record<"checked" | "clientWrites", boolean>,
  ): CodecNames {
    const { scope } = this;
    const name = scope.reserve(uncapitalize(wish));
    const writer = scope.reserve(`write${capitalize(wish)}`);
    const read: Lines = [];
    const value = new Decoder(scope, null).create(shape, read);
    this.all.push({
      name,
      title: commentText(title),
      typeName: scope.reserve(capitalize(wish)),
      type: typeOf(shape, scope),
      writer,
      clientWrites,
      reader: scope.reserve(`read${capitalize(wish)}`),
      hasReferences: leavesIn(shape).some(({ code }) => code.kind === "id") || plainsIn(shape).some(hasReferences),
      write: writeShape(shape, "value", scope, checked),
      read: [...read, `return ${value};`],
    });
    return { name, writer };
  }
}
