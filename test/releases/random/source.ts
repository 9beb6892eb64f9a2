/** A random schema as the TypeScript that a game would have. */
import type { Live } from "netgen/codegen/v2";
import type { Call, Holder, Member, Named, Schema, Type } from "./schema.js";
import { PLACE } from "./schema.js";
import { rotationOf, variantOf } from "./values.js";

/** How far an input moves a hero in a tick. It is on no field's grid. */
const STRIDE = 0.37;

const HEAD = `import { Entity, HumanController, Pawn, Quaternion, SyncList, SyncMap, SyncSet, SyncTimer, Syncable } from "netgen";
import { entity, request, rpc, struct, sync } from "netgen";
import type { f32, f64, i8, i16, u8, u16, u32 } from "netgen";
export const spy = { hear(_holder: object, _id: string, _args: unknown[]): any {} };`;

function optionsOf(type: Type): object {
  if (type.kind === "number" || type.kind === "quaternion") return type.options ?? {};
  if (type.kind === "string") return { maxLength: type.maxLength };
  if (type.kind === "absent") return optionsOf(type.inner);
  if (type.kind === "list") return { maxItems: type.maxItems, ...optionsOf(type.item) };
  return type.kind === "map" ? optionsOf(type.item) : {};
}

const wasOf = ({ was }: Named) => (was.length > 0 ? { was } : {});
const nameIn = (all: readonly Named[], id: string) => all.find((each) => each.id === id)?.name;

class Printer {
  readonly declarations: string[] = [HEAD];

  constructor(private readonly schema: Schema) {}

  type(type: Type): string {
    switch (type.kind) {
      case "number":
        return type.text;
      case "quaternion":
        return type.isClass ? "Quaternion" : "{ x: number; y: number; z: number; w: number }";
      case "timer":
        return "SyncTimer";
      case "literals":
        return type.values.map((value) => `"${value}"`).join(" | ");
      case "enum": {
        const members = type.members.map(({ id, name }) => (type.isText ? `${name} = "${id}"` : name));
        const aliases = type.members.flatMap(({ name, was }) => was.map((old) => `${old} = ${name}`));
        this.declarations.push(`export enum ${type.name} { ${[...members, ...aliases].join(", ")} }`);
        return type.name;
      }
      case "reference":
        return `${type.classes.map((id) => nameIn(this.schema.classes, id)).join(" | ") || "Entity"} | null`;
      case "absent":
        return `${this.type(type.inner)} | ${type.absent}`;
      case "list":
        return /\dArray/.test(type.form) ? type.form : `${type.form}<${this.type(type.item)}>`;
      case "map":
        return `${type.form}<${this.type(type.key)}, ${this.type(type.item)}>`;
      case "tuple":
        return `[${type.items.map((item) => this.type(item)).join(", ")}]`;
      case "union": {
        if (!type.isFamily) return type.variants.map((variant) => this.type(variant)).join(" | ");
        const [base, ...subclasses] = type.variants as [Holder, ...Holder[]];
        this.type(base);
        for (const each of subclasses)
          this.declarations.push(this.holder({ ...each, members: each.members.slice(base.members.length) }, base.name));
        return base.name;
      }
      case "object":
        this.declarations.push(this.holder(type));
        return type.name;
      default:
        return type.kind;
    }
  }

  private value(type: Type, value: Live): string {
    if (value === null || value === undefined) return String(value);
    switch (type.kind) {
      case "bigint":
        return `${value}n`;
      case "quaternion":
        return type.isClass ? `new Quaternion(${value})` : JSON.stringify(rotationOf(value));
      case "timer":
        return "new SyncTimer()";
      case "enum":
        return `${type.name}.${nameIn(type.members, value)}`;
      case "absent":
        return this.value(type.inner, value);
      case "list":
      case "map":
        return type.form === "Array" ? JSON.stringify(value) : type.form === "Record" ? "{}" : `new ${type.form}()`;
      case "tuple":
        return `[${type.items.map((item, index) => this.value(item, value[index])).join(", ")}]`;
      case "union":
        return this.value(variantOf(type, value[0])!, value[1]);
      case "object": {
        if (type.form === "struct" || type.form === "syncable") return `new ${type.name}()`;
        const members = type.members.map(({ id, name, type }) => `${name}: ${this.value(type, value[id])}`);
        return `{ ${type.form === "variant" ? `kind: "${type.id}", ` : ""}${members.join(", ")} }`;
      }
      default:
        return JSON.stringify(value);
    }
  }

  private field(member: Member) {
    const { name, type, initial, to, group, once, lagCompensated } = member;
    const options = JSON.stringify({ ...optionsOf(type), ...wasOf(member), to, group, once, lagCompensated });
    return `@sync(${options}) ${name}: ${this.type(type)} = ${this.value(type, initial)};`;
  }

  private call(marker: "rpc" | "request", call: Call) {
    const { id, name, parameters, to, group, reply } = call;
    const args = Object.fromEntries(parameters.map((each) => [each.name, { ...optionsOf(each.type), ...wasOf(each) }]));
    const options = {
      ...{ ...wasOf(call), args, to, group, predicted: id === "bang" || undefined },
      ...(marker === "request" && { from: "anyone", reply: typeof reply === "object" ? optionsOf(reply) : undefined }),
    };
    const list = parameters.map((each) => `${each.name}: ${this.type(each.type)}`).join(", ");
    const result = reply ? `Promise<${reply === "empty" ? "void" : this.type(reply)}>` : "void";
    const body = `return spy.hear(this, "${id}", [${parameters.map((each) => each.name).join(", ")}]);`;
    return `@${marker}(${JSON.stringify(options)}) ${reply ? "async " : ""}${name}(${list}): ${result} { ${body} }`;
  }

  private holder(holder: Holder, baseStruct = ""): string {
    const { id, name, form, members } = holder;
    if (form === "interface" || form === "variant") {
      const lines = members.map((member) => `${member.name}: ${this.type(member.type)};`);
      return `export interface ${name} { ${form === "variant" ? `kind: "${id}"; ` : ""}${lines.join(" ")} }`;
    }
    const [base, ...code] = form === "entity" ? this.gameCode(holder) : [form === "syncable" ? "Syncable" : baseStruct];
    const body = [
      ...members.map((member) => this.field(member)),
      ...holder.rpcs.map((rpc) => this.call("rpc", rpc)),
      ...holder.requests.map((request) => this.call("request", request)),
      ...code,
    ];
    const { hasPosition, ...options } = holder.options ?? {};
    const position = hasPosition ? PLACE.map((axis) => nameIn(members, axis)) : undefined;
    const marker =
      form === "syncable" ? "" : `@${form}(${JSON.stringify({ ...wasOf(holder), ...options, position })}) `;
    return `${marker}export class ${name} ${base && `extends ${base} `}{\n  ${body.join("\n  ")}\n}`;
  }

  /** A class's base, and its methods. Both releases have the same rules, so they must predict each other. */
  private gameCode({ id }: Holder): string[] {
    const { classes, input } = this.schema;
    const [hero, bolt] = ["Hero", "Bolt"].map((id) => classes.find((each) => each.id === id)!) as [Holder, Holder];
    const [x, boltX] = [hero, bolt].map(({ members }) => nameIn(members, "x"));
    const [move, fire] = ["move", "fire"].map((id) => `this.currentInput.${nameIn(input.members, id)}`);
    if (id === "Bolt") return ["Entity", `override update(): void { this.${boltX}++; }`];
    if (id !== "Pad") return [id === "Hero" ? "Pawn" : "Entity"];
    return [
      `HumanController<${this.type(input)}, ${hero.name}>`,
      `override beforeControlledUpdate(): void {
    if (this.world.server) spy.hear(this, "input", []);
    if (!this.pawn) return;
    this.pawn.${x} += ${move} * ${STRIDE};
    if (!${fire}) return;
    spy.hear(this, "bolt", [${fire}, this.world.spawn(${bolt.name})]);
    this.world.withLagCompensation(this.pawn, () => spy.hear(this, "aim", [${fire}]));
    this.pawn.${nameIn(hero.rpcs, "bang")}(${fire});
  }`,
    ];
  }
}

export function sourceOf(schema: Schema): string {
  const printer = new Printer(schema);
  for (const entity of schema.classes) printer.type(entity);
  return printer.declarations.join("\n");
}
