/** The codecs of values that travel by themselves: arguments, replies, and the keys and items of collections. */
import type { CallLayout, ValueLayout } from "../../runtime/wire/layout/layout.js";
import type { Member, ValueType } from "../../runtime/world/schema/description.js";
import { Decoder } from "./decode.js";
import { writeShape } from "./encode.js";
import { hasReferences } from "./plain.js";
import type { Scope } from "./scope.js";
import { ShapeBuilder, leavesIn, memberPosition, plainsIn, rootPosition, typeOf, type Shape } from "./shapes.js";
import { capitalize, commentText, sparseObject, stem, type Lines } from "./syntax.js";

/** What templates/value-reader.hbs and value-writer.hbs need. */
interface ValueCode {
  readonly [part: string]: unknown;
  readonly writer: string;
  readonly clientWrites: boolean;
}

/** Collects the codecs of one class. Each method returns the client's half of one, as an expression. */
export class ValueCodecs {
  readonly all: ValueCode[] = [];

  constructor(private readonly scope: Scope) {}

  /** In the order in which they were added. */
  get serverOnly(): ValueCode[] {
    return this.all.filter(({ clientWrites }) => !clientWrites);
  }

  forArguments(
    place: string,
    parameters: readonly Member[] | undefined,
    call: CallLayout,
    clientWrites: boolean,
  ): string | undefined {
    if (!parameters) return undefined;
    const builder = new ShapeBuilder(this.scope);
    const root = rootPosition(place);
    const members = parameters.map(({ name, type }, index) =>
      builder.shape(type, call.parameters[index]!.value, {
        ...memberPosition(root, index),
        place: `${place}(${name})`,
        name: capitalize(stem(name.replace(/^_/, ""))),
      }),
    );
    // The runtime makes the list itself, so only what it holds needs checking.
    const list = builder.object("tuple", root, members);
    return this.add(`${stem(call.path.at(-1)!)}Args`, `The arguments of ${place}`, list, {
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
  ): string {
    const isReply = role === "reply";
    const shape = new ShapeBuilder(this.scope).shape(
      type,
      layout,
      rootPosition(isReply ? `${place}()` : `${place}[${role}]`),
    );
    const title = `${isReply ? "The" : "Each"} ${role} of ${place}`;
    return this.add(stem(member) + capitalize(role), title, shape, { checked: false, clientWrites: !isReply });
  }

  private add(
    wish: string,
    title: string,
    shape: Shape,
    { checked, clientWrites }: Record<"checked" | "clientWrites", boolean>,
  ): string {
    const { scope } = this;
    const [writer, reader] = ["write", "read"].map((verb) => scope.reserve(verb + capitalize(wish))) as [
      string,
      string,
    ];
    const read: Lines = [];
    const value = new Decoder(scope, null).create(shape, read);
    this.all.push({
      title: commentText(title),
      typeName: scope.sharedType(capitalize(wish)),
      type: typeOf(shape, scope),
      writer,
      clientWrites,
      reader,
      write: writeShape(shape, "value", scope, checked),
      read: [...read, `return ${value};`],
    });
    const holdsIds = leavesIn(shape).some(({ code }) => code.kind === "id") || plainsIn(shape).some(hasReferences);
    return sparseObject({ read: reader, write: clientWrites && writer, hasReferences: holdsIds && "true" });
  }
}
