import { beforeAll, describe, expect, test } from "vitest";
import type { Description } from "../../runtime/world/schema/description.js";
import {
  F64,
  IMPORTS,
  U8,
  U16,
  createProject,
  entityFile,
  entityOf,
  fieldOf,
  generateAt,
  generatedFile,
  descriptionOf,
  named,
} from "./project.js";

const FILES = {
  "schema/units.ts": `${IMPORTS}
    export interface PlayerData { name: string }
    @entity({ to: "team", position: ["x", "y"], updateable: false })
    export abstract class Unit extends Pawn {
      @sync({ interpolated: true }) x = 0;
      @sync({ lagCompensated: true, group: undefined }) y = 0;
      @sync() health: u8 = 10;
      @rpc() shout(volume: u8): void {}
      @rpc({ to: "owner" }) whisper(text: string): void {}
    }
    export abstract class Carrier<T> extends Unit {
      @sync() cargo: T | null = null;
      @rpc() drop(item: T, spare: T[]): void {}
    }
    abstract class Hidden<U> extends Carrier<U> {}
    @entity({ updateable: true })
    export default class Truck extends Hidden<u16> {
      override health: u8 = 99;
      @sync({ to: "owner", group: "private", rollback: "never", onChange: "moved" }) override y = 1;
      protected moved(): void {}
      override drop(_renamed: u16): void {}
      @rpc({ to: "others", group: "chat", predicted: true, onServer: true }) override shout(volume: u8): void {}
    }
    export class ServerTruck extends Truck { secret = 1; }`,
  "schema/control.ts": `${IMPORTS}
    import type Truck from "./units.js";
    import { Command } from "../shared/command.js";
    abstract class Base<I> extends HumanController<I, Truck> {}
    @entity() export class Driver extends Base<Command> {
      @request({ args: { ids: { maxLength: 3 }, names: { maxLength: 5, maxItems: 2 } } })
      order(ids: readonly u8[], names: string[], truck: Truck, count: u8 = 1, note?: string | null): void {}
      @request({ from: "anyone", reply: { max: 9 } }) async ask(): Promise<u8> { return 1; }
      @request() async confirm({ fire }: Command) {}
    }
    @entity() export class Watcher extends HumanController {}
    @entity() export class Bot extends AiController<Truck> {}
    @entity() class Rules extends Singleton {}
    export { Rules as GameRules };`,
  "schema/世界/ёж.ts": `\uFEFF${IMPORTS}\r
    import { Tagged } from "../../shared/tagged.js";\r
    @entity({ position: "pos" }) export class Ёж extends Tagged(Pawn) {\r
      @sync({ fields: ["x", "y", "z"] }) pos = { x: 0, y: 0, z: 0 };\r
      @sync() 体力: u8 = 1;\r
      @sync() "two words" = false;\r
    }\r
    @entity({ position: ["pos.x", "pos.z"] }) export class Flat extends Ёж {}\r
    @entity({ position: "at" }) export class Tile extends Entity { @sync() at: [u8, u8] = [0, 0]; }`,
  "schema/syncables.ts": `${IMPORTS}
    class Cell<T> extends Syncable {
      @sync({ to: "owner" }) value: T;
      @rpc() reset(value: T): void {}
      constructor(value: T) { super(); this.value = value; }
    }
    class Bag extends SyncList<u8> {}
    class Gear extends Syncable {
      @sync() readonly slot = new Cell<u8>(0);
      @sync({ group: "gear" }) readonly bag = new Bag();
    }
    @entity() export class Knight extends Entity {
      @sync({ rollback: "always" }) readonly gear: Gear;
      @sync() readonly timer = new SyncTimer();
      constructor() { super(); this.gear = new Gear(); }
    }`,
  "schema/units.test.ts": `${IMPORTS} @entity() export class OnlyInTests extends Entity {}`,
  "shared/command.ts": `${IMPORTS}
    abstract class Buttons { @sync() fire = false; }
    @struct() export class Command extends Buttons { @sync({ maxLength: 9 }) chat = ""; }
    @struct() export class Unused { @sync() when = new Date(); }`,
  "shared/tagged.ts": `${IMPORTS}
    export function Tagged<B extends abstract new (...args: any[]) => Entity>(base: B) {
      abstract class WithTag extends base { @sync() tag: u8 = 2; }
      return WithTag;
    }`,
};

let root: string;
let schema: Description;
beforeAll(() => {
  root = createProject(FILES);
  schema = generateAt(root);
});

const generated = (name: string) => generatedFile(root, name);

const names = (items: readonly { name: string }[] = []) => items.map(({ name }) => name);

describe("the schema", () => {
  test("lists marked concrete entities by name, each with its base and its recipients", () => {
    expect(schema.entities.map((entity) => `${entity.name} ${entity.base} ${entity.to ?? "all"}`)).toEqual([
      "Bot AiController owner",
      "Driver HumanController owner",
      "Flat Pawn all",
      "Knight Entity all",
      "Rules Singleton all",
      "Tile Entity all",
      "Truck Pawn team",
      "Watcher HumanController owner",
      "Ёж Pawn all",
    ]);
  });

  test("takes in the structs that it uses from outside its folder, and no others", () => {
    expect(schema.structs!.map(({ name, fields }) => [name, names(fields)])).toEqual([["Command", ["fire", "chat"]]]);
    expect(generated("command.ts")).toContain('from "../shared/command.js"');
  });

  test("gives the exported abstract classes views, generic or not", () => {
    const views = [...generated("client.ts").matchAll(/interface (\w+View) \{\s+readonly x: number;/g)];
    expect(views.map(([, name]) => name)).toEqual(["CarrierView", "UnitView"]);
  });

  test("collects sync groups and PlayerData", () => {
    expect(schema.groups).toEqual(["chat", "gear", "private"]);
    expect(generated("client.ts")).toMatch(/PlayerData.* from "..\/schema\/units.js"/);
  });

  test("imports default and renamed exports", () => {
    expect(generated("truck.ts")).toContain("default as Truck");
    expect(generated("rules.ts")).toContain("GameRules as Rules");
  });
});

describe("inheritance", () => {
  test("fields of generic bases come first, with their type arguments", () => {
    expect(names(entityOf(schema, "Truck").fields)).toEqual(["x", "y", "health", "cargo"]);
    expect(fieldOf(schema, "Truck", "cargo").type).toEqual({ kind: "nullable", inner: U16 });
  });

  test("a mixin's fields are inherited, and names may be in any script", () => {
    expect(names(entityOf(schema, "Ёж").fields)).toEqual(["tag", "pos", "体力", "two words"]);
  });

  test("a redeclared field takes the new initializer, and the new marker if it has one", () => {
    expect(fieldOf(schema, "Truck", "health").initial).toBe(99);
    expect(fieldOf(schema, "Truck", "y")).toEqual({
      name: "y",
      type: F64,
      initial: 1,
      to: "owner",
      group: "private",
      rollback: "never",
      onChange: "moved",
    });
  });

  test("a marked override replaces an RPC, and an unmarked one keeps it", () => {
    const { rpcs } = entityOf(schema, "Truck");
    expect(names(rpcs)).toEqual(["shout", "whisper", "drop"]);
    expect(named(rpcs, "shout")).toMatchObject({ to: "others", group: "chat", predicted: true, onServer: true });
    expect(named(rpcs, "drop").parameters).toEqual([
      { name: "item", type: U16 },
      { name: "spare", type: { kind: "array", item: U16 } },
    ]);
  });

  test("class options and markers are inherited", () => {
    expect(entityOf(schema, "Truck")).toMatchObject({
      extends: ["Hidden", "Carrier", "Unit"],
      to: "team",
      updateable: true,
      server: { position: [["x"], ["y"]] },
    });
    expect(fieldOf(schema, "Truck", "x").interpolated).toBe(true);
  });
});

test.each([
  ["Ёж", ["pos.x", "pos.y", "pos.z"]],
  ["Flat", ["pos.x", "pos.z"]],
  ["Tile", ["at.0", "at.1"]],
])("the position of %s is %j", (name, paths) => {
  expect(entityOf(schema, name).server?.position?.map((path) => path.join("."))).toEqual(paths);
});

test("args may leave out the underscore of an unused parameter", () => {
  const members = `
    @rpc({ args: { text: { maxLength: 9 } } }) say(_text: string): void {}
    @rpc({ args: { text: { maxLength: 9 } } }) both(_text: string, text: string): void {}`;
  const { rpcs } = entityOf(descriptionOf({ "schema/crier.ts": entityFile("Crier", members) }), "Crier");
  expect(rpcs!.map(({ parameters }) => parameters!.map(({ type }) => type))).toEqual([
    [{ kind: "string", maxLength: 9 }],
    [{ kind: "string" }, { kind: "string", maxLength: 9 }],
  ]);
});

describe("controllers", () => {
  test("the input is found through a generic base", () => {
    expect(entityOf(schema, "Driver").input).toBe("Command");
    expect(entityOf(schema, "Watcher").input).toBeUndefined();
  });

  test("arguments may be arrays, references and optional", () => {
    expect(named(entityOf(schema, "Driver").requests, "order").parameters!.map(({ type }) => type)).toEqual([
      { kind: "array", item: U8, maxItems: 3 },
      { kind: "array", item: { kind: "string", maxLength: 5 }, maxItems: 2 },
      { kind: "reference", classes: ["Truck"] },
      { kind: "optional", inner: U8 },
      { kind: "optional", inner: { kind: "nullable", inner: { kind: "string" } } },
    ]);
  });

  test("a request replies with nothing, an empty promise or a value", () => {
    expect(entityOf(schema, "Driver").requests!.map(({ from, reply }) => [from, reply])).toEqual([
      [undefined, undefined],
      ["anyone", { kind: "integer", min: 0, max: 9 }],
      [undefined, "empty"],
    ]);
  });
});

describe("syncables", () => {
  test("they nest, take type arguments and have RPCs", () => {
    const cell = {
      name: "Cell",
      fields: [{ name: "value", type: U8, to: "owner" }],
      rpcs: [{ name: "reset", parameters: [{ name: "value", type: U8 }] }],
    };
    expect(fieldOf(schema, "Knight", "gear")).toMatchObject({
      rollback: "always",
      type: {
        kind: "syncable",
        name: "Gear",
        fields: [{ type: cell }, { group: "gear", type: { kind: "list", item: U8 } }],
      },
    });
  });

  test("a SyncTimer is three fields on the wire", () => {
    expect(fieldOf(schema, "Knight", "timer").type).toEqual({ kind: "timer" });
    const paths = named(schema.layout.entities, "Knight").fields.map(({ path }) => path.join("."));
    expect(paths).toEqual(["gear.slot.value", "timer.startTick", "timer.pausedTick", "timer.seconds"]);
  });
});
