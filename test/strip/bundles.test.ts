import { cpSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { type Files, createProject, errorsOf, writeFiles } from "../codegen/project.js";
import { NETGEN, VAULT, bundle, createGame, planted, plantedIn, run } from "./project.js";

const ALL = plantedIn("SECRET", VAULT);
const PRACTICE = 'import { createServer } from "../generated/index.js"; export const start = () => createServer();';
let plain: string | undefined;

/** The vault's game, with more code in its page. Games that add nothing to the schema share its generated code. */
function withPage(code: string, more: Files = {}) {
  const files = { ...more, "src/page.ts": `${VAULT["src/page.ts"]}\n${code}` };
  if (Object.keys(more).some((name) => name.startsWith("schema/"))) return createGame({ ...VAULT, ...files });
  const root = createProject({});
  cpSync((plain ??= createGame(VAULT)), root, { recursive: true });
  writeFiles(root, files);
  return root;
}

test.each([
  ["standard decorators", {}],
  ["experimentalDecorators", { experimentalDecorators: true, useDefineForClassFields: false }],
  ["verbatimModuleSyntax", { verbatimModuleSyntax: true }],
])("a page and its source map have no server code, with %s", async (_name, options) => {
  const { text, warnings } = await run(createGame(VAULT, options));
  expect(planted("SECRET", text)).toEqual([]);
  expect(planted("PUBLIC", text)).toEqual(["PUBLIC_NAME", "PUBLIC_SYNCABLE"]);
  expect(text).not.toMatch(/database|driver/);
  expect(warnings).toEqual([]);
});

test("a build for Node keeps all code", async () => {
  expect(planted("SECRET", (await bundle(withPage(""), {}, { platform: "node" })).text)).toEqual(ALL);
});

test.each([
  ["in the page", 'import { start } from "./practice.js"; start();'],
  ["that is loaded later", 'import("./practice.js");'],
  ["in a worker", 'new Worker(new URL("./practice.ts", import.meta.url));'],
  ["from a namespace", 'import * as game from "../generated/index.js"; game.createServer();'],
  ["from a dynamic import", 'import("../generated/index.js").then(({ createServer: make }) => make());'],
  ["in a test game", 'import { createTestGame } from "netgen/testing"; createTestGame(null!);'],
])("a game that runs its server %s keeps all code", async (_name, code) => {
  const root = withPage(code, { "src/practice.ts": PRACTICE });
  expect(planted("SECRET", (await bundle(root)).text)).toEqual(ALL);
});

test.each([
  ["imports localConnector, and no server", 'import { localConnector } from "netgen"; console.log(localConnector);'],
  ["shares a file with the server's set-up", 'import { RATE } from "./shared.js"; console.log(RATE);'],
  ["loads the generated code later", 'const { createClient: make } = await import("../generated/index.js"); make();'],
  ["imports a type of the server", 'import type { host } from "./shared.js";'],
])("a page that %s runs no server", async (_name, code) => {
  const shared = `import { createServer } from "../generated/index.js";
    const WORD = "SECRET_WORD";
    export const RATE = 30;
    export function host() { return createServer({ tickRate: RATE, admit: (word) => word === WORD }); }`;
  expect(planted("SECRET", (await bundle(withPage(code, { "src/shared.ts": shared }))).text)).toEqual([]);
});

test("using a member that was left out is an error that names it", async () => {
  const page =
    'import { Vault } from "../schema/vault.js"; export { Vault }; export const cheat = (v: Vault) => v.roll();';
  const { exports, warnings } = await run(withPage(page));
  expect(warnings).toEqual([expect.stringMatching(/^src\/page.ts:3:\d+ - warning: Vault.roll has @serverOnly/)]);
  const vault = new exports.Vault();
  expect(() => vault.roll()).toThrow("Vault.roll is server code");
  expect(() => vault.table).toThrow("Vault.table is server code");
  expect(() => (vault.table = 1)).toThrow("Vault.table is server code");
  expect(() => vault.answer).toThrow("Vault.answer is server code");
});

test("overrides, aliased markers, mixins and every kind of member lose their server code", async () => {
  const files = {
    "schema/more.ts": `${NETGEN}
      import * as net from "netgen";
      import { Vault } from "./vault.js";
      const open = request({ from: "anyone" });
      function Payable<B extends abstract new (...args: any[]) => Entity>(Base: B) {
        abstract class Payable extends Base { @open pay(): void { console.log("SECRET_MIXIN"); } }
        return Payable;
      }
      @entity() export class Safe extends Payable(Vault) {
        static readonly ODDS = { gold: "SECRET_STATIC" };
        static readonly SIZE = "PUBLIC_STATIC";
        override answer = "SECRET_REDECLARED";
        @saved() hint = "PUBLIC_READ";
        @saved() shape = "PUBLIC_STRUCTURAL";
        @sync({ onChange: "shine" }) glow = 0;
        @saved() @serverOnly() pin = "SECRET_BOTH";
        @net.serverOnly() static KEY = "SECRET_KEY";
        @serverOnly() #salt = "SECRET_SALT";
        @serverOnly() get odds() { return "SECRET_GETTER" + this.#salt; }
        set odds(value: string) { console.log("SECRET_SETTER"); }
        override async redeem(code = "SECRET_DEFAULT") { return this.mix() + Safe.ODDS.gold + Safe.SIZE + Kinds.ONE + this.hint + this.shape; }
        override roll() { this.shine(); return "SECRET_OVERRIDE"; }
        override pay() { console.log("SECRET_PAY"); }
        private mix() { return "SECRET_HELPER"; }
        private shine() { return "PUBLIC_CALLBACK"; }
        override onConstructed() { console.log(Safe.SIZE, this.hint, draw(this), { answer: 1 }.toString(), reply().answer); }
      }
      class Kinds { static readonly ONE = "PUBLIC_LISTED"; }
      export const kinds = Object.values(Kinds);
      const draw = ({ shape }: { shape: string }) => shape;
      const reply = () => ({ answer: 4, ok: true });`,
  };
  const { text } = await run(withPage('export { kinds } from "../schema/more.js";', files));
  expect(planted("SECRET", text)).toEqual([]);
  expect(planted("PUBLIC", text)).toEqual(plantedIn("PUBLIC", { ...VAULT, ...files }));
});

test("a saved field's initializer stays only if the page can mean that field by its name", async () => {
  const root = withPage(
    `import { each } from "lists";
    import { Door } from "../schema/door.js";
    export const listen = () => addEventListener("keydown", (event) => event.code);
    export const read = (doors: Door[]) => each(doors, (door) => door.hint);
    export const guess = (thing: any) => thing.note;`,
    {
      "schema/door.ts": `${NETGEN} @entity() export class Door extends Entity {
        @saved() code = "SECRET_CODE"; @saved() hint = "PUBLIC_HINT"; @saved() note = "PUBLIC_NOTE"; }`,
      "node_modules/lists/index.js": "export const each = (list, visit) => list.map(visit);",
      "node_modules/lists/index.d.ts": "export function each<T>(list: T[], visit: (item: T) => unknown): void;",
    },
  );
  const { text, warnings } = await bundle(root);
  expect(planted("SECRET", text)).toEqual([]);
  expect(planted("PUBLIC", text)).toEqual(expect.arrayContaining(["PUBLIC_HINT", "PUBLIC_NOTE"]));
  expect(warnings).toEqual([expect.stringContaining("the initializer of Door.note stays")]);
});

test("constants go through barrels, namespaces and default exports, and the page keeps its own", async () => {
  const files = {
    "schema/shop.ts": `${NETGEN}
      import main, { A, B, C, tools, Pool } from "../src/barrel.js";
      import * as mixed from "../src/mixed.js";
      const one = "SECRET_FIRST", two = "PUBLIC_SECOND", three = "SECRET_THIRD";
      const { deep } = { deep: "SECRET_PATTERN" };
      const odds = new Map<string, number>();
      for (const name of ["SECRET_FILLER"]) odds.set(name, 1);
      enum Rarity { Rare = "SECRET_ENUM" }
      class Roller { name = "SECRET_CLASS"; }
      export function peek() { return one + "SECRET_UNUSED"; }
      @entity() export class Shop extends Entity {
        @sync() sign = [two, B, mixed.shown].join();
        @request() async buy(): Promise<void> {
          console.log(one, two, three, deep, odds, Rarity, new Roller(), main, A, B, C, tools.D, mixed.hidden, Pool);
          await import("../src/late.js");
        }
      }`,
    "src/barrel.ts": `export { A, B } from "./ab.js"; export * from "./c.js"; export * as tools from "./d.js";
      export { Pool } from "driver"; export default ["SECRET_DEFAULT"];`,
    "src/ab.ts": 'const A = "SECRET_A"; const B = "PUBLIC_B"; export { A, B };',
    "src/c.ts": 'export const C = "SECRET_C"; console.log("SECRET_EFFECT");',
    "src/d.ts": 'export const D = "SECRET_D";',
    "src/late.ts": 'console.log("SECRET_LATE");',
    "src/mixed.ts": 'export const shown = "PUBLIC_SHOWN"\nexport const hidden = "SECRET_HIDDEN"\n;[1].forEach(String)',
  };
  const { text } = await run(withPage("", files));
  expect(planted("SECRET", text)).toEqual([]);
  expect(planted("PUBLIC", text)).toEqual(plantedIn("PUBLIC", { ...VAULT, ...files }));
});

test("a constant goes with the server code that reads it, in a class or in a function too", async () => {
  const root = withPage('export { Mine } from "../schema/mine.js";', {
    "schema/mine.ts": `${NETGEN}
      let made = 0;
      class Note { private text = "PUBLIC_PLAIN"; @serverOnly() read() { return this.text; } }
      @entity() export class Mine extends Entity {
        private readonly codes = ["SECRET_FIELD"];
        #salt = "SECRET_SALT";
        static ODDS = ["SECRET_STATIC"];
        private pick = () => "SECRET_ARROW";
        private serial = ++made;
        private shared = "PUBLIC_SHARED";
        readonly width = "PUBLIC_OPEN";
        private get best() { return "SECRET_GETTER"; }
        @request() dig(): void {
          console.log(this.codes, this.#salt, Mine.ODDS, this.pick(), this.serial, this.shared, this.width, this.best);
        }
        look() {
          const seen = [made, this.shared, JSON.stringify(new Note())];
          const loot = ["SECRET_LOCAL"];
          const drop = () => "SECRET_CLOSURE" + loot;
          const count = seen.push("PUBLIC_PUSHED");
          if (this.world?.server) console.log(drop(), roll(), count, seen);
          return seen;
          function roll() { const unused = "SECRET_INNER"; }
        }
      }`,
  });
  const { exports, text } = await run(root);
  expect(planted("SECRET", text)).toEqual([]);
  const mine = Object.defineProperty(new exports.Mine(), "world", { value: { server: null } });
  expect([...mine.look(), mine.width]).toEqual([
    1,
    "PUBLIC_SHARED",
    '{"text":"PUBLIC_PLAIN"}',
    "PUBLIC_PUSHED",
    "PUBLIC_OPEN",
  ]);
  expect(() => mine.codes).toThrow("Mine.codes is server code");
});

test("a table goes with the checks and the unused constants that read it, unless those do something", async () => {
  const root = withPage("", {
    "schema/loot.ts": `${NETGEN}
      import { settings } from "stage";
      const LOOT = [{ item: "SECRET_ITEM", weight: 100 }];
      export const ITEMS = LOOT.map(({ item }) => item);
      let total = 0;
      for (const { weight } of LOOT) total += weight;
      if (LOOT.some(({ weight }) => weight < 0)) throw new Error("SECRET_CHECK");
      const LOGGED = "PUBLIC_LOGGED", A = "PUBLIC_GLOBAL", B = "PUBLIC_SETTING", C = "PUBLIC_STARTED";
      console.log(LOGGED);
      Object.assign(globalThis, { A });
      const set = (value: string) => (settings.mode = value);
      const mode = set(B);
      const engine = () => settings.engine;
      const started = engine().start(C);
      @entity() export class Drop extends Entity { @request() roll(): void { console.log(LOOT, total, LOGGED, A, B, C); } }`,
    "node_modules/stage/index.js": "export const settings = {};",
  });
  const { text } = await bundle(root);
  expect(planted("SECRET", text)).toEqual([]);
  expect(planted("PUBLIC", text).join()).toMatch(/GLOBAL.*LOGGED.*SETTING.*STARTED/);
});

test("a database that a schema file sets up goes with its requests, and the page's own objects stay", async () => {
  const root = withPage('import { Stage } from "stage"; const stage = new Stage(); stage.show("PUBLIC_STAGE");', {
    "schema/bank.ts": `${NETGEN}
      import { Pool } from "driver";
      import { Stage } from "stage";
      const db = new Pool("SECRET_URL");
      db.on("error", (error: unknown) => console.error("SECRET_LISTENER", error));
      db.query("SECRET_SQL").catch(console.error);
      const both = new Stage();
      both.show("PUBLIC_BOTH");
      @entity() export class Bank extends Entity {
        @request() pay(): void { db.query(both); }
        override onConstructed() { both.show(""); }
      }`,
    "node_modules/stage/index.js": "export class Stage { show() {} }",
  });
  const { text } = await bundle(root);
  expect(planted("SECRET", text)).toEqual([]);
  expect(planted("PUBLIC", text)).toEqual(expect.arrayContaining(["PUBLIC_BOTH", "PUBLIC_STAGE"]));
});

test("what only the server reads stays, with a warning, if making it changes what the page reads", async () => {
  const root = withPage('export { ITEMS, LAST, ORDER } from "../schema/forge.js";', {
    "schema/forge.ts": `${NETGEN}
      import { FIRST } from "../src/first.js";
      import { SECOND } from "../src/second.js";
      import { AXE } from "../src/axes.js";
      import { ITEMS, ORDER, add, define, nextId } from "../src/items.js";
      const SWORD = define("sword"), BOW = add(ITEMS, "bow"), SOME = ["cap"].map(define), SKIPPED = nextId();
      const RARE = ITEMS.filter((name) => name !== "SECRET_FILTER");
      const LAST = nextId() + SECOND;
      export { ITEMS, LAST, ORDER };
      @entity() export class Forge extends Entity {
        @request() make(): void { console.log(FIRST, AXE, SWORD, BOW, SOME, SKIPPED, RARE); }
      }
      import "../src/first.js";`,
    "src/items.ts": `export const ITEMS: string[] = []; export const ORDER: string[] = []; let id = 0;
      export const nextId = () => id++;
      export function add(list: string[], name: string) { list.push(name); return name; }
      export const define = (name: string) => add(ITEMS, name);`,
    "src/axes.ts": 'import { define } from "./items.js"; export const AXE = "axe"; define(AXE);',
    "src/first.ts": 'import { ORDER } from "./items.js"; export const FIRST = "SECRET_FIRST"; ORDER.push("first");',
    "src/second.ts": 'import { ORDER } from "./items.js"; export const SECOND = 10; ORDER.push("second");',
  });
  const { exports, text, warnings } = await run(root);
  expect({ ...exports }).toEqual({ ITEMS: ["axe", "sword", "bow", "cap"], LAST: 11, ORDER: ["first", "second"] });
  expect(planted("SECRET", text)).toEqual([]);
  expect(warnings).toContainEqual(
    expect.stringMatching(/forge\.ts:\d+:\d+ - warning: SWORD stays .* may change ITEMS/),
  );
});

describe("the option serverOnly", () => {
  const serverOnly = ["src/database.ts", "driver"];

  test("lets a request use what it lists", async () => {
    expect(planted("SECRET", (await bundle(withPage(""), { serverOnly })).text)).toEqual([]);
  });

  test("fails a page that imports it, and shows the chain", async () => {
    const root = withPage('import "./menu.js";', { "src/menu.ts": 'import { ask } from "./database.js"; ask("");' });
    await expect(bundle(root, { serverOnly })).rejects.toThrow("src/page.ts → src/menu.ts → src/database.ts");
    await expect(bundle(root, { serverOnly: ["driver"] })).rejects.toThrow("src/menu.ts → src/database.ts → driver");
    await expect(bundle(root, { serverOnly: ["./src/data*"] })).rejects.toThrow("src/database.ts");
  });

  test("fails a page that keeps all code because it runs a server", async () => {
    const root = withPage('import("./practice.js");', { "src/practice.ts": PRACTICE });
    await expect(bundle(root, { serverOnly })).rejects.toThrow("it runs a server: src/page.ts → src/practice.ts");
  });

  test("must be a list", async () => {
    await expect(bundle("", { serverOnly: "src" as never })).rejects.toThrow("`serverOnly` must be a list of globs");
  });
});

test("an alias that only the bundler knows loses the page nothing", async () => {
  const root = withPage('import { LOOT } from "tables"; export const size = LOOT.size;');
  expect((await run(root, { alias: { tables: "./schema/tables.ts" } })).exports.size).toBe(1);
});

test("a file that does not parse fails the build, and the error quotes none of it", async () => {
  const root = withPage("");
  writeFiles(root, { "schema/vault.ts": VAULT["schema/vault.ts"]!.replace("Promise<string> {", "Promise<string>") });
  const error = await bundle(root).catch((error) => error);
  expect(error.message).toContain("Mend the syntax");
  expect(planted("SECRET", JSON.stringify(error.errors))).toEqual([]);
});

test.each([
  ["@serverOnly() @sync() x = 0;", "Cat.x has @serverOnly, but @sync sends it"],
  ["@rpc() @serverOnly() purr(): void {}", "Cat.purr has @serverOnly, but clients run it"],
  ["@serverOnly() override onConstructed() {}", "Cat.onConstructed has @serverOnly, but clients run it"],
  ["@serverOnly x = 0;", "@serverOnly on Cat.x is not called"],
])("codegen refuses `%s`", (member, cause) => {
  expect(errorsOf({ "schema/cat.ts": `${NETGEN} @entity() export class Cat extends Entity { ${member} }` })).toContain(
    cause,
  );
});
