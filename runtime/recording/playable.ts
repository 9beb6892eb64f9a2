/** Decides how a client reads a recording: with its generated code, or through the recording's own schema. */
import type { ReplayParts, ReplayPort } from "../client/tool-access.js";
import type { SchemaLayout } from "../wire/layout/schema-layout.js";
import { OLDEST_RECORDED_VERSION, WIRE_VERSION, openMessage } from "../wire/messages/message-type.js";
import type { Protocol } from "../world/schema/protocol.js";
import { endsTooSoon } from "./chunks.js";
import type { Contents } from "./contents.js";
import { checkFit, reading } from "./conversion/check.js";
import { Converter } from "./conversion/converter.js";
import type { Migrate } from "./conversion/fitter.js";
import { RecordedStates } from "./conversion/recorded-states.js";
import { SchemaMatch } from "./conversion/schema-match.js";
import { layOutFormatOne } from "./format-1.js";
import type { Header } from "./header.js";
import { RecordingError, damaged, printable } from "./recording-error.js";
import type { StateDecoder } from "./reel.js";
import { readSchema } from "./schema-chunk.js";

export interface Playable {
  readonly dropped: readonly string[];
  /** Whether each of the client's sync groups is on by default. */
  readonly groups: readonly boolean[];
  /** For a reader that has no states yet. */
  readonly decoderFor: (reader: ReplayParts["reader"]) => StateDecoder;
}

function directDecoder(reader: ReplayParts["reader"]): StateDecoder {
  return {
    readBaseline: (message, tail) => ({ state: reader.readBaseline(message), tail }),
    readDelta: (message, tail) => ({ state: reader.readDelta(openMessage(message)), tail }),
  };
}

function mismatch({ schemaHash, classHashes }: Header, protocol: Protocol, cure: string): RecordingError {
  const names = protocol.entities.filter((type) => !classHashes.includes(type.hash)).map((type) => type.name);
  return new RecordingError(
    "schema",
    `The recording has schema ${printable(schemaHash)} and the client ${protocol.hash}. ` +
      (names.length > 0 ? `The recording has no match for: ${names.join(", ")}. ` : "") +
      cure,
  );
}

function recordedSchema({ header, schema }: Contents, protocol: Protocol): SchemaLayout {
  if (schema) return readSchema(schema);
  const { formatOne, groups } = protocol;
  if (formatOne?.[0] === header.schemaHash) return layOutFormatOne(formatOne, groups);
  throw new RecordingError(
    "schema",
    `The recording has format 1, which plays only under the schema that made it (${printable(header.schemaHash)}), ` +
      "and the client has another. Generate a client from that schema to play it.",
  );
}

/** Throws `RecordingError` for a recording that this client cannot play. */
export function playable(contents: Contents, { protocol, limits }: ReplayPort, migrate: Migrate | undefined): Playable {
  const { header } = contents;
  if (header.wireVersion < OLDEST_RECORDED_VERSION || header.wireVersion > WIRE_VERSION) {
    throw new RecordingError(
      "version",
      `The recording has wire version ${header.wireVersion}, and this netgen has ${WIRE_VERSION}. Update netgen.`,
    );
  }
  if (!contents.opening) throw endsTooSoon();
  const isCurrent = header.wireVersion === WIRE_VERSION && header.schemaHash === protocol.hash;
  const recorded = isCurrent ? null : recordedSchema(contents, protocol);
  if (header.groups.length !== (recorded ?? protocol).groups.length) {
    throw damaged("its header has the wrong number of sync groups");
  }
  if (!recorded) return { dropped: [], groups: header.groups, decoderFor: directDecoder };

  const schema = reading(() => new SchemaMatch(recorded, protocol));
  if (!schema.hasAnyClass) {
    throw mismatch(header, protocol, "They share no class. If a class has a new name, give it the option `was`.");
  }
  return {
    dropped: checkFit(contents, schema, limits, migrate),
    groups: schema.groupsFrom(header.groups),
    decoderFor: (reader) =>
      new Converter(schema, new RecordedStates(recorded, header, limits), header, reader, migrate),
  };
}
