import { LONGEST_REQUEST_MS } from "../../server/closing.js";
import type { ServerReplica } from "../../server/entities/server-replica.js";
import type { Session } from "../../server/sessions/session.js";
import type { SavePort } from "../../server/tools.js";
import type { Player } from "../../world/authority.js";
import type { Entity } from "../../world/entity.js";
import { replicaOf } from "../../world/replica.js";
import type { EntitySave } from "../format.js";
import type { RestoredWorld } from "../load.js";
import { retry } from "../machine.js";
import type { HeldCharacter } from "../records.js";
import { saveFamily } from "../save.js";
import type { SaveSlot } from "../save-slot.js";
import { Absence } from "./absence.js";
import { differ } from "./changes.js";
import { freeCharacter } from "./character-key.js";
import { Claims } from "./claims.js";
import { Joins } from "./joins.js";
import { type Marks, readMarks, writeMarks } from "./marks.js";
import { type Return, destroyAlone } from "./reloading.js";

/** What the roster needs of the saver of its world's record. */
export interface Committer {
  readonly isOpen: boolean;
  /** Resolves once a record that was made after this call is in the store. */
  saveSoon(): Promise<void>;
  report(error: unknown): void;
}

/** One account's character, from the claim of its key until that is free again. */
export interface Visit {
  readonly account: string;
  readonly claim: number;
  /** While there is an entity, this may be out of date. */
  save: EntitySave | null;
  replica: ServerReplica | null;
  /** Null for a character that has never moved. */
  marks: Marks | null;
  session: Session | null;
  /** `evicted`: a load has not brought the character back, mostly since another world took it. Its player must go. */
  state: "here" | "evicted" | "leaving" | "departed";
  leftAt: number;
  /** From the departure on. It never rejects. */
  freed: Promise<void> | null;
}

/** A player whose character has left for the world that they are moving to. */
interface Lender {
  readonly session: Session;
  /** Null if the character has no entity here. */
  absence: Absence | null;
  readonly sent: EntitySave | null;
  /** What `onDestroy` has left of it, if that can be saved. */
  left: EntitySave | null;
}

/** The characters that one world holds, and the order in which they leave it. */
export class Roster {
  readonly claims: Claims;
  readonly byAccount: Map<string, Visit> = new Map();
  /** What `characters` does in each tick. */
  onUpdate: (() => void) | null = null;
  /** Written by `characters`, which has the options of a load. */
  reload: ((player: Player<unknown>, trip: Return) => Pick<RestoredWorld, "entityOf"> & { entity: Entity }) | null =
    null;
  /** By account. */
  private readonly lenders: Map<string, Lender> = new Map();
  readonly joins: Joins = new Joins(this.lenders);
  private readonly bySession: Map<Session, Visit> = new Map();
  private readonly byReplica: Map<ServerReplica, Visit> = new Map();
  /** Those that the next tick must look at. */
  private readonly unsettled: Set<Visit> = new Set();
  /** Many departures wait for one save, and its failure is reported once. */
  private reported: unknown;

  constructor(
    private readonly tools: SavePort,
    private readonly slot: SaveSlot,
    private readonly saver: Committer,
  ) {
    this.claims = new Claims(slot, (action) => this.persevere(action));
  }

  of(session: Session): Visit | undefined {
    return this.bySession.get(session);
  }

  /** If no player has come for it by the next tick, it leaves again. */
  add({ account, claim, save, departed }: HeldCharacter): Visit {
    const state = departed ? "evicted" : "here";
    const visit: Visit = {
      account,
      claim,
      save,
      replica: null,
      marks: null,
      session: null,
      state,
      leftAt: 0,
      freed: null,
    };
    this.byAccount.set(account, visit);
    this.unsettled.add(visit);
    this.tools.sessions.afterLeave ??= (session) => this.leave(session);
    this.tools.lifecycle.beforeDestroy ??= (family) => this.beforeDestroy(family);
    const lender = this.lenders.get(account);
    if (lender) this.giveBack(visit, lender);
    return visit;
  }

  /** Sends a character off without its player, and returns its account. It is theirs again if this world gets it back. */
  lend(session: Session): string | null {
    const visit = this.bySession.get(session);
    if (visit?.state !== "here") return null;
    const { account, replica } = visit;
    visit.marks ??= new WeakMap();
    if (replica) this.putAway(replica);
    const absence =
      replica && new Absence(this.tools, replica, (child) => this.isPassenger(visit, child), this.joins.showsAway);
    const lender: Lender = { session, absence, sent: visit.save, left: null };
    this.lenders.set(account, lender);
    this.bySession.delete(session);
    this.depart(visit);
    absence?.announce();
    if (absence?.root.isAway) lender.left = absence.save();
    return account;
  }

  hasLent(session: Session): boolean {
    return session.account !== null && this.lenders.get(session.account)?.session === session;
  }

  restore(characters: readonly HeldCharacter[], restored: RestoredWorld): void {
    for (const character of characters) {
      const visit = this.add(character);
      const entity = restored.entityOf(character.entity ?? 0);
      const session = this.tools.sessions.byId.get(restored.playerOf(character.player ?? 0)?.id ?? 0);
      // One that the schema has no place for lives on in its own save, and the world's copy would double it.
      restored.discardKept(character.entity ?? 0);
      if (session) this.seat(visit, session);
      if (entity && !entity.isDestroyed) this.embody(visit, entity, (id) => restored.entityOf(id));
      else if (character.entity !== undefined) visit.state = "evicted";
    }
  }

  seat(visit: Visit, session: Session): void {
    if (visit.session) this.bySession.delete(visit.session);
    visit.session = session;
    this.bySession.set(session, visit);
  }

  /** `entityOf` looks up by the ids of the visit's save. A hook of the entity may have destroyed it, or ended the visit. */
  embody(visit: Visit, entity: Entity, entityOf: RestoredWorld["entityOf"]): void {
    const replica = replicaOf(entity) as ServerReplica;
    if (this.byReplica.has(replica)) throw new Error(`${replica.name} is the character of another account already.`);
    if (!replica.alive || visit.state === "departed") return this.dismiss(visit, replica);
    visit.marks = readMarks(visit.save, entityOf);
    visit.save = this.saveOf(visit, replica);
    visit.replica = replica;
    this.byReplica.set(replica, visit);
  }

  /** The characters' part of the world's record, as of now. It names each lender, whom a load must send away. */
  list(): HeldCharacter[] {
    const { byAccount, lenders } = this;
    const held = [...byAccount.values()].map((visit): HeldCharacter => {
      const { account, claim, replica, state } = visit;
      if (replica) visit.save = this.saveOf(visit, replica);
      const departed = state === "departed" || state === "evicted" || undefined;
      const player = (visit.session ?? lenders.get(account)?.session)?.parts.player.id;
      return { account, claim, entity: replica?.id, player, departed, save: visit.save };
    });
    for (const [account, { session }] of lenders) {
      if (!byAccount.has(account))
        held.push({ account, claim: 0, player: session.parts.player.id, departed: true, save: null });
    }
    return held;
  }

  update(): void {
    for (const visit of this.unsettled) this.settle(visit);
    this.onUpdate?.();
  }

  /** Sends off a character that has no player any more, or never had one. */
  settle(visit: Visit, waitsForRequests: boolean = true): void {
    const { clock, settings, sessions } = this.tools;
    const { session, state } = visit;
    if (state === "departed") return;
    if (session && state === "evicted" && sessions.has(session)) {
      const message = "Your character is no longer in this world.";
      return sessions.remove(session.parts.player.id, { code: "kicked", message });
    }
    if (session && state === "here") return void this.unsettled.delete(visit);
    const isBusy = state === "leaving" && session!.parts.requestQueue.runningCount > 0;
    if (!isBusy || !waitsForRequests || clock.tick - visit.leftAt >= settings.ticksIn(LONGEST_REQUEST_MS))
      this.depart(visit);
  }

  /** Before the last save. Those whose players are in that save stay in it too. */
  close(): void {
    for (const visit of this.unsettled) this.settle(visit, false);
    this.onUpdate?.();
  }

  /** After the last save. It says whether every key is free now. */
  async freeDeparted(departed: readonly Visit[]): Promise<boolean> {
    await Promise.allSettled(departed.map((visit) => this.free(visit)));
    return this.byAccount.size === 0;
  }

  get departed(): Visit[] {
    return [...this.byAccount.values()].filter(({ state }) => state === "departed");
  }

  /** After the game's "leave" listeners, and before the player's pawns are destroyed. */
  private leave(session: Session): void {
    if (this.hasLent(session)) this.discard(this.endLoan(session.account!));
    const visit = this.bySession.get(session);
    if (!visit) return;
    const { replica } = visit;
    this.bySession.delete(session);
    if (visit.state === "here") Object.assign(visit, { state: "leaving", leftAt: this.tools.clock.tick });
    this.unsettled.add(visit);
    this.settle(visit);
    // A handler that has charged the player must still find the character, to give it what was bought.
    if (replica?.alive) this.spare(replica, session.parts.player.id);
  }

  /** In one step, so that no save and no game code finds the player with a character that is not in its place. */
  private giveBack(visit: Visit, { session, sent, left }: Lender): void {
    const { player } = session.parts;
    const family = this.endLoan(visit.account);
    this.seat(visit, session);
    if (family.length === 0) return;
    try {
      if (!visit.save) throw new Error("A character was deleted from the store while its player was moving.");
      const { entity, entityOf } = this.reload!(player, { family, sent: sent!, left, back: visit.save });
      this.embody(visit, entity, entityOf);
    } catch (error) {
      this.saver.report(error);
      this.discard(family);
      player.kick("Your character cannot be loaded right now.");
    }
  }

  /** Returns the entities that were set aside, which are in the world again. */
  private endLoan(account: string): readonly ServerReplica[] {
    const { absence, left } = this.lenders.get(account)!;
    this.lenders.delete(account);
    if (!absence) return [];
    const { root, family } = absence;
    const now = left && absence.save();
    absence.end();
    if (now && differ(left, now)) {
      const message = `A ${root.kind.type.name} was changed after it had gone ahead of its player, so the change may be lost.`;
      this.tools.reporter.warn(
        message,
        `${message} Code that keeps a reference to a character must check isDestroyed.`,
      );
    }
    return family;
  }

  private discard(family: readonly ServerReplica[]): void {
    const members = new Set(family);
    for (const replica of family) if (replica.alive) destroyAlone(this.tools, replica, members);
  }

  /** Keeps a character whole while its player's controllers and their pawns are destroyed. */
  private spare(character: ServerReplica, playerId: number): void {
    const { relations } = this.tools;
    const isDriven = ({ controller }: ServerReplica): boolean => controller?.ownerId === playerId;
    character.walk((each) => void (isDriven(each) && relations.possess(each.controller as ServerReplica, null)));
    for (let above = character.parent; above; above = above.parent) {
      const ends = isDriven(above) || (above.kind.isController && above.ownerId === playerId);
      if (ends) return relations.setParent(character, null);
    }
  }

  private depart(visit: Visit): void {
    const { replica } = visit;
    visit.state = "departed";
    this.unsettled.delete(visit);
    if (replica) this.dismiss(visit, replica);
    visit.session = null;
    visit.freed = this.commitAndFree(visit);
  }

  private dismiss(visit: Visit, replica: ServerReplica): void {
    const carried: ServerReplica[] = [];
    replica.walk((each) => void (each !== replica && this.isPassenger(visit, each) && carried.push(each)));
    for (const other of carried) this.tools.relations.setParent(other, null);
    replica.entity.destroy();
  }

  /** The order matters. If the key came first, a crash would leave the character's gold in the world's save as well. */
  private async commitAndFree(visit: Visit): Promise<void> {
    try {
      await this.persevere(() => this.saver.saveSoon());
      await this.persevere(() => this.free(visit));
    } catch {
      // The world has closed. Its last save, or whoever wants the character next, does the rest.
    }
  }

  private async free(visit: Visit): Promise<void> {
    const { account, claim, save } = visit;
    await freeCharacter(this.slot.store, this.slot.key, { account, claim, save });
    if (this.byAccount.get(account) === visit) this.byAccount.delete(account);
  }

  private persevere<T>(action: () => Promise<T>): Promise<T> {
    return retry(this.slot.store.machine, action, (error, failures) => {
      if (this.saver.isOpen && failures === 1 && error !== this.reported) this.saver.report((this.reported = error));
      return this.saver.isOpen;
    });
  }

  /** One that is away ends only with an entity that carries it. */
  private beforeDestroy(family: readonly ServerReplica[]): void {
    for (const replica of family) this.putAway(replica);
    for (const lender of this.lenders.values()) {
      if (!lender.absence || !family.includes(lender.absence.root)) continue;
      lender.absence.endWithCarrier();
      lender.absence = null;
    }
  }

  /** However a character's entity ends, the character is kept as it was then. */
  private putAway(replica: ServerReplica): void {
    const visit = this.byReplica.get(replica);
    if (!visit) return;
    this.tools.reporter.attempt("characters()", replica, () => (visit.save = this.saveOf(visit, replica)));
    visit.replica = null;
    this.byReplica.delete(replica);
  }

  private saveOf(visit: Visit, root: ServerReplica): EntitySave {
    const save = saveFamily(this.tools, root, (replica) => !this.isPassenger(visit, replica));
    if (visit.marks) writeMarks(save, root, visit.marks, visit.claim);
    return save;
  }

  /** A character may carry another character or another player's pawn as its child, and must not take that along. */
  private isPassenger({ session }: Visit, replica: ServerReplica): boolean {
    const driverId = replica.controller?.ownerId ?? 0;
    if (replica.isAway) return !replica.parent?.isAway;
    return this.byReplica.has(replica) || (driverId !== 0 && driverId !== session?.parts.player.id);
  }
}
