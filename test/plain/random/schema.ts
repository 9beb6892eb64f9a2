import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Protocol } from "netgen";
import { formatDiagnostics, generate } from "../../../generator/index.js";
import { Random } from "../../model/script/random.js";
import { type Maker, type RandomType, TypeSource } from "./types.js";

const REPOSITORY = join(import.meta.dirname, "../../..");
/** Inside the repository, where `netgen` resolves and markers are compiled. Git ignores it. */
const FOLDER = join(REPOSITORY, "test/fixtures/random/generated");

export interface RandomSchema {
  readonly protocol: Protocol;
  readonly classes: Maker["classes"];
  /** The type of each of the classes `Holder0`, `Holder1` and so on, and of the member of `Keys` with that number. */
  readonly types: readonly RandomType[];
}

/** A struct or a tuple needs an initializer, unless it may be null. */
const isInPlace = ({ text }: RandomType) => /^(Part|\[)/.test(text);

function holder(type: RandomType, index: number) {
  return `@entity() export class Holder${index} extends Entity {
  @sync() field: ${type.text} = none();
  @sync() beat = 0;
  @sync() unset!: ${type.text}${isInPlace(type) ? " | null" : ""};
  @sync() readonly list = new SyncList<${type.text}>();
  heard: unknown[] = [];
  @rpc() tell(value: ${type.text}): void { this.heard.push(value); }
  @request({ from: "anyone" }) async echo(value: ${type.text}): Promise<${type.text}> { return value; }
}`;
}

/** One run of the generator costs far more than a game, so one schema has many classes. */
export async function randomSchema(seed: number, classCount: number): Promise<RandomSchema> {
  const source = new TypeSource(new Random(seed));
  const types = Array.from({ length: classCount }, (_, index) => source.type(1 + (index % 4)));
  const text = [
    'import { Entity, HumanController, SyncList, entity, request, rpc, struct, sync } from "netgen";',
    'import type { i32, u8, u32 } from "netgen";',
    "const none = (): any => undefined;",
    "@entity() export class Target extends Entity {}",
    ...source.declarations,
    ...types.map(holder),
    `@struct() export class Keys { ${types.map((type, index) => `@sync() key${index}: ${type.text} = none();`).join("\n")} }`,
    "@entity() export class Pad extends HumanController<Keys> {}",
  ];
  mkdirSync(FOLDER, { recursive: true });
  const root = mkdtempSync(join(FOLDER, `seed-${seed}-`));
  try {
    mkdirSync(join(root, "schema"));
    writeFileSync(join(root, "schema/index.ts"), text.join("\n"));
    const folders = { schema: join(root, "schema"), out: join(root, "out") };
    const { diagnostics } = generate({ ...folders, tsconfig: join(REPOSITORY, "tsconfig.json") });
    if (diagnostics.length > 0) throw new Error(formatDiagnostics(diagnostics));
    const { protocol } = await import(join(root, "out/index.ts"));
    return { protocol, classes: await import(join(root, "schema/index.ts")), types };
  } finally {
    rmSync(root, { recursive: true });
  }
}
