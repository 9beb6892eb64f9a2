import { expect, test } from "vitest";
import { type Files, IMPORTS, errorsOf, tsconfig } from "./project.js";

/** Each line that ends in `// !` must be named by an error, and no other line may be. */
async function expectErrors(name: string, files: Files): Promise<void> {
  const errors = errorsOf(files);
  const marked = Object.entries(files).flatMap(([file, text]) =>
    (text ?? "").split("\n").flatMap((line, index) => (line.endsWith("// !") ? `${file}:${index + 1}` : [])),
  );
  const reported = [...errors.matchAll(/^(\S+:\d+):\d+ - error/gm)].map((match) => match[1]);
  expect(new Set(reported), errors).toEqual(new Set(marked));
  await expect(errors).toMatchFileSnapshot(`__snapshots__/diagnostics/${name}.txt`);
}

test("types that cannot be sent", async () => {
  await expectErrors("types", {
    "schema/types.ts": `${IMPORTS}
import type { Gone } from "./gone.js";
enum Random { A = Math.random() }
export class Sized { constructor(public x: number) {} }
class Local { x = 0; }
interface Chain { next: Chain | null }
interface Ring { next: Ring }
interface Growing<T> { next?: Growing<T[]> }
type Endless = [u8, Endless];
@struct() export abstract class Shape {}
@struct() export class Link {
  @sync() next: Link | null = null;
  @sync() items = new SyncList<u8>(); // !
}
class Tree extends Syncable {
  @sync() child: Tree = new Tree(); // !
}
export class ServerBad extends Entity {}
@entity() export class Box<T> extends Entity {
  @sync() content!: T; // !
}
@entity() export class Bad extends Entity {
  @sync() born = new Date(); // !
  @sync() scores = new Map<string, u8>();
  @sync() list: u8[] = [];
  @sync() anything: any = 0; // !
  @sync() missing!: Gone; // !
  @sync() callback = () => {}; // !
  @sync() kind: typeof Bad = Bad; // !
  @sync() mixed: u8 | u16 = 0; // !
  @sync() either: string | number = 0;
  @sync() random = Random.A; // !
  @sync() nothing = null; // !
  @sync() maybe?: u8;
  @sync() perhaps: u8 | undefined = 0;
  @sync() loose: [u8, u8?] = [0]; // !
  @sync() endless!: Endless; // !
  @sync() friend!: Bad; // !
  @sync() replaced: ServerBad | null = null; // !
  @sync() point = { x: 0, y: 0 };
  @sync() shape!: Shape; // !
  @sync() unset!: Link; // !
  @sync({ fields: ["next"] }) chain: Chain = { next: null };
  @sync({ fields: ["x"] }) sized: Sized | null = null; // !
  @sync({ fields: ["x"] }) local: Local | null = null; // !
  @sync({ fields: ["x"] }) partial: { x: u8; y: u8 } | null = null; // !
  @sync() lazy!: SyncList<u8>; // !
  @sync() absent: SyncList<u8> | null = null; // !
  @sync() nested = new SyncList<SyncList<u8>>(); // !
  @sync() untyped = new SyncList(); // !
  @sync() keyed = new SyncMap<[u8, u8], u8>(); // !
  @sync() byObject = new Map<{ x: u8 }, u8>(); // !
  @sync() bare = {}; // !
  @sync() ring: Ring | null = null; // !
  @sync() growing: Growing<u8> | null = null; // !
  @sync() lists: SyncList<u8>[] = []; // !
  @sync() dates: { at: Date }[] = []; // !
  @sync() handlers: { run(): void }[] = []; // !
  @sync() unlisted: Sized[] = []; // !
  @sync({ interpolated: true }) trail: number[] = []; // !
}`,
  });
});

test("faulty options", async () => {
  await expectErrors("options", {
    "schema/options.ts": `${IMPORTS}
let limit = 5;
const LOOP: number = LOOP + 1;
const KNOT: any = { self: KNOT.self };
const range = (max: number) => ({ min: 0, max });
@struct() export class Part {
  @sync({ to: "owner" }) secret = 0; // !
}
@entity({ updatable: true }) // !
export class Bad extends Entity {
  @sync({ mn: 0, to: "me" }) typos = 0; // !
  @sync({ max: limit }) variable = 0; // !
  @sync({ max: LOOP }) loop = 0; // !
  @sync({ max: KNOT.self.max }) knot = 0; // !
  @sync(range(5)) called = 0; // !
  @sync(5) bare = 0; // !
  @sync({ max: Infinity }) endless = 0; // !
  @sync({ min: 2, max: 1 }) backwards = 0; // !
  @sync({ step: 1 }) unbounded = 0; // !
  @sync({ min: 0, max: 1, step: 0 }) still = 0; // !
  @sync({ min: 0, max: 1e9, step: 0.001 }) fine = 0; // !
  @sync({ max: 300 }) wide: u8 = 0; // !
  @sync({ min: 0, max: 9, step: 0.5 }) half: u8 = 0; // !
  @sync({ angleBits: 31 }) sharp = 0; // !
  @sync({ angleBits: 8, min: 0 }) both = 0; // !
  @sync({ angleBits: 8 }) whole: u8 = 0; // !
  @sync({ maxLength: 8 }) short = 0; // !
  @sync({ min: 0 }) part = new Part(); // !
  @sync({ key: {} }) keyless = 0; // !
  @sync({ fields: ["x", "q"] }) point = { x: 0, y: 0 }; // !
  @sync({ quaternionBits: 9 }) flat = { x: 0, y: 0 }; // !
  @sync({ interpolated: true }) text = ""; // !
  @sync({ interpolated: true }) maybe: u8 | null = null; // !
  @sync({ interpolated: true, lagCompensated: true }) list = new SyncList<u8>(); // !
  @sync({ lagCompensated: true }) loose: Part | null = null; // !
  @sync({ onChange: "text" }) watched = 0; // !
}
@entity({ position: ["x", "name"] }) // !
export class Named extends Entity { @sync() x = 0; @sync() name = ""; }
@entity({ position: "x" }) // !
export class Line extends Entity { @sync() x = 0; }`,
  });
});

test("markers where they cannot work", async () => {
  await expectErrors("markers", {
    "schema/markers.ts": `${IMPORTS}
const axis = () => sync({ min: 0, max: 1 });
const KEY = "key";
@entity() export class Bad extends HumanController {
  @sync() static count = 0; // !
  @sync() #secret = 0; // !
  @sync() get speed() { return 0; } // !
  @sync() accessor mass = 0; // !
  @sync() [KEY] = 0; // !
  @sync() "constructor" = 0; // !
  @sync() __proto__ = 0; // !
  @sync() id = 0; // !
  @sync() pawn = null; // !
  world = "earth"; // !
  @rpc() destroy(): void {} // !
  @sync uncalled = 0; // !
  @axis() wrapped = 0; // !
  @sync() method(): void {} // !
  @rpc() arrow = () => {}; // !
  @rpc() @request() twice(): void {} // !
  @entity() field = 0; // !
  constructor(@sync() public given = 0) { super(); } // !
}
@entity() export class Plain extends Entity { @sync() x = 0; }
@entity() export class Shadow extends Plain {
  get x() { return 1; } // !
}`,
    "schema/unimported.ts": `export class Forgot {
  @sync() x = 0; // !
}`,
  });
});

test("faulty classes", async () => {
  await expectErrors("classes", {
    "schema/a.ts": `${IMPORTS}
export type PlayerData = string;
export class Unmarked extends Entity { @sync() x = 0; } // !
export abstract class Orphan { @sync() x = 0; } // !
@entity() export class Rootless {} // !
@struct() export class Confused extends Entity {} // !
@struct() export class Overdone extends Syncable {} // !
export class Bag extends SyncList<u8> { @sync() weight = 0; } // !
@entity() class Private extends Entity {} // !
@entity() export default class extends Entity {} // !
@entity() export class Needy extends Entity { constructor(size: number) { super(); } } // !
@struct() export class Closed { private constructor() {} }
@struct() export class Cached { cache = []; constructor(size: number) {} } // !
@struct() export class Keys { constructor(size: number) {} } // !
@entity() export class Pad extends HumanController<Keys> {}
@entity() export class Driver extends HumanController<{ fire: boolean }> {} // !
@entity() export class Twin extends Entity {}
export abstract class Shared extends Entity { @sync() born = new Date(); } // !
@entity() export class First extends Shared {}
@entity() export class Second extends Shared {}
class Door extends Syncable { @sync() open = false; }
class Gate extends Door { @sync() locked = false; }
@entity() export class Wall extends Entity { @sync() door: Door = new Gate(); } // !`,
    "schema/b.ts": `${IMPORTS}
export type PlayerData = number; // !
@struct() export class Twin {} // !`,
  });
});

test("faulty RPCs and requests", async () => {
  await expectErrors("calls", {
    "schema/calls.ts": `${IMPORTS}
@struct() export class Part { @rpc() ping(): void {} } // !
export class Door extends Syncable { @request() open(): void {} } // !
@entity() export class Bad extends Entity {
  @rpc() answer(): u8 { return 1; } // !
  @rpc() late(when: Date, what: symbol): void {} // !
  @rpc() many(...ids: u8[]): void {} // !
  @rpc() untyped(value): void {} // !
  @rpc({ args: { damge: { max: 9 } } }) hit(damage: u8): void {} // !
  @rpc({ args: { text: { min: 0 } } }) say(text: string): void {} // !
  @rpc({ args: { text: { interpolated: true } } }) tell(text: string): void {} // !
  @request() buy(): boolean { return true; } // !
  @request() async today(): Promise<Date> { return new Date(); } // !
  @request({ reply: { max: 1 } }) quiet(): void {} // !
  move(x: u8): void;
  move(x: u8, y: u8): void;
  @rpc() move(x: u8, y?: u8): void {} // !
}`,
  });
});

test("overrides that would not run as they are written", async () => {
  await expectErrors("overrides", {
    "schema/overrides.ts": `${IMPORTS}
@entity() export class Slow extends Entity { override async update() {} } // !
@entity() export class Slower extends Slow {}
@entity() export class Dreamer extends AiController { override beforeControlledUpdate() { return Promise.resolve(); } } // !
@entity() export class Arrow extends Entity { override update = () => {}; } // !
@entity() export class Bell extends Entity {
  @rpc() ring(): void {}
  @request() pull(): void {}
  override async onConstructed() {}
  static async update() {}
}
@entity() export class Gong extends Bell {
  override ring = () => {}; // !
  override pull = () => {}; // !
  override onSyncRequested = () => {}; // !
  override onDestroy = () => {};
}`,
  });
});

const TYPES_ONLY_CYCLE = {
  "schema/ship.ts": `${IMPORTS}
import { Tanker } from "./tanker.js";
@entity() export class Ship extends Entity { @sync() escort: Tanker | null = null; }`,
  "schema/tanker.ts": `${IMPORTS}
import { Ship } from "./ship.js";
@entity() export class Tanker extends Ship {} // !`,
};

test("import cycles that would throw at load time", async () => {
  await expectErrors("cycles", {
    ...TYPES_ONLY_CYCLE,
    "tsconfig.json": tsconfig({ verbatimModuleSyntax: true }),
    "schema/gun.ts": `${IMPORTS}
import { Shot } from "./shot.js";
export const RANGE = { min: 0, max: 9 };
export const NAMES = ["a"];
@entity() export class Gun extends Entity { fire() { return new Shot(); } }`,
    "schema/shot.ts": `${IMPORTS}
import * as gun from "./gun.js";
const firstName = () => gun.NAMES[0]; // !
export const NAME = firstName();
@entity() export class Shot extends Entity {
  @sync(gun.RANGE) x = 0; // !
  @sync() y = gun.RANGE.max;
}`,
  });
});

test("cycles that are erased, or used only after loading, are fine", () => {
  const errors = errorsOf({
    ...TYPES_ONLY_CYCLE,
    "schema/cat.ts": `${IMPORTS} import { Dog } from "./dog.js";
      export function tame() { return true; }
      @entity() export class Cat extends Entity { rival = () => new Dog(); kind = Dog; }`,
    "schema/dog.ts": `${IMPORTS} import { Cat, tame } from "./cat.js";
      export const TAME = tame();
      @entity() export class Dog extends Entity { chase(other: Entity) { return other instanceof Cat; } }`,
  });
  expect(errors).toBe("");
});

test("a sum that is no number, or cannot rest at 0", async () => {
  await expectErrors("sums", {
    "schema/sums.ts": `${IMPORTS}
@struct() export class Command {
  @sync({ once: "sum", min: -1, max: 1, step: 0.1 }) fine = 0;
  @sync({ once: "sum" }) click = false; // !
  @sync({ once: "sum", angleBits: 8 }) angle = 0; // !
  @sync({ once: "sum", min: -1, max: 1, step: 0.4 }) coarse = 0; // !
  @sync({ once: "sum" }) zoom = 1; // !
}
@entity() export class Driver extends HumanController<Command> {}
`,
  });
});

test("once outside an input", async () => {
  await expectErrors("once", {
    "schema/once.ts": `${IMPORTS}
@struct() export class Aim {
  @sync({ once: true }) snap = false; // !
}
@struct() export abstract class Buttons {
  @sync({ once: true }) jump = false;
}
@struct() export class Command extends Buttons {
  @sync({ once: true }) aim = new Aim();
}
@entity() export class Driver extends HumanController<Command> {
  @sync({ once: true }) honk = false; // !
}
`,
  });
});
