import type { EntityRows } from "../client/entities/entity-rows.js";
import type { InputHistory } from "../client/inputs/input-history.js";
import type { ViewWriter } from "../client/inputs/input-sender.js";
import { writeInputViews } from "../client/inputs/input-views.js";
import type { StateQueue } from "../client/playback/state-queue.js";
import { LimitError } from "../client/settings.js";
import type { BridgeParts, OpenBridge, Translation } from "../client/translation.js";
import { classNamesOf } from "../description/shapes.js";
import { hasLagCompensation } from "../description/types.js";
import type { LinkWelcome, Welcome } from "../wire/messages/welcome.js";
import { WireError } from "../wire/wire-error.js";
import { messageOf } from "../world/errors.js";
import type { Declarations, EntityDescription } from "../world/schema/description.js";
import type { KindOnServer } from "../world/schema/kinds.js";
import { BridgedReader } from "./bridged-reader.js";
import { ClassBridge } from "./class-bridge.js";
import { Fitter } from "./fitter.js";
import { readDescription } from "./read-description.js";
import { inputFor, requestsFor } from "./uplink.js";

/** Matches a client's schema with that of one server. */
class SchemaBridge implements Translation {
  readonly welcome: Welcome;
  readonly kinds: readonly KindOnServer[];
  readonly hasViews: boolean;
  private readonly paths: Set<string> = new Set();
  private sorted: readonly string[] = [];
  private readonly classes: readonly ClassBridge[];
  private readonly toClient: Fitter;
  /** For each of the client's sync groups, the server's index. */
  private readonly groups: readonly number[];
  private reader: BridgedReader | undefined;

  constructor(
    private readonly client: BridgeParts,
    private readonly sentWelcome: LinkWelcome,
    sent: Declarations,
  ) {
    const own = client.protocol.schema.description;
    const isServerNewer = (sentWelcome.release ?? 0) >= client.release!;
    const drop = (path: string): void => void this.paths.add(path);
    const namesIn = (byServerIndex: () => readonly (EntityDescription | undefined)[]) => (id: number) => {
      const entity = byServerIndex()[this.reader!.classOf(id)!];
      return entity && [...classNamesOf(entity), ...(entity.base.endsWith("Controller") ? ["Controller"] : [])];
    };
    const toClient: Fitter = (this.toClient = new Fitter(
      false,
      isServerNewer,
      drop,
      namesIn(() => takers),
    ));
    const toServer = new Fitter(
      true,
      !isServerNewer,
      drop,
      namesIn(() => sent.entities),
    );

    const sources = toClient.pair(sent.entities, own.entities, "");
    const takers = sent.entities.map((entity) => own.entities[sources.indexOf(entity)]);
    this.classes = sent.entities.map((entity, index) => {
      const taker = takers[index];
      const kind = client.kinds.all[sources.indexOf(entity)]!;
      return new ClassBridge(index, toClient, { schema: sent, entity }, taker && { schema: own, entity: taker, kind });
    });
    this.kinds = client.kinds.all.map(({ index, type }) => {
      const ours = { schema: own, entity: own.entities[index]! };
      const theirs = sources[index] && { schema: sent, entity: sources[index] };
      const input = theirs ? inputFor(toServer, ours, theirs) : null;
      const requests = requestsFor({ toClient, toServer }, type.requests, ours, theirs);
      return { index: sent.entities.indexOf(sources[index]!), type: { input, requests } };
    });

    const { groups = [] } = sent;
    if (groups.length !== sentWelcome.groups.length) throw new Error("it has the wrong number of sync groups");
    for (const name of groups) if (!own.groups?.includes(name)) drop(`groups.${name}`);
    this.groups = client.protocol.groups.map((name) => groups.indexOf(name));
    this.welcome = { ...sentWelcome, groups: this.ownGroups(sentWelcome.groups) };
    this.hasViews = sent.entities.some((entity) => hasLagCompensation(sent, entity));
  }

  /** It is the same array until it grows. */
  get dropped(): readonly string[] {
    return this.sorted.length === this.paths.size ? this.sorted : (this.sorted = [...this.paths].sort());
  }

  readerFor(store: EntityRows, queue: StateQueue): BridgedReader {
    const { classes, toClient, ownGroups, sentWelcome, client } = this;
    return (this.reader = new BridgedReader(classes, toClient, ownGroups, sentWelcome, client.limits, store, queue));
  }

  viewWriterFor(inputs: InputHistory): ViewWriter | undefined {
    if (!this.hasViews) return undefined;
    return { writeViews: (out, header) => writeInputViews(out, header, inputs, this.welcome.sendEvery) };
  }

  /** A group that the server lacks is on. */
  private readonly ownGroups = (sent: readonly boolean[]): boolean[] => this.groups.map((index) => sent[index] ?? true);
}

export const openBridge: OpenBridge = (client, welcome) => {
  try {
    return new SchemaBridge(client, welcome, readDescription(welcome.description!, client.limits));
  } catch (error) {
    throw error instanceof LimitError ? error : new WireError(`its description is damaged: ${messageOf(error)}`);
  }
};
