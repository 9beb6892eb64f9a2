import type { ReplayPort } from "../client/tool-access.js";
import { type DecodedState, stillState } from "../decoding/decoded-state.js";
import { StateDecoder } from "../decoding/state-decoder.js";
import type { SchemaLayout } from "../wire/layout/schema-layout.js";
import { OLDEST_RECORDED_VERSION, WIRE_VERSION } from "../wire/messages/message-type.js";
import type { Protocol } from "../world/schema/protocol.js";
import { checkFit, reading } from "./check-fit.js";
import { endsTooSoon } from "./chunks.js";
import type { Contents } from "./contents.js";
import type { Migrate } from "./conversion/replay-fitter.js";
import { SchemaMatch } from "./conversion/schema-match.js";
import { decodeStates } from "./file-states.js";
import type { Footage } from "./footage.js";
import { layOutFormatOne } from "./format-1.js";
import { RecordingError, damaged, printable } from "./recording-error.js";
import { readSchema } from "./schema-chunk.js";

/** A file as one client plays it: through that client's generated code, or else through the file's own schema. */
export class FileFootage implements Footage {
  readonly settings: Footage["settings"];
  readonly firstTick: number;
  readonly lastTick: number;
  readonly isComplete: boolean;
  readonly dropped: readonly string[];
  bytesRead: number = 0;
  /** Null if the file has the client's schema and wire version. */
  private readonly match: SchemaMatch | null;

  /** Throws `RecordingError` for a recording that this client cannot play. */
  constructor(
    private readonly contents: Contents,
    private readonly port: Pick<ReplayPort, "protocol" | "kinds" | "limits">,
    migrate: Migrate | undefined,
  ) {
    const { header } = contents;
    checkWireVersion(header.wireVersion);
    if (!contents.opening) throw endsTooSoon();
    const match = (this.match = matchSchemas(contents, port, migrate));
    this.dropped = match ? checkFit(contents, match, port.limits) : [];
    this.settings = { ...header, groups: match?.ownGroups(header.groups) ?? header.groups };
    this.firstTick = contents.tickAfter(0);
    this.lastTick = contents.tickAfter(contents.deltas.length);
    this.isComplete = contents.isComplete;
  }

  startFor(time: number): number {
    const { contents } = this;
    return contents.tickAfter(
      contents.keyframes.findLast(({ after }) => contents.tickAfter(after) <= time)?.after ?? 0,
    );
  }

  *statesFrom(tick: number): Generator<DecodedState, void> {
    const { contents, match } = this;
    const { kinds, limits } = this.port;
    const decoder = match?.openDecoder(contents.header, limits) ?? new StateDecoder(kinds, contents.header, limits);
    const keyframe = contents.keyframes.find(({ after }) => contents.tickAfter(after) === tick);
    const { tickRate, sendEvery } = contents.header;
    // A client forgets old inputs only at a state, so a gap gets about one a second. The last ends just before the change.
    const stride = sendEvery * Math.ceil(tickRate / sendEvery);
    for (const { state, size } of decodeStates(contents, decoder, keyframe)) {
      const base = state.tick - sendEvery;
      while (tick < base) yield stillState((tick = Math.min(tick + stride, base)));
      tick = state.tick;
      this.bytesRead += size;
      yield state;
    }
  }
}

function checkWireVersion(version: number): void {
  if (version >= OLDEST_RECORDED_VERSION && version <= WIRE_VERSION) return;
  throw new RecordingError(
    "version",
    `The recording has wire version ${version}, and this netgen has ${WIRE_VERSION}. Update netgen.`,
  );
}

function matchSchemas(
  contents: Contents,
  port: Pick<ReplayPort, "protocol" | "kinds">,
  migrate: Migrate | undefined,
): SchemaMatch | null {
  const { protocol } = port;
  const { wireVersion, schemaHash, groups } = contents.header;
  const isOwn = wireVersion === WIRE_VERSION && schemaHash === protocol.hash;
  const recorded = isOwn ? null : recordedSchema(contents, protocol);
  if (groups.length !== (recorded ?? protocol).groups.length) {
    throw damaged("its header has the wrong number of sync groups");
  }
  const match = recorded && reading(() => new SchemaMatch(recorded, port, migrate));
  if (!match || match.hasAnyClass) return match;
  throw new RecordingError(
    "schema",
    `The recording has schema ${printable(schemaHash)} and the client ${protocol.hash}. ` +
      "They share no class. If a class has a new name, give it the option `was`.",
  );
}

function recordedSchema({ header, schema, formatVersion }: Contents, { formatOne, groups }: Protocol): SchemaLayout {
  if (schema) return readSchema(schema, formatVersion);
  if (formatOne?.[0] === header.schemaHash) return layOutFormatOne(formatOne, groups);
  throw new RecordingError(
    "schema",
    `The recording has format 1, which plays only under the schema that made it (${printable(header.schemaHash)}), ` +
      "and the client has another. Generate a client from that schema to play it.",
  );
}
