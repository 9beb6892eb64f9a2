/** Hand-made models, for shapes of schema that would be tedious to write out. */
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { emit } from "../../generator/emit/index.js";
import type { ClassRef, EntityModel, FieldModel, SchemaModel, StructModel, ValueType } from "../../generator/model.js";
import type { Protocol } from "../../runtime/world/schema/protocol.js";

export const U8: ValueType = { kind: "integer", min: 0, max: 255 };

const DECLARED = { options: {}, members: [] };
const CLASSES = "/game/schema/classes.ts";

export function classRef(name: string, module: string = CLASSES): ClassRef {
  return { name, module, exportName: name, typeParameterCount: 0 };
}

export function field(name: string, type: FieldModel["type"], rest: Partial<FieldModel> = {}): FieldModel {
  const plain = { group: null, interpolated: false, lagCompensated: false, rollback: null, onChange: null };
  return { name, type, initial: undefined, to: "all", ...plain, ...rest };
}

export function structModel(name: string, fields: FieldModel[]): StructModel {
  return { class: classRef(name), declared: DECLARED, fields };
}

export function entityModel(name: string, fields: FieldModel[], rest: Partial<EntityModel> = {}): EntityModel {
  const plain = { updateable: null, position: null, input: null, rpcs: [], requests: [] };
  return { class: classRef(name), declared: DECLARED, base: "Entity", to: "all", fields, ...plain, ...rest };
}

export function schemaModel(entities: EntityModel[], rest: Partial<SchemaModel> = {}): SchemaModel {
  return { entities, structs: [], bases: [], groups: [], playerData: null, ...rest };
}

export function emitModel(model: SchemaModel): Map<string, string> {
  return emit(model, { outDir: "/game/generated" });
}

/** Writes a model's code, and an empty class for each of its classes, to a folder that lasts for the test. */
export function writeModel(model: SchemaModel): string[] {
  const root = mkdtempSync(join(tmpdir(), "netgen-emit-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  mkdirSync(join(root, "schema"));
  const classes = [...model.entities, ...model.structs].map((one) => `export class ${one.class.name} {}\n`);
  writeFileSync(join(root, "package.json"), '{ "type": "module" }');
  writeFileSync(join(root, "schema/classes.ts"), classes.join(""));
  return [...emitModel(model)]
    .map(([name, text]) => {
      const file = join(root, "generated", name);
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, text);
      return file;
    })
    .filter((file) => file.endsWith(".ts"));
}

export async function loadModel(model: SchemaModel): Promise<Protocol> {
  const index = writeModel(model).find((file) => file.endsWith("index.ts"))!;
  return ((await import(index)) as { protocol: Protocol }).protocol;
}

export const AWKWARD_TEXT = ['"', "'", "`${a}`", "*/", "\\", "\n", "\u2028", "{{x}}", "$&", "// lead(", "\u202e"];
export const AWKWARD_NAMES = [
  "constructor",
  "__proto__",
  "words",
  "lead",
  "readMode",
  "value0",
  "名前",
  "a b",
  "0",
  "*/",
];

const EMPTY = structModel("Fields", []);
const ITEM = structModel("lead", [
  field("owner", { kind: "reference", classes: [classRef("Index")], optional: true }),
  field("nothing", { kind: "struct", struct: EMPTY }),
]);
const CHOICE: ValueType = { kind: "enum", values: AWKWARD_TEXT };
const CALL = { to: "all", group: null, predicted: false, onServer: false } as const;

/** Names and text that collide with generated code, and types with nothing or next to nothing in them. */
export const AWKWARD_SCHEMA: SchemaModel = schemaModel(
  [
    entityModel(
      "Index",
      AWKWARD_NAMES.map((name) => field(name, U8, { interpolated: true, lagCompensated: true })),
    ),
    entityModel("INDEX", [
      field("choice", CHOICE, { group: '"*/' }),
      field("text", { kind: "string", maxLength: 99 }, { initial: AWKWARD_TEXT.join("") }),
    ]),
    entityModel("Math", [
      field("angle", { kind: "angle", bits: 1 }),
      field("fixed", { kind: "quantized", min: 5, max: 5, step: 1 }),
      field("only", { kind: "enum", values: ["one"] }),
      field("empty", { kind: "nullable", inner: { kind: "struct", struct: EMPTY } }),
      field("maybe", { kind: "nullable", inner: CHOICE }),
      field("turn", { kind: "nullable", inner: { kind: "quaternion", bits: 4, class: null } }),
      field("bytes", { kind: "nullable", inner: { kind: "bytes", maxLength: 1 } }),
      field("none", { kind: "tuple", items: [] }),
    ]),
    entityModel(
      "戦士",
      [
        field("list", { kind: "list", item: { kind: "struct", struct: ITEM } }, { to: "team" }),
        field("a b", { kind: "map", key: { kind: "string", maxLength: 4 }, item: { kind: "nullable", inner: CHOICE } }),
        field("ab", { kind: "set", item: { kind: "quaternion", bits: 24, class: null } }),
      ],
      {
        rpcs: AWKWARD_NAMES.map((name) => ({
          ...CALL,
          name,
          parameters: [
            {
              name,
              type: {
                kind: "array",
                maxItems: 2,
                item: { kind: "array", maxItems: 2, item: { kind: "tuple", items: [] } },
              },
            },
            {
              name: "last",
              type: { kind: "optional", inner: { kind: "nullable", inner: { kind: "bytes", maxLength: 2 } } },
            },
          ],
        })),
      },
    ),
  ],
  { structs: [EMPTY, ITEM], groups: ['"*/'] },
);
