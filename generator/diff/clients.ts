/** What a client of an earlier schema, with the bridge, makes of a server of the present one. */
import { layOutStruct } from "../../runtime/description/class-layout.js";
import { publicPart } from "../../runtime/description/public-part.js";
import { findStruct } from "../../runtime/description/types.js";
import { sideOf } from "../../runtime/releases/class-bridge.js";
import { pairUp } from "../../runtime/releases/names.js";
import { holderType } from "../../runtime/releases/build-types.js";
import { argumentsType, replyType } from "../../runtime/releases/uplink.js";
import type { Declarations, EntityDescription } from "../../runtime/world/schema/description.js";
import { type Finding, type Release, WHOLE } from "./findings.js";
import { type Loss, Traffic, followClass } from "./traffic.js";

const SENDERS = { owner: "the entity's owner", anyone: "players", spectator: "spectators" } as const;

type Channel = "state" | "rpc" | "reply" | "input" | "request";

const UNKNOWN = "Old clients do not know it, and skip it.";
const IGNORED = "The server no longer takes it.";

/** What becomes of the values `%` that do not fit, in each way that they can travel. */
const EFFECTS: Record<Channel, Record<"clamped" | "misfit", string>> = {
  state: {
    clamped: "Old clients cannot hold %.",
    misfit: "Old clients have no place for %. They show a default, or leave it out.",
  },
  rpc: {
    clamped: "Old clients cannot hold %.",
    misfit: "Old clients have no place for %. They skip the call, or leave the value out.",
  },
  reply: {
    clamped: "Old clients cannot hold %.",
    misfit: "Old clients have no place for % in the reply. The request runs, and may then fail.",
  },
  input: { clamped: "The server cannot hold %.", misfit: "The server has no place for %, and takes the default." },
  request: { clamped: "The request is refused for %.", misfit: "The request is refused for %." },
};

function isToServer(channel: Channel): boolean {
  return channel === "input" || channel === "request";
}

function findingOf(channel: Channel, loss: Loss, path: string, values?: string): Finding {
  if (loss === "missing") {
    const detail = isToServer(channel) ? "Old clients do not send it." : "The server no longer sends it.";
    return { verdict: "default", path, detail };
  }
  if (loss === "unknown") {
    const detail = values ? `There is no place for ${values}.` : isToServer(channel) ? IGNORED : UNKNOWN;
    return { verdict: "dropped", path, detail };
  }
  const verdict = channel === "request" ? "refused" : loss === "clamped" ? loss : "dropped";
  return { verdict, path, detail: EFFECTS[channel][loss === "clamped" ? loss : "misfit"].replace("%", () => values!) };
}

class ClientDiff {
  readonly findings: Finding[] = [];
  /** For each of the client's classes, the server's. */
  private readonly sources: readonly (EntityDescription | undefined)[];

  constructor(
    private readonly client: Declarations,
    private readonly server: Declarations,
  ) {
    this.sources = pairUp(server.entities, client.entities, true);
    for (const theirs of server.entities) {
      const ours = this.takerOf(theirs);
      if (!ours) this.add("state", "unknown", theirs.name);
      else {
        followClass(sideOf(server, theirs), sideOf(client, ours), this.traffic("state"), this.traffic("rpc"));
        this.compareInputs(ours, theirs);
        this.compareRequests(ours, theirs);
      }
    }
    for (const name of server.groups ?? [])
      if (!client.groups?.includes(name)) this.add("state", "unknown", `groups.${name}`);
  }

  private takerOf(theirs: EntityDescription): EntityDescription | undefined {
    return this.client.entities[this.sources.indexOf(theirs)];
  }

  private add(channel: Channel, loss: Loss, path: string, values?: string): void {
    // The fields that netgen adds to a class come and go with its options.
    if (!path.includes(".netgen:")) this.findings.push(findingOf(channel, loss, path, values));
  }

  private traffic(channel: Channel): Traffic {
    const classes = isToServer(channel)
      ? this.client.entities.map((ours, index) => [ours, this.sources[index]] as const)
      : this.server.entities.map((theirs) => [theirs, this.takerOf(theirs)] as const);
    return new Traffic(isToServer(channel) ? "server" : "old client", classes, (...loss) => this.add(channel, ...loss));
  }

  private compareInputs(ours: EntityDescription, theirs: EntityDescription): void {
    const { client, server } = this;
    const [sent, taken] = [findStruct(client, ours.input), findStruct(server, theirs.input)];
    if (!sent) return;
    if (!taken) return this.add("input", "unknown", sent.name);
    const [from, to] = [layOutStruct(client, sent), layOutStruct(server, taken)];
    this.traffic("input").follow(holderType(client, from), holderType(server, to));
  }

  private compareRequests(ours: EntityDescription, theirs: EntityDescription): void {
    const { client, server } = this;
    const sources = pairUp(ours.requests ?? [], theirs.requests ?? [], false);
    const [sender, receiver] = [sideOf(client, ours), sideOf(server, theirs)];
    for (const [own, request] of (ours.requests ?? []).entries()) {
      const path = `${ours.name}.${request.name}`;
      const refuse = (detail: string): number => this.findings.push({ verdict: "refused", path, detail });
      const index = sources.indexOf(request);
      const handler = theirs.requests?.[index];
      if (!handler) {
        refuse("The server no longer has this request. Keep it for as long as old clients call it.");
        continue;
      }
      if (request.from !== handler.from && (request.from || handler.from === "spectator")) {
        refuse(`The server now takes this request only from ${SENDERS[handler.from ?? "owner"]}.`);
      }
      this.traffic("request").follow(argumentsType(sender, own), argumentsType(receiver, index));
      const [reply, expected] = [replyType(receiver, index), replyType(sender, own)];
      if (reply && expected) this.traffic("reply").follow(reply, expected);
      else if (expected) this.add("reply", "missing", `${theirs.name}.${handler.name}`);
    }
  }
}

export function diffClients(earlier: Release, present: Release): Finding[] {
  if (earlier.wireVersion !== present.wireVersion) {
    const detail =
      `They have wire version ${earlier.wireVersion}, and this netgen has ${present.wireVersion}. ` +
      `The bridge cannot help with that, so each player needs the new build. To accept it, pass --allow "${WHOLE}".`;
    return [{ verdict: "refused", path: WHOLE, detail }];
  }
  return earlier.hash === present.hash ? [] : new ClientDiff(publicPart(earlier), publicPart(present)).findings;
}
