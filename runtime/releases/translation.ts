import type { Client } from "../client/client.js";
import type { EntityRows } from "../client/entities/entity-rows.js";
import type { InputHistory } from "../client/inputs/input-history.js";
import type { ViewWriter } from "../client/inputs/input-sender.js";
import { writeInputViews } from "../client/inputs/input-views.js";
import type { StateQueue } from "../client/playback/state-queue.js";
import { LimitError } from "../client/settings.js";
import type { BridgeParts, OpenBridge, Translation } from "../client/translation.js";
import { classNamesOf } from "../description/shapes.js";
import { hasLagCompensation } from "../description/types.js";
import { BitWriter } from "../wire/bits/bit-writer.js";
import { SWITCHES, startMessage } from "../wire/messages/message-type.js";
import { writeSwitches } from "../wire/messages/switches.js";
import type { LinkWelcome, Welcome } from "../wire/messages/welcome.js";
import { WireError } from "../wire/wire-error.js";
import { messageOf } from "../world/errors.js";
import type { Declarations, EntityDescription } from "../world/schema/description.js";
import type { KindOnServer } from "../world/schema/kinds.js";
import { BridgedReader, type ReaderSchema } from "./bridged-reader.js";
import { ClassBridge } from "./class-bridge.js";
import { Fitter } from "./fitter.js";
import { reusedNames } from "./names.js";
import { readDescription } from "./read-description.js";
import { echoesFor, inputFor, requestsFor } from "./uplink.js";

/** The names by which a reference's type may know a class. */
function namesOf(entity: EntityDescription | undefined): string[] | undefined {
  return entity && [...classNamesOf(entity), ...(entity.base.endsWith("Controller") ? ["Controller"] : [])];
}

/** Matches a client's schema with that of one server. */
class SchemaBridge implements Translation, ReaderSchema {
  readonly welcome: Welcome;
  readonly kinds: readonly KindOnServer[];
  readonly hasViews: boolean;
  private readonly paths: Set<string> = new Set();
  private sorted: readonly string[] = [];
  readonly classes: readonly ClassBridge[];
  readonly toClient: Fitter;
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
    const serverClassOf = (id: number): number => this.reader!.classOf(id)!;
    const toClient: Fitter = (this.toClient = new Fitter(false, isServerNewer, drop, (id) =>
      namesOf(takers[serverClassOf(id)]),
    ));
    const toServer = new Fitter(true, !isServerNewer, drop, (id) => namesOf(sent.entities[serverClassOf(id)]));
    const quietly = [!isServerNewer, isServerNewer].map(
      (isNewer) =>
        new Fitter(
          false,
          isNewer,
          () => {},
          () => undefined,
        ),
    );

    const sources = toClient.pair(sent.entities, own.entities, "");
    const takers = sent.entities.map((entity) => own.entities[sources.indexOf(entity)]);
    const reused = [sent, own].flatMap(reusedNames);
    this.classes = sent.entities.map((entity, index) => {
      const taker = takers[index];
      const kind = client.kinds.all[sources.indexOf(entity)]!;
      return new ClassBridge(
        index,
        toClient,
        reused,
        { schema: sent, entity },
        taker && { schema: own, entity: taker, kind },
      );
    });
    this.kinds = client.kinds.all.map(({ index, type }) => {
      const ours = { schema: own, entity: own.entities[index]! };
      const theirs = sources[index] && { schema: sent, entity: sources[index] };
      const input = theirs ? inputFor(toServer, ours, theirs) : null;
      const requests = requestsFor({ toClient, toServer }, type.requests, ours, theirs);
      const sentIndex = sent.entities.indexOf(sources[index]!);
      const echoOf = echoesFor(quietly[0]!, quietly[1]!, this.classes[sentIndex]?.rpcs ?? []);
      return { index: sentIndex, type: { input, requests }, echoOf };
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
    return (this.reader = new BridgedReader(this, this.sentWelcome, this.client.limits, store, queue));
  }

  viewWriterFor(inputs: InputHistory): ViewWriter | undefined {
    if (!this.hasViews) return undefined;
    return { writeViews: (out, header) => writeInputViews(out, header, inputs, this.welcome.sendEvery) };
  }

  /** A group that the server lacks is on. */
  ownGroups(sent: readonly boolean[]): boolean[] {
    return this.groups.map((index) => sent[index] ?? true);
  }

  switchOff(ids: readonly number[]): void {
    const { session, world } = this.client;
    const out = startMessage(new BitWriter(), SWITCHES);
    writeSwitches(out, { predicts: (world as Client).predicts, entities: ids.map((id) => [id, true]) });
    session.send(out.toBytes(), false);
  }
}

export const openBridge: OpenBridge = (client, welcome) => {
  try {
    return new SchemaBridge(client, welcome, readDescription(welcome.description!, client.limits));
  } catch (error) {
    throw error instanceof LimitError ? error : new WireError(`its description is damaged: ${messageOf(error)}`);
  }
};
