import type { Client } from "../client/client.js";
import type { EntityRows } from "../client/entities/entity-rows.js";
import type { InputHistory } from "../client/inputs/input-history.js";
import type { ViewWriter } from "../client/inputs/input-sender.js";
import { writeInputViews } from "../client/inputs/input-views.js";
import type { QueuedState, StateQueue } from "../client/playback/state-queue.js";
import { LimitError } from "../client/settings.js";
import type { BridgeParts, OpenBridge, Translation } from "../client/translation.js";
import { hasLagCompensation } from "../description/types.js";
import { BitWriter } from "../wire/bits/bit-writer.js";
import { SHOW, SPAWN } from "../wire/messages/events.js";
import { SWITCHES, startMessage } from "../wire/messages/message-type.js";
import { MAX_SWITCHES, writeSwitches } from "../wire/messages/switches.js";
import type { LinkWelcome, Welcome } from "../wire/messages/welcome.js";
import { WireError } from "../wire/wire-error.js";
import { messageOf } from "../world/errors.js";
import type { SentDescription } from "../world/schema/description.js";
import type { KindOnServer } from "../world/schema/kinds.js";
import { BridgedReader, type ReaderSchema } from "./bridged-reader.js";
import type { BridgedKind } from "./bridged-kind.js";
import { ClassBridge, sideOf } from "./class-bridge.js";
import { Fitter, quietFitter } from "./fitter.js";
import { matchGroups, namesOf, reusedNames } from "./names.js";
import { readDescription } from "./read-description.js";
import { echoesFor, inputFor, requestsFor } from "./uplink.js";

/** Matches a client's schema with that of one server. */
class SchemaBridge implements Translation, ReaderSchema {
  readonly welcome: Welcome;
  readonly kinds: readonly KindOnServer[];
  readonly hasViews: boolean;
  private readonly paths: Set<string> = new Set();
  private sorted: readonly string[] = [];
  readonly classes: readonly ClassBridge[];
  readonly toClient: Fitter;
  readonly ownGroups: ReaderSchema["ownGroups"];
  /** For each of the server's classes, whether it takes the client to predict it, and so would not rewind it for its shots. */
  private readonly needsSwitch: readonly boolean[];
  private reader: BridgedReader | undefined;

  constructor(
    private readonly client: BridgeParts,
    private readonly sentWelcome: LinkWelcome,
    sent: SentDescription,
  ) {
    const { description, classes } = client.protocol.schema;
    const own = { ...description, classes };
    const isServerNewer = (sentWelcome.release ?? 0) >= client.release!;
    const drop = (path: string): void => void this.paths.add(path);
    const serverClassOf = (id: number): number => this.reader!.classOf(id)!;
    const toClient: Fitter = (this.toClient = new Fitter(false, isServerNewer, drop, (id) =>
      namesOf(takers[serverClassOf(id)]),
    ));
    const toServer = new Fitter(true, !isServerNewer, drop, (id) => namesOf(sent.entities[serverClassOf(id)]));
    const [there, back] = [quietFitter(false, !isServerNewer), quietFitter(false, isServerNewer)];

    const sources = toClient.pair(sent.entities, own.entities, "");
    const takers = sent.entities.map((entity) => own.entities[sources.indexOf(entity)]);
    const reused = [sent, own].flatMap(reusedNames);
    const ours = client.kinds.all.map((kind) => ({ ...sideOf(own, own.entities[kind.index]!), kind }));
    const theirs = sent.entities.map((entity) => ({
      ...sideOf(sent, entity),
      isRewound: hasLagCompensation(sent, entity),
    }));
    this.classes = theirs.map(
      (side, index) => new ClassBridge(index, toClient, reused, side, ours[sources.indexOf(side.entity)]),
    );
    this.kinds = ours.map((side, at) => {
      const index = sent.entities.indexOf(sources[at]!);
      const server = theirs[index];
      const input = server ? inputFor(toServer, side, server, sent.newInputs?.[index]) : null;
      const requests = requestsFor({ toClient, toServer }, side.kind.type.requests, side, server);
      return { index, type: { input, requests }, echoOf: echoesFor(there, back, this.classes[index]?.rpcs ?? []) };
    });
    this.needsSwitch = theirs.map(
      ({ entity, isRewound }, index) => isRewound && !!entity.predict && !takers[index]?.predict,
    );
    this.hasViews = theirs.some(({ isRewound }) => isRewound);

    const { groups = [] } = sent;
    if (groups.length !== sentWelcome.groups.length) throw new Error("it has the wrong number of sync groups");
    this.ownGroups = matchGroups(groups, client.protocol.groups, drop);
    this.welcome = { ...sentWelcome, groups: this.ownGroups(sentWelcome.groups) };
  }

  /** It is the same array until it grows. */
  get dropped(): readonly string[] {
    return this.sorted.length === this.paths.size ? this.sorted : (this.sorted = [...this.paths].sort());
  }

  readerFor(store: EntityRows, queue: StateQueue): BridgedReader {
    return (this.reader = new BridgedReader(this, this.sentWelcome, this.client.limits, store, queue));
  }

  viewWriterFor(inputs: InputHistory): ViewWriter | undefined {
    if (!this.hasViews) return undefined;
    return { writeViews: (out, header) => writeInputViews(out, header, inputs, this.welcome.sendEvery) };
  }

  /** The server forgets switches with each link, whose baseline then has the records again. */
  inspect({ events }: QueuedState): void {
    const { session, world } = this.client;
    const entities = events
      .filter(
        ({ kind, track }) => (kind === SPAWN || kind === SHOW) && this.needsSwitch[(track!.sent as BridgedKind).index],
      )
      .map(({ track }): [number, boolean] => [track!.id, true]);
    while (entities.length > 0) {
      const out = startMessage(new BitWriter(), SWITCHES);
      writeSwitches(out, { predicts: (world as Client).predicts, entities: entities.splice(0, MAX_SWITCHES) });
      session.send(out.toBytes(), false);
    }
  }
}

export const openBridge: OpenBridge = (client, welcome) => {
  try {
    return new SchemaBridge(client, welcome, readDescription(welcome.description!, client.limits));
  } catch (error) {
    throw error instanceof LimitError ? error : new WireError(`its description is damaged: ${messageOf(error)}`);
  }
};
