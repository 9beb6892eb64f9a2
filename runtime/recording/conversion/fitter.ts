import { type Findings, Place } from "../../saves/findings.js";
import type { JsonObject } from "../../saves/format.js";
import { type ReaderPorts, ValueReader } from "../../saves/value-reader.js";
import type { Shape } from "../../world/schema/saved-shapes.js";
import type { ClassMatch, CollectionLink, Link, RpcLink } from "./class-match.js";
import { type Edit, type Entry, contentsEdit } from "./recorded-collection.js";
import { objectJson, unlessUndefined } from "./recorded-values.js";

/** Returns the value to play in place of a recorded one, or `undefined` to keep it. */
export type Migrate = (value: unknown, path: string) => unknown;

/** What the fitters of one pass over a recording share. */
export interface FitContext {
  readonly findings: Findings;
  readonly migrate: Migrate | undefined;
  readonly entity: ReaderPorts["entity"];
}

/** Makes the values of the present schema from those of one recorded entity, by the rules of saves. */
export class Fitter {
  private readonly reader: ValueReader;

  constructor(
    private readonly match: ClassMatch,
    private readonly id: number,
    private readonly context: FitContext,
  ) {
    // A timer is recorded as the fields that it sends.
    const ports = { entity: context.entity, setTimer: (): void => {} };
    this.reader = new ValueReader(match.outline.types, ports, context.findings);
  }

  /** Whether every recorded value fits as it is. */
  needsNothing({ source, shape }: Link): boolean {
    return source.isNumber === true && shape.kind === "number" && !this.context.migrate;
  }

  /** A member of a struct that the recording lacks keeps what it has in `present`. */
  field(link: Link, json: unknown, present?: unknown): unknown {
    return typeof json === "number" && this.needsNothing(link) ? json : this.fit(link.shape, json, link.path, present);
  }

  edit({ shape, path }: CollectionLink, edit: Edit): Edit {
    const items = edit.items.map(({ serial, key, item }) => ({
      serial,
      ...(shape.kind === "map" && key !== undefined && { key: this.fit(shape.key, key, `${path}[key]`) }),
      item: this.fit(shape.item, item, `${path}[]`),
    }));
    return { ...edit, items };
  }

  /** For a collection whose source is of another kind. With no `json`, the source is hidden. */
  contents(link: CollectionLink, json: unknown): Edit {
    const { kind, form } = link.shape;
    const fitted = json === undefined ? [] : this.field(link, json);
    const items = (Array.isArray(fitted) ? fitted : []).map((item: unknown, serial): Entry => {
      const [key, value] = kind === "map" ? (item as [unknown, unknown]) : [];
      return kind === "map" ? { serial, key, item: value } : { serial, item };
    });
    return contentsEdit(form === "SyncList", items, items.length);
  }

  args({ parameters, recordedParameters, path }: RpcLink, args: readonly unknown[]): unknown[] {
    const json = objectJson(recordedParameters.map((name, index) => [name, unlessUndefined(args[index])]));
    const holder = Object.create(null) as Record<string, unknown>;
    this.reader.members(parameters, { ...(this.migrated(json, path) as JsonObject) }, holder, this.placeOf(path));
    // A new reference has no default but null.
    return parameters.map(({ name, shape }) => holder[name] ?? (shape.kind === "reference" ? null : holder[name]));
  }

  private fit(shape: Shape, json: unknown, path: string, present?: unknown): unknown {
    return this.reader.read(shape, this.migrated(json, path), present, this.placeOf(path));
  }

  /** The game gets a copy, because a recorded value may be fitted again. */
  private migrated(json: unknown, path: string): unknown {
    const { migrate } = this.context;
    if (!migrate) return json;
    const copy = typeof json === "object" ? structuredClone(json) : json;
    const result = migrate(copy, this.match.recorded.name + path);
    return result === undefined ? copy : result;
  }

  private placeOf(path: string): Place {
    const { name } = this.match.recorded;
    return new Place(`${name}#${this.id}${path}`, name + path);
  }
}
