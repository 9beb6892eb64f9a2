/** Turns what the reader has found into the description, which all that comes later works from. */
import { layOutSchema } from "../../runtime/description/class-layout.js";
import { publicPart } from "../../runtime/description/public-part.js";
import { jsonNumber } from "../../runtime/description/scalar-layout.js";
import type * as described from "../../runtime/world/schema/description.js";
import { DESCRIPTION_FORMAT } from "../../runtime/world/schema/description.js";
import type * as model from "../model.js";
import { NO_LIMIT } from "../model.js";
import { Bindings } from "./bindings.js";
import { withHashes } from "./hash.js";

export interface DescribedSchema {
  readonly description: described.Description;
  readonly bindings: Bindings;
}

type Draft<T> = { readonly [Key in keyof T]: T[Key] | (undefined extends T[Key] ? null | false | undefined : never) };

interface Holder {
  readonly declared: model.Declaration | null;
  readonly fields: readonly model.FieldModel[];
  readonly saved?: readonly model.FieldModel[];
}

/** Leaves out the members that say nothing: null, false, undefined and empty lists. */
function sparse<T>(draft: Draft<T>): T {
  const says = (value: unknown): boolean => (Array.isArray(value) ? value.length > 0 : (value ?? false) !== false);
  return Object.fromEntries(Object.entries(draft).filter(([, value]) => says(value))) as T;
}

function limit(value: number): number | undefined {
  return value === NO_LIMIT ? undefined : value;
}

function receivers(to: model.Recipients): described.Receivers | undefined {
  return to === "all" ? undefined : to;
}

function formerNames(options: model.Json | undefined): string[] {
  return [(options as model.Options | undefined)?.was ?? []].flat() as string[];
}

function optionsOf(declared: model.Declaration | null, member: string): model.Options {
  return declared?.members.find(({ name }) => name === member)?.options ?? {};
}

function initialOf(value: model.Constant): described.Initial {
  if (typeof value === "number") return jsonNumber(value);
  if (typeof value === "bigint") return String(value);
  if (typeof value !== "object" || value === null) return value ?? null;
  const known = Object.entries(value).filter(([, part]) => part !== undefined);
  return Object.fromEntries(known.map(([key, part]) => [key, initialOf(part)]));
}

class Describer {
  constructor(private readonly bindings: Bindings) {}

  entity(entity: model.EntityModel): described.EntityDescription {
    const name = this.marked(entity);
    const { save, priority, to } = entity.declared.options;
    const server = sparse<NonNullable<described.EntityDescription["server"]>>({
      position: entity.position,
      priority: priority as number | undefined,
      isChosen: to === "chosen",
      predictsLateDraws: entity.predictsLateDraws,
    });
    return {
      ...sparse<described.EntityDescription>({
        name,
        hash: "",
        was: entity.was,
        base: entity.base,
        extends: entity.ancestors,
        to: receivers(entity.to),
        predict: entity.predict,
        input: entity.input?.class.name,
        save: save === false && "never",
        server: Object.keys(server).length > 0 && server,
        fields: this.fields(entity, name),
        rpcs: entity.rpcs.map((rpc) => this.rpc(rpc, entity.declared)),
        requests: entity.requests.map((request) => this.request(request, entity.declared)),
      }),
      ...(entity.updateable !== null && { updateable: entity.updateable }),
    };
  }

  struct(struct: model.StructModel): described.StructDescription {
    const name = this.marked(struct);
    return sparse<described.StructDescription>({
      name,
      was: struct.was,
      bare: struct.bare,
      fields: this.fields(struct, name),
    });
  }

  base({ class: ref, fields }: model.BaseModel): described.StructDescription {
    const name = this.bindings.nameOf(ref);
    return { name, fields: this.fields({ declared: null, fields }, name) };
  }

  private marked({ class: ref, declared }: model.EntityModel | model.StructModel): string {
    this.bindings.markers.set(ref.name, declared);
    return ref.name;
  }

  private className(ref: model.ClassRef | null | undefined): string | undefined {
    return ref ? this.bindings.nameOf(ref) : undefined;
  }

  /** Synced and saved fields stand together, in the order of their markers. */
  private fields({ declared, fields, saved = [] }: Holder, place: string): described.FieldDescription[] {
    const rank = ({ name }: model.FieldModel): number => declared?.members.findIndex((each) => each.name === name) ?? 0;
    return [...fields, ...saved]
      .sort((a, b) => rank(a) - rank(b))
      .map((field) => this.field(field, optionsOf(declared, field.name), saved.includes(field), place));
  }

  /** The initializer of a field that is only saved may be a secret, and nothing needs it. */
  private field(
    field: model.FieldModel,
    options: model.Options,
    isOnlySaved: boolean,
    place: string,
  ): described.FieldDescription {
    const { name, type, initial, mayBeUnset, group, interpolated, lagCompensated, rollback, onChange } = field;
    return {
      name,
      type: this.fieldType(type, `${place}.${name}`),
      ...(initial !== undefined && !isOnlySaved && { initial: initialOf(initial) }),
      ...sparse<Partial<described.FieldDescription>>({
        ...{ was: formerNames(options), mayBeUnset, to: receivers(field.to), group },
        ...{ interpolated, lagCompensated, rollback, onChange, once: options.once as boolean | "sum" | undefined },
        save: isOnlySaved ? "only" : options.save === false && "never",
      }),
    };
  }

  private member({ name, type, mayBeUnset }: model.NamedType, options?: model.Json): described.Member {
    return sparse<described.Member>({ name, type: this.value(type), was: formerNames(options), mayBeUnset });
  }

  private parameters(parameters: readonly model.NamedType[], options: model.Options): described.Member[] {
    const args = (options.args ?? {}) as model.Options;
    // Linters ask for an underscore on a parameter that an empty body does not use, and `args` may leave it out.
    const keyOf = (written: string): string => {
      const bare = written.replace(/^_/, "");
      return Object.hasOwn(args, written) || parameters.some((each) => each.name === bare) ? written : bare;
    };
    return parameters.map((each) => this.member(each, args[keyOf(each.name)]));
  }

  private rpc(rpc: model.RpcModel, declared: model.Declaration | null): described.RpcDescription {
    const { name, group, predicted, onServer } = rpc;
    const options = optionsOf(declared, name);
    return sparse<described.RpcDescription>({
      name,
      was: formerNames(options),
      to: receivers(rpc.to),
      group,
      predicted,
      onServer,
      parameters: this.parameters(rpc.parameters, options),
    });
  }

  private request(
    { name, parameters, from, reply }: model.RequestModel,
    declared: model.Declaration,
  ): described.RequestDescription {
    const options = optionsOf(declared, name);
    return sparse<described.RequestDescription>({
      name,
      was: formerNames(options),
      from: from !== "owner" && from,
      parameters: this.parameters(parameters, options),
      reply: typeof reply === "object" ? this.value(reply) : reply === "empty" && reply,
    });
  }

  private fieldType(type: model.FieldModel["type"], place: string): described.FieldDescription["type"] {
    switch (type.kind) {
      case "list":
      case "set":
        return { kind: type.kind, item: this.value(type.item) };
      case "map":
        return { kind: "map", key: this.value(type.key), item: this.value(type.item) };
      case "syncable": {
        if (!type.declared) return { kind: "timer" };
        this.bindings.markers.set(place, type.declared);
        const rpcs = type.rpcs.map((rpc) => this.rpc(rpc, type.declared));
        return {
          kind: "syncable",
          name: type.name,
          ...sparse<described.Members>({ fields: this.fields(type, place), rpcs }),
        };
      }
      default:
        return this.value(type);
    }
  }

  private value(type: model.ValueType): described.ValueType {
    const value = sparse<described.ValueType>;
    switch (type.kind) {
      case "nullable":
      case "optional":
        return { kind: type.kind, inner: this.value(type.inner) };
      case "struct": {
        const { struct, subclasses = [] } = type;
        const { name } = struct.class;
        const fields = struct.isSampled && this.fields(struct, name);
        return value({ kind: "struct", name, fields, subclasses: subclasses.map((each) => each.name) });
      }
      case "foreign":
        return value({
          kind: "object",
          class: this.className(type.class),
          members: type.members.map((each) => this.member(each)),
        });
      case "tuple":
        return { kind: "tuple", items: type.items.map((item) => this.value(item)) };
      case "array":
        return value({ kind: "array", item: this.value(type.item), maxItems: limit(type.maxItems) });
      case "plain":
        return value({
          kind: "plain",
          root: this.part(type.root),
          types: type.types.map((each) => this.definition(each)),
        });
      default:
        return this.scalar(type);
    }
  }

  private scalar(type: model.ScalarType): described.ScalarType {
    const scalar = sparse<described.ScalarType>;
    switch (type.kind) {
      case "float": {
        const { kind, bits, range } = type;
        return { kind, bits, ...(range && { min: jsonNumber(range.min), max: jsonNumber(range.max) }) };
      }
      case "quaternion":
        return scalar({ kind: type.kind, bits: type.bits, class: this.className(type.class) });
      case "string":
      case "bytes":
        return scalar({ kind: type.kind, maxLength: limit(type.maxLength) });
      case "enum":
        return scalar({ kind: type.kind, values: type.values, names: type.names });
      case "reference":
        return scalar({ ...type, classes: type.classes.map((ref) => this.bindings.nameOf(ref)) });
      default:
        return type;
    }
  }

  private part(part: model.PlainPart): described.PlainPart {
    if ("inner" in part) return { ...part, inner: this.part(part.inner) };
    return part.kind === "named" ? part : this.scalar(part);
  }

  private definition(type: model.PlainDefinition): described.PlainDefinition {
    switch (type.kind) {
      case "object": {
        const members = type.members.map(({ name, enumName, value }) =>
          sparse<described.PlainMember>({ name, enumName, type: this.part(value) }),
        );
        return sparse<described.PlainDefinition>({ ...type, class: this.className(type.class), members });
      }
      case "tuple":
        return { ...type, items: type.items.map((item) => this.part(item)) };
      case "union":
        return { ...type, variants: type.variants.map((variant) => this.part(variant)) };
      case "list":
        return sparse<described.PlainDefinition>({
          ...type,
          class: this.className(type.class),
          item: this.part(type.item),
          maxItems: limit(type.maxItems),
        });
    }
  }
}

export function describeSchema(schema: model.SchemaModel): DescribedSchema {
  const bindings = new Bindings(schema.playerData);
  // The schema's own classes have unique names, and keep them.
  for (const each of [...schema.entities, ...schema.structs, ...schema.bases]) bindings.nameOf(each.class);
  const describer = new Describer(bindings);
  const declared = {
    ...sparse<Pick<described.Declarations, "groups">>({ groups: schema.groups }),
    entities: schema.entities.map((entity) => describer.entity(entity)),
    ...sparse<Pick<described.Declarations, "structs">>({
      structs: schema.structs.map((each) => describer.struct(each)),
    }),
  };
  bindings.bases.push(...schema.bases.map((base) => describer.base(base)));
  const declarations = withHashes(DESCRIPTION_FORMAT, declared);
  return { description: { ...declarations, layout: layOutSchema(publicPart(declarations)) }, bindings };
}
