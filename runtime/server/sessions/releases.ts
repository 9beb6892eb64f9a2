import { Rows } from "../../store/rows.js";
import { OWNER } from "../../wire/access.js";
import { BitWriter } from "../../wire/bits/bit-writer.js";
import { packBaseline } from "../../wire/messages/baseline.js";
import type { Hello } from "../../wire/messages/hello.js";
import { checkRelease } from "../../wire/messages/release.js";
import { SILENT_GUARD } from "../../wire/values/guard.js";
import type { SentDescription } from "../../world/schema/description.js";
import type { InputType, Protocol, SchemaTables } from "../../world/schema/protocol.js";

/** All the servers of a process that have one schema send the same bytes. */
const PACKED = new WeakMap<SchemaTables, Uint8Array>();

function bytesOfNew({ class: Input, codec }: InputType): number[] {
  const rows = new Rows(2 * codec.size);
  const out = new BitWriter();
  codec.fillDefaults(rows, 0);
  const row = codec.capture(new Input(), rows, 0, codec.size, SILENT_GUARD) ? codec.size : 0;
  codec.writeWhole(out, rows, row, { role: OWNER, groups: [] });
  return [...out.toBytes()];
}

/** Which builds of the game may join, and what those of another schema are told of this one. */
export class Releases {
  readonly release: number | null;
  readonly oldest: number | null;

  constructor(
    private readonly protocol: Protocol,
    options: { readonly release?: number | undefined; readonly oldestRelease?: number | undefined },
  ) {
    const release = (this.release = checkRelease("release", options.release));
    const oldest = (this.oldest = checkRelease("oldestRelease", options.oldestRelease));
    if (oldest === null) return;
    if (release === null) throw new TypeError("oldestRelease needs the option `release`, the number of this build.");
    if (oldest > release) throw new RangeError(`oldestRelease must be at most release (${release}), but is ${oldest}.`);
  }

  /** Why a client is too old, or null if it is not. */
  whyTooOld({ release = null }: Hello): string | null {
    const { oldest } = this;
    if (release === null || oldest === null || release >= oldest) return null;
    return (
      `This version of the game is too old: it is release ${release}, and the server needs ${oldest} or later. ` +
      "Reload the page or update the app."
    );
  }

  /** Why a client cannot play with the schema that it has, or null if it can. */
  whySchemaFails({ schemaHash, release = null, hasBridge }: Hello): string | null {
    const { hash } = this.protocol;
    const mayDiffer = hasBridge && release !== null;
    if (schemaHash === hash || (mayDiffer && this.oldest !== null)) return null;
    let cure = "Run `npx netgen codegen`, and rebuild both from the same schema.";
    if (mayDiffer) cure = "To let it play, give the server the options `release` and `oldestRelease`.";
    else if (this.oldest !== null) cure = "To let it play, build the client with the options `release` and `bridge`.";
    return `The client has schema ${schemaHash} and the server ${hash}. ${cure}`;
  }

  /** What an admitted client needs to know of the schema. Generated code holds only the public part under this name. */
  descriptionFor({ schemaHash }: Hello): Uint8Array | undefined {
    const { hash, schema, entities } = this.protocol;
    if (schemaHash === hash) return undefined;
    if (!PACKED.has(schema)) {
      const sent: SentDescription = {
        ...schema.description,
        newInputs: entities.map(({ input }) => input && bytesOfNew(input)),
      };
      PACKED.set(schema, packBaseline(new TextEncoder().encode(JSON.stringify(sent)), false));
    }
    return PACKED.get(schema);
  }
}
