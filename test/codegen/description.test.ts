import { createHash } from "node:crypto";
import { join } from "node:path";
import { Server, forServer } from "netgen/codegen/v2-server";
import { expect, test } from "vitest";
import { publicDescription } from "../../runtime/description/protocols.js";
import { publicPart } from "../../runtime/description/public-part.js";
import { clientProtocol } from "../fixtures/samples/generated/client.js";
import { createClient, createServer, protocol } from "../fixtures/samples/generated/index.js";
import { GENERATED_FOLDERS, descriptionIn, filesIn, generatedFolder } from "./generated-files.js";
import { IMPORTS, descriptionOf, named } from "./project.js";

const SAMPLES = generatedFolder("samples");
const description = descriptionIn(SAMPLES);
const U8 = { kind: "integer", min: 0, max: 255 };
const entityNamed = (name: string) => named(description.entities, name);

test("schema.json names the types, the members of enums, old names and flags", () => {
  expect(entityNamed("Texts").fields).toEqual([
    { name: "name", type: { kind: "string", maxLength: 20 }, initial: "none", was: ["title"] },
    { name: "bytes", type: { kind: "bytes" } },
    {
      name: "mood",
      type: {
        kind: "enum",
        values: [0, 1],
        names: [
          ["Calm", 0],
          ["Angry", 1],
        ],
      },
      initial: 0,
    },
  ]);
  expect(entityNamed("Floats").fields.map(({ initial }) => initial)).toEqual(["NaN", 0.5, "5"]);
  expect(entityNamed("Smooth")).toMatchObject({ server: { position: [["x"], ["y"]] } });
  expect(named(entityNamed("Smooth").fields, "x")).toMatchObject({ interpolated: true, lagCompensated: true });
  expect(entityNamed("Calls")).toMatchObject({
    base: "HumanController",
    to: "owner",
    input: "Stick",
    rpcs: [{ name: "ring" }, { name: "announce" }, { name: "flash", predicted: true }],
    requests: [{ name: "order", parameters: [{ name: "count", type: U8 }], reply: { kind: "boolean" } }],
  });
  expect(named(description.structs!, "Stick").fields[1]).toMatchObject({ name: "jump", once: true });
  expect(description.layout.inputs).toMatchObject([{ name: "Stick", size: 2 }]);
});

test("the public part has nothing that only saves or the server use", () => {
  expect(JSON.stringify(description)).toMatch(/secretPin.*secretPrize.*secretCode/);
  expect(JSON.stringify(publicPart(description))).not.toMatch(/secret[A-Z]|Prize|"save"|"server"|"position"/);
});

test("of the generated code, only the server's private part names a saved field, and no file has its initializer", () => {
  const holding = (pattern: RegExp) => filesIn(SAMPLES).flatMap(({ name, text }) => (pattern.test(text) ? name : []));
  expect(holding(/secret(Pin|Prize|Code)|\bPrize\b/)).toEqual(["schema.json", "server/private.ts"]);
  expect(holding(/planted initializer/)).toEqual([]);
});

test("a client starts without knowing the saved fields, and a server checks them", () => {
  expect(createClient().status).toBe("idle");
  expect(createServer().players).toHaveLength(0);
  expect(() => new Server(forServer(clientProtocol))).toThrow("Secrets.secretPrize is not in the generated code");
});

test.each(GENERATED_FOLDERS)("the game that runs from %s has the public part of its schema.json", async (folder) => {
  const { $comment: _comment, wireVersion: _version, ...file } = descriptionIn(folder);
  const { protocol: running }: { protocol: typeof protocol } = await import(join(folder, "index.ts"));
  expect(publicDescription(running)).toEqual(publicPart(file));
  expect(file.layout.hasViews ?? false).toBe(running.entities.some(({ rewind }) => rewind));
});

test("the recipe in the manual gives the hash, from the file alone", () => {
  const unhashed = [
    "$comment",
    "wireVersion",
    "layout",
    "hash",
    "was",
    "extends",
    "label",
    "onChange",
    "updateable",
    "subclasses",
  ];
  const sorted = (_key: string, value: unknown) =>
    value?.constructor === Object
      ? Object.fromEntries(
          Object.entries(value)
            .filter(([key]) => !unhashed.includes(key))
            .sort(([a], [b]) => (a < b ? -1 : 1)),
        )
      : value;
  const text = JSON.stringify(publicPart(description), sorted);
  expect(createHash("sha256").update(text).digest("hex").slice(0, 16)).toBe(protocol.hash);
});

const BEFORE = `
  export enum Kind { Sword, Potion }
  @struct() export class Pad { @sync() fire = false; }
  @entity() export class A extends HumanController<Pad> {
    @sync() x: u8 = 0; @sync() kind = Kind.Sword; @sync() stock: Partial<Record<Kind, u8>> = {}; moved() {}
  }`;
const describedWith = (from: string, to: string) =>
  descriptionOf({ "schema/game.ts": `${IMPORTS}\nimport { saved } from "netgen";${BEFORE.replace(from, to)}` });
const hashesOf = ({ hash, entities }: ReturnType<typeof descriptionOf>) => [hash, entities[0]!.hash];
let before: string[] | undefined;
const hashesBefore = () => (before ??= hashesOf(describedWith("", "")));

test.each([
  ["a field has another name", "x: u8", "y: u8"],
  ["a field has another range", "x: u8", "x: u16"],
  ["a field has another default", "x: u8 = 0", "x: u8 = 1"],
  ["a field is for the owner", "@sync() x", '@sync({ to: "owner" }) x'],
  ["an enum is reordered", "Sword, Potion }", "Potion, Sword }"],
  ["an input is taken once", "@sync() fire", "@sync({ once: true }) fire"],
])("it is another schema, and another class, when %s", (_, from, to) => {
  expect(hashesOf(describedWith(from, to)).filter((hash) => hashesBefore().includes(hash))).toEqual([]);
});

test("it is the same schema after changes that no byte on the wire depends on", () => {
  const options = '@entity({ was: "B", priority: 3, updateable: true, save: false })';
  const changed = `@struct() export class Vault { @saved() pin = 1; }
    ${options} export class A extends HumanController<Pad> {
    @saved() vault = new Vault(); @sync({ onChange: "moved", was: "z", save: false }) x`;
  const from = "@entity() export class A extends HumanController<Pad> {\n    @sync() x";
  const after = describedWith(from, changed);
  expect(after.structs).toHaveLength(2);
  expect(hashesOf(after)).toEqual(hashesBefore());
});
