/** Fits a linked save to the present schema. It touches no world, so `netgen inspect` runs it too. */
import type { Entity } from "../world/entity.js";
import type { SavedClass } from "../world/schema/saved-shapes.js";
import { classPlace, matchClasses } from "./class-match.js";
import { Findings, Place } from "./findings.js";
import type { Save, SavedEntity, SavedPlayer } from "./format.js";
import { Keeper } from "./keeper.js";
import { KeepingReader } from "./keeping-reader.js";
import { type KeptClass, KeptEntity, KeptRelations, type KeptWorld, type Target } from "./kept-entities.js";
import { formerNames } from "./matching.js";
import type { MisfitPorts } from "./misfits.js";
import { SchemaChange } from "./schema-change.js";
import type { SavedSchema } from "./schema.js";
import { ANY, UntypedReader } from "./untyped.js";

/** An entity of the save that has a place in the schema. */
export interface ReadEntity {
  readonly saved: SavedEntity;
  readonly type: SavedClass<unknown>;
  readonly is: readonly string[];
  readonly object: object;
  readonly place: Place;
}

export interface ReadPlayer {
  readonly saved: SavedPlayer;
  readonly data: unknown;
  readonly team: unknown;
}

export interface Maker {
  readonly world: KeptWorld;
  /** The id that an entity gets. They are asked for in the order of the save's ids. */
  idOf(saved: SavedEntity): number;
  /** The object that takes the values of an entity. `index` is that of its class. */
  create(index: number, id: number, saved: SavedEntity, place: Place): object;
  /** Whether that object is in a world already. Its members then wait for `readAgain`. */
  isInWorld?(saved: SavedEntity): boolean;
  setTimer: MisfitPorts["setTimer"];
}

export class SaveReader implements MisfitPorts {
  readonly findings: Findings = new Findings();
  readonly change: SchemaChange;
  /** These two go by the ids in the save, and are in that order. What is in neither is forgotten. */
  readonly entities: Map<number, ReadEntity> = new Map();
  readonly kept: Map<number, KeptEntity> = new Map();
  readonly relations: Map<Entity, KeptRelations> = new Map();
  readonly players: ReadPlayer[] = [];
  readonly setTimer: MisfitPorts["setTimer"];
  /** By their names in the save. */
  classes: ReadonlyMap<string, SavedClass<unknown>> = new Map();
  private readonly fates: Map<unknown, "kept" | "forgotten"> = new Map();
  private readonly keeper: Keeper;
  private readonly readers: Map<SavedClass<unknown>, KeepingReader> = new Map();

  constructor(
    private readonly save: Save,
    private readonly schema: SavedSchema,
    forget: readonly string[],
    private readonly maker: Maker,
  ) {
    this.setTimer = maker.setTimer;
    this.change = new SchemaChange(save, schema.hash, forget, this.findings);
    this.keeper = new Keeper(this.change, (id) => this.targetOf(id));
  }

  /** Throws `SaveError` for a save of another game. What does not fit goes into `findings`. */
  read(): void {
    const { save, maker } = this;
    this.classes = matchClasses(save, this.schema.classes, this.change);
    this.sortOut(save.entities);
    const inOrder = save.entities.toSorted((a, b) => a.id - b.id).filter(({ id }) => this.fateOf(id) !== "forgotten");
    for (const saved of inOrder) this.create(saved, maker.idOf(saved));
    for (const entity of this.entities.values()) {
      this.readFields(entity, maker.isInWorld?.(entity.saved) ? new Set() : undefined);
      this.readControl(entity);
    }
    if (save.netgen === "world") this.readPlayers(save.players);
    this.keeper.settle();
    for (const saved of inOrder) this.keepRelations(saved);
    this.anchorKept();
  }

  entity(id: unknown): ReadEntity | null | undefined {
    return id === 0 || this.fates.has(id) ? null : this.entities.get(id as number);
  }

  fateOf(id: unknown): "kept" | "forgotten" | undefined {
    return this.fates.get(id);
  }

  /** Gives these members their saved values once more, in the same objects. */
  readAgain(changed: ReadonlyMap<ReadEntity, ReadonlySet<string>>): void {
    if (changed.size === 0) return;
    this.keeper.objects.reopen();
    for (const [entity, names] of changed) this.readFields(entity, names);
    this.keeper.settle();
  }

  private targetOf(id: unknown): Target | null {
    return (this.entities.get(id as number)?.object as Entity | undefined) ?? this.kept.get(id as number) ?? null;
  }

  private keptClass(name: string): KeptClass {
    const present = this.classes.get(name);
    const was = present ? [] : [...formerNames(this.save.classes ?? {}, name)];
    return { name: present?.name ?? name, was, isPresent: present !== undefined };
  }

  /** Children share the fate of their parent, as they do when it is destroyed. */
  private sortOut(entities: readonly SavedEntity[]): void {
    const strangers = entities.filter((entity) => !this.classes.has(entity.class));
    if (strangers.length === 0) return;
    const children = new Map<number | undefined, SavedEntity[]>(entities.map(({ id }) => [id, []]));
    for (const entity of entities) children.get(entity.parent)?.push(entity);
    const isForgotten = (entity: SavedEntity): boolean => this.change.forgets(classPlace(entity.class));
    for (const fate of ["forgotten", "kept"] as const) {
      const roots = strangers.filter((entity) => isForgotten(entity) === (fate === "forgotten"));
      const family = roots.map((entity) => ({ entity, path: entity.class }));
      for (const { entity, path } of family) {
        if (this.fates.has(entity.id)) continue;
        this.fates.set(entity.id, fate);
        if (fate === "kept") this.findings.dropped.add(path);
        for (const child of children.get(entity.id)!) {
          family.push({ entity: child, path: `${entity.class}.children[${child.class}]` });
        }
      }
    }
  }

  private create(saved: SavedEntity, id: number): void {
    if (this.fates.has(saved.id)) {
      const { asleep, isNew, destroyed, inputAge, spawnKey, spawnCount, team, mark } = saved as SavedEntity & {
        mark?: string;
      };
      const given = Object.entries({ asleep, isNew, destroyed, inputAge, spawnKey, spawnCount, team, mark });
      const state = Object.fromEntries(given.filter(([, value]) => value !== undefined));
      this.kept.set(saved.id, new KeptEntity(id, this.keptClass(saved.class), state, this.maker.world));
      return;
    }
    const type = this.classes.get(saved.class)!;
    const place = new Place(`${saved.class}#${saved.id}`, saved.class, type.name);
    const object = this.maker.create(this.schema.classes.indexOf(type), id, saved, place);
    this.entities.set(saved.id, { saved, type, is: type.is, place, object });
  }

  private readerOf(type: SavedClass<unknown>): KeepingReader {
    return (
      this.readers.get(type) ?? this.readers.set(type, new KeepingReader(type.types, this, this.keeper)).get(type)!
    );
  }

  private readFields({ saved, type, object, place }: ReadEntity, only?: ReadonlySet<string>): void {
    this.readerOf(type).members(type.members, saved.fields, object, place, only);
  }

  private readControl({ saved, type, is, object, place }: ReadEntity): void {
    const { currentInput = {} } = object as { currentInput?: object };
    if (saved.input && type.input) {
      this.readerOf(type).members(type.input.members, saved.input, currentInput, place.input());
    }
    const pawn = this.entities.get(saved.pawn!);
    if (pawn && isController(is) && !pawn.is.includes("Pawn")) {
      this.findings.refuse(place.member("pawn"), saved.pawn, `a pawn, and not ${pawn.is[0]}`);
    }
  }

  private readPlayers(players: readonly SavedPlayer[]): void {
    const reader = new UntypedReader([], this, this.keeper);
    for (const saved of players) {
      const place = new Place(`player#${saved.id}`, "player");
      const [data, team] = (["data", "team"] as const).map((key) =>
        reader.read(ANY, saved[key], undefined, place.member(key)),
      );
      for (const name of (saved.overrides ?? []).flatMap(({ groups = {} }) => Object.keys(groups))) {
        if (this.keepsGroup(name)) this.findings.drop(groupPlace(name));
      }
      this.players.push({ saved, data, team });
    }
  }

  keepsGroup(name: string): boolean {
    return !this.schema.groups.includes(name) && !this.change.forgets(groupPlace(name));
  }

  private relationsOf(target: Target): KeptRelations {
    if (target instanceof KeptEntity) return target;
    return this.relations.get(target) ?? this.relations.set(target, new KeptRelations()).get(target)!;
  }

  /** All of a kept entity, and of a live one what its class has no place for. */
  private keepRelations(saved: SavedEntity): void {
    const [kept, live] = [this.kept.get(saved.id), this.entities.get(saved.id)];
    const relations = (): KeptRelations => this.relationsOf(this.targetOf(saved.id)!);
    const keeps = (name: string): boolean => {
      if (!live) return true;
      if (this.change.forgets(live.place.member(name))) return false;
      this.findings.drop(live.place.member(name));
      return true;
    };
    const pawn = this.targetOf(saved.pawn);
    if (pawn && (!live || pawn instanceof KeptEntity || !isController(live.is)) && keeps("pawn"))
      relations().pawn = pawn;
    if (saved.input && !live?.type.input && keeps("currentInput")) relations().input = this.keeper.keep(saved.input);
    if (saved.audiences?.length) relations().audiences = [...saved.audiences];
    for (const [name, ids] of Object.entries(saved.offspring ?? {})) {
      if (this.classes.has(name) ? live : this.change.forgets(classPlace(name))) continue;
      relations().offspring.push({ class: this.keptClass(name), targets: ids.map((id) => this.targetOf(id)) });
    }
    if (!kept) return;
    kept.fields = this.keeper.keep(saved.fields);
    kept.owner = saved.owner ?? 0;
    kept.parent = this.targetOf(saved.parent);
    if (kept.parent) this.relationsOf(kept.parent).children.push(kept);
  }

  private anchorKept(): void {
    for (const { object, saved } of this.entities.values()) {
      const family = [...(this.relations.get(object as Entity)?.children ?? [])];
      for (const kept of family) {
        kept.anchor = object as Entity;
        if (kept.owner === (saved.owner ?? 0)) kept.owner = null;
        for (const child of kept.children) family.push(child);
      }
    }
  }
}

function isController(is: readonly string[]): boolean {
  return is.includes("HumanController") || is.includes("AiController");
}

function groupPlace(name: string): Place {
  return new Place("player", "player").member("groups").member(name);
}
