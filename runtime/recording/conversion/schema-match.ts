import type { Track } from "../../client/entities/track.js";
import type { ReaderLimits } from "../../client/playback/state-reader.js";
import type { ReplayPort } from "../../client/tool-access.js";
import { StateDecoder, type StreamSettings } from "../../decoding/state-decoder.js";
import type { BridgedKind } from "../../releases/bridged-kind.js";
import type { BridgedReader } from "../../releases/bridged-reader.js";
import { ClassBridge, sideOf } from "../../releases/class-bridge.js";
import { matchGroups, namesOf, reusedNames } from "../../releases/names.js";
import type { Type, TypeOf } from "../../releases/types.js";
import { matchClass } from "../../saves/matching.js";
import { valuesIn } from "../../wire/layout/leaves.js";
import type { SchemaLayout } from "../../wire/layout/schema-layout.js";
import { recordedClass } from "./recorded-class.js";
import { type Migrate, ReplayFitter } from "./replay-fitter.js";
import { ReplayReader, type ReplaySchema } from "./replay-reader.js";

/** Bridges the schema of a recording to that of a client. */
export class SchemaMatch implements ReplaySchema {
  /** By the recorded index. */
  readonly classes: readonly ClassBridge[];
  readonly toClient: ReplayFitter;
  readonly ownGroups: ReplaySchema["ownGroups"];
  private readonly paths: Set<string> = new Set();
  private readonly droppedGroups: string[] = [];
  /** The names of the recorded classes that have had an entity so far. */
  private readonly met: Set<string> = new Set();
  /** The reader and the class of the entity that is being fitted. */
  private reader!: BridgedReader;
  private bridge!: ClassBridge;

  /** It moves the words of the recorded layouts. */
  constructor(
    recorded: SchemaLayout,
    { protocol, kinds }: Pick<ReplayPort, "protocol" | "kinds">,
    migrate: Migrate | undefined,
  ) {
    const own = { ...protocol.schema.description, classes: protocol.schema.classes };
    const sent = { entities: [], groups: recorded.groups, structs: recorded.structs.map((name) => ({ name })) };
    const takers = recorded.classes.map(({ name }) => matchClass(own.entities, name));
    const keys = new Set<Type>();
    this.toClient = new ReplayFitter(
      {
        drop: (path) => void this.paths.add(path),
        classesOf: (id) => namesOf(takers[this.reader.classOf(id)!]),
        structsWith: (name) => (recorded.structs.includes(name) ? sent.structs : (own.structs ?? [])),
        pathOf: (from) => (keys.has(from) ? `${from.path.slice(0, -1)}key]` : from.path),
        noteMigrated: (to) => this.forgetExact(to),
      },
      migrate,
    );
    const reused = reusedNames(own);
    this.classes = recorded.classes.map((layout, index) => {
      const taker = takers[index];
      if (!taker) this.paths.add(layout.name);
      const client = taker && { ...sideOf(own, taker), kind: kinds[own.entities.indexOf(taker)]! };
      return new ClassBridge(index, this.toClient, reused, recordedClass(sent, layout), client);
    });
    for (const { fields, collections } of this.classes) {
      // `migrate` may find a place for what is inside a field, so that is listed only when a value has it.
      for (const { from } of migrate ? fields : []) {
        for (const path of this.paths) if (path.startsWith(`${from.path}.`)) this.paths.delete(path);
      }
      for (const { from, takesEdits } of collections) {
        if (takesEdits && from.kind === "list" && from.form === "map")
          keys.add((from.item as TypeOf<"tuple">).items[0]!);
      }
    }
    this.ownGroups = matchGroups(recorded.groups, protocol.groups, (path) => this.droppedGroups.push(path));
  }

  get hasAnyClass(): boolean {
    return this.classes.some(({ own }) => own);
  }

  /** What has had no place in the states that have been read. */
  get dropped(): string[] {
    return [...[...this.paths].filter((path) => this.met.has(path.split(".")[0]!)), ...this.droppedGroups].sort();
  }

  /** Its states are of the client's schema. */
  openDecoder(stream: StreamSettings, limits: ReaderLimits): StateDecoder {
    return new StateDecoder((...parts) => new ReplayReader(this, ...parts), stream, limits);
  }

  meet({ id, sent }: Track, reader: BridgedReader): void {
    const bridge = this.classes[(sent as BridgedKind).index]!;
    this.reader = reader;
    this.toClient.id = id;
    if (bridge === this.bridge) return;
    this.bridge = bridge;
    this.met.add(bridge.sent.name);
    for (const path of bridge.misfits) {
      this.toClient.reject(`${path} is a syncable now, and was no syncable or struct. Give the syncable another name.`);
    }
  }

  /** An owner's exact values would undo what `migrate` has done to a field. */
  private forgetExact({ layout }: Type): void {
    const parts = layout ? valuesIn(layout) : [];
    for (const link of this.bridge.kind.exactLinks) if (parts.includes(link[0])) link.splice(2);
  }
}
