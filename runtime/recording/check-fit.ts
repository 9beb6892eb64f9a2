/** Reads a whole recording of another schema before it plays, so that nothing in it can fail half way. */
import { type ClientLimits, LimitError } from "../client/settings.js";
import { StateDecoder } from "../decoding/state-decoder.js";
import { Findings } from "../saves/findings.js";
import { messageOf } from "../world/errors.js";
import type { Contents, Keyframe } from "./contents.js";
import type { ClassMatch, Link } from "./conversion/class-match.js";
import { type FitContext, Fitter, type Migrate } from "./conversion/fitter.js";
import type { FieldValues, RecordedEntity } from "./conversion/recorded-entity.js";
import { type RecordedEvent, type RecordedState, RecordedWorld } from "./conversion/recorded-world.js";
import type { SchemaMatch } from "./conversion/schema-match.js";
import { decodeStates } from "./file-states.js";
import { RecordingError, damaged, printable } from "./recording-error.js";

interface CheckedEntity {
  readonly match: ClassMatch;
  readonly fitter: Fitter;
  /** Those whose values may not fit, and the last value that was tried for each. */
  readonly links: readonly Link[];
  readonly tried: unknown[];
}

function misfit(problem: string): RecordingError {
  return new RecordingError("schema", `The recording does not fit this schema: ${printable(problem)}`);
}

/** A layout comes from the file, so any error in reading with it is the file's fault. */
export function reading<T>(read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (error instanceof LimitError) throw new Error(`play: ${error.message}`, { cause: error });
    throw damaged(`it cannot be read with its schema: ${printable(messageOf(error))}`);
  }
}

/** Fits each value of one baseline and the deltas after it, and keeps only the findings. */
class Check {
  private readonly entities: WeakMap<RecordedEntity, CheckedEntity | null> = new WeakMap();
  private readonly context: FitContext;

  constructor(
    private readonly schema: SchemaMatch,
    world: RecordedWorld,
    options: Omit<FitContext, "entity">,
  ) {
    this.context = { ...options, entity: schema.standInsFor(world.entities) };
  }

  checkState({ events, changed }: RecordedState): void {
    for (const event of events) this.checkEvent(event);
    for (const entity of changed.keys()) this.checkValues(entity, entity.values);
    const [refusal] = this.context.findings.refused.values();
    if (refusal) throw misfit(refusal.message);
  }

  private checkEvent({ event: { index }, entity, values, args, edit }: RecordedEvent): void {
    const checked = this.checked(entity);
    if (!checked) return;
    const { match, fitter } = checked;
    if (values) this.checkValues(entity, values);
    const rpc = args && match.rpcs.get(index!);
    if (rpc) fitter.args(rpc, args);
    const collection = edit && match.collections.find(({ source }) => source.collection === index);
    if (collection?.takesEdits) fitter.edit(collection, edit!);
  }

  private checkValues(entity: RecordedEntity, values: FieldValues): void {
    const checked = this.checked(entity);
    checked?.links.forEach((link, index) => {
      const json = link.source.valueIn(values, entity);
      if (json !== undefined && json !== checked.tried[index]) checked.fitter.field(link, json);
      checked.tried[index] = json;
    });
  }

  private checked(entity: RecordedEntity): CheckedEntity | null {
    if (!this.entities.has(entity)) this.entities.set(entity, this.meet(entity));
    return this.entities.get(entity)!;
  }

  private meet(entity: RecordedEntity): CheckedEntity | null {
    const match = this.schema.of(entity);
    const { name } = entity.type.layout;
    for (const path of match?.dropped ?? [""]) this.context.findings.dropped.add(name + path);
    if (!match) return null;
    for (const path of match.misfits) {
      throw misfit(`${name}${path} is a syncable now, and was no syncable or struct. Give the syncable another name.`);
    }
    const fitter = new Fitter(match, entity.id, this.context);
    const links = [...match.fields, ...match.collections.filter(({ takesEdits }) => !takesEdits)];
    return { match, fitter, links: links.filter((link) => !fitter.needsNothing(link)), tried: [] };
  }
}

/** Returns the paths of what has no place. Throws `RecordingError` for what does not fit. */
export function checkFit(
  contents: Contents,
  schema: SchemaMatch,
  limits: ClientLimits,
  migrate: Migrate | undefined,
): string[] {
  const findings = new Findings();
  const run = (count: number, keyframe?: Keyframe): void => {
    const world = reading(() => new RecordedWorld(schema.recorded));
    const decoder = reading(() => StateDecoder.described(schema.recorded, contents.header, limits));
    const states = decodeStates(contents, decoder, keyframe);
    const check = new Check(schema, world, { findings, migrate });
    for (let left = count; left > 0; left--) check.checkState(reading(() => world.follow(states.next().value!.state)));
  };
  run(contents.deltas.length + 1);
  // A keyframe has RPCs of its own, from `onSyncRequested`.
  for (const keyframe of contents.keyframes) run(1, keyframe);
  return [...findings.dropped, ...schema.droppedGroups.map((name) => `groups.${name}`)].sort();
}
