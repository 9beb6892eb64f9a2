/** Fits a save to the present schema. It touches no world, so `netgen inspect` runs it too. */
import type { SavedClass } from "../world/schema/saved-shapes.js";
import { Findings, Place } from "./findings.js";
import type { Save, SavedEntity } from "./format.js";
import { matchClass } from "./matching.js";
import type { ReadPlayer } from "./players.js";
import { SaveError } from "./save-error.js";
import type { SavedSchema } from "./schema.js";
import { readUntyped } from "./untyped.js";
import { type ReaderPorts, ValueReader } from "./value-reader.js";

/** An entity of the save that has a place in the schema. */
export interface ReadEntity {
  readonly saved: SavedEntity;
  readonly type: SavedClass<unknown>;
  readonly is: readonly string[];
  readonly object: object;
  readonly place: Place;
}

export interface Maker {
  /** The object that takes the values of an entity. `index` is that of its class. They come in the order of their ids. */
  create(index: number, saved: SavedEntity, place: Place): object;
  setTimer: ReaderPorts["setTimer"];
}

export class SaveReader implements ReaderPorts {
  readonly findings: Findings = new Findings();
  /** By the id in the save, and in that order. */
  readonly entities: Map<number, ReadEntity> = new Map();
  readonly players: ReadPlayer[] = [];
  readonly setTimer: ReaderPorts["setTimer"];
  private readonly droppedIds: Set<unknown> = new Set();
  private readonly indexes: Map<string, number> = new Map();

  constructor(
    private readonly schema: SavedSchema,
    private readonly maker: Maker,
  ) {
    this.setTimer = maker.setTimer;
  }

  /** Throws `SaveError` for a save of another game. What does not fit goes into `findings`. */
  read(save: Save): void {
    this.refuseForeign(save);
    this.dropClasses(save.entities);
    for (const saved of save.entities.toSorted((a, b) => a.id - b.id)) {
      if (this.droppedIds.has(saved.id)) continue;
      const index = this.indexOf(saved.class);
      const type = this.schema.classes[index]!;
      const place = new Place(`${saved.class}#${saved.id}`, saved.class);
      this.entities.set(saved.id, { saved, type, is: type.is, place, object: this.maker.create(index, saved, place) });
    }
    for (const entity of this.entities.values()) {
      this.readFields(entity);
      this.readControl(entity);
    }
    if (save.netgen === "world") for (const player of save.players) this.readPlayer(player);
  }

  entity(id: unknown): ReadEntity | null | undefined {
    return this.droppedIds.has(id) ? null : this.entities.get(id as number);
  }

  /** The index of the class that a name in the save means, or -1. */
  indexOf(name: string): number {
    const { classes } = this.schema;
    if (!this.indexes.has(name)) this.indexes.set(name, classes.indexOf(matchClass(classes, name)!));
    return this.indexes.get(name)!;
  }

  readFields({ saved, type, object, place }: ReadEntity, only?: ReadonlySet<string>): void {
    new ValueReader(type.types, this, this.findings).members(type.members, saved.fields, object, place, only);
  }

  private readControl({ saved, type, is, object, place }: ReadEntity): void {
    const { findings } = this;
    const { currentInput = {} } = object as { currentInput?: object };
    const at = place.member("currentInput");
    if (saved.input && !type.input) findings.drop(at);
    else if (saved.input)
      new ValueReader(type.types, this, findings).members(type.input!.members, saved.input, currentInput, at);
    const pawn = this.entities.get(saved.pawn!);
    if (!pawn) return;
    if (!is.includes("HumanController") && !is.includes("AiController")) findings.drop(place.member("pawn"));
    else if (!pawn.is.includes("Pawn"))
      findings.refuse(place.member("pawn"), saved.pawn, `a pawn, and not ${pawn.is[0]}`);
  }

  private readPlayer(saved: ReadPlayer["saved"]): void {
    const place = new Place(`player#${saved.id}`, "player");
    const [data, team] = (["data", "team"] as const).map((key) =>
      readUntyped(saved[key], place.member(key), this, this.findings),
    );
    for (const name of (saved.overrides ?? []).flatMap(({ groups = {} }) => Object.keys(groups))) {
      if (!this.schema.groups.includes(name)) this.findings.drop(place.member("groups").member(name));
    }
    this.players.push({ saved, data, team });
  }

  private hasPlace({ class: name }: SavedEntity): boolean {
    return this.schema.classes[this.indexOf(name)]?.isSaved ?? false;
  }

  private refuseForeign({ netgen, entities }: Save): void {
    const [first] = entities;
    if (!first || (netgen === "entity" ? this.hasPlace(first) : entities.some((each) => this.indexOf(each.class) >= 0)))
      return;
    const others = netgen === "world" ? ", and none for any other entity" : "";
    const cure = "If the save is of this game, give the class's new name the option `was`.";
    throw new SaveError(
      "entities[0].class",
      `is ${JSON.stringify(first.class)}. This schema saves no such class${others}. ${cure}`,
    );
  }

  /** Children go with their parent, as they do when it is destroyed. */
  private dropClasses(entities: readonly SavedEntity[]): void {
    const gone = entities.filter((entity) => !this.hasPlace(entity)).map((entity) => ({ entity, path: entity.class }));
    if (gone.length === 0) return;
    const children = new Map<number | undefined, SavedEntity[]>(entities.map(({ id }) => [id, []]));
    for (const entity of entities) if (this.hasPlace(entity)) children.get(entity.parent)?.push(entity);
    for (const { entity, path } of gone) {
      this.droppedIds.add(entity.id);
      this.findings.dropped.add(path);
      for (const child of children.get(entity.id)!)
        gone.push({ entity: child, path: `${entity.class}.children[${child.class}]` });
    }
  }
}
