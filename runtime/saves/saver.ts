import { LONGEST_REQUEST_MS, type LastSave } from "../server/closing.js";
import type { Server } from "../server/server.js";
import type { SavePort } from "../server/tools.js";
import { messageOf } from "../world/errors.js";
import type { World } from "../world/world.js";
import { type Committer, Roster } from "./characters/roster.js";
import { writeFinished } from "./finished-match.js";
import { LeaseLost, RENEWALS } from "./lease.js";
import { retry, sleep } from "./machine.js";
import type { Times } from "./options.js";
import type { FinishedMatch, WorldRecord } from "./records.js";
import { saveWorld } from "./save.js";
import type { SaveSlot } from "./save-slot.js";

/** The saves that leaving players cause take no more than one part in this many of the process's time. */
const REST_PER_WORK = 20;
const SHORTEST_REST_MS = 50;
const LONGEST_REST_MS = 1000;

/** A picture of the world that waits for the write before it. A newer picture takes its place. */
interface Queued {
  record: WorldRecord;
  takenMs: number;
  readonly written: Promise<void>;
}

/**
 * Keeps a running world's record up to date, and its lease alive. The record holds the world and its characters from
 * one moment, and one swap writes it. A temporary world, which has no `persist`, has only characters in it.
 * So has a match from `finish()` on: the one write that stores its result also takes the world away.
 */
export class Saver implements LastSave, Committer {
  readonly roster: Roster;
  /** Resolves if another process takes the world over. */
  readonly lost: Promise<Error>;
  private tellLost!: (error: Error) => void;
  private loss: LeaseLost | null = null;
  private isAbandoned: boolean = false;
  private last: Promise<void> | null = null;
  /** Whether the last save has stopped waiting for handlers, so that no other may follow it. */
  private isShut: boolean = false;
  /** Why a save that had to land has not. The lease has been given back. */
  private failure: Error | null = null;
  private finished: FinishedMatch | undefined;
  private isRetired: boolean = false;
  private busyCount: number = 0;
  /** Each write waits for the one before it, however that one ends. */
  private writes: Promise<unknown> = Promise.resolve();
  private queued: Queued | null = null;
  private soon: Promise<void> | null = null;
  private savedMs: number = 0;
  private restsUntilMs: number = 0;
  private intervalTicks: number;
  private savedTick: number = 0;
  private isIntervalSaving: boolean = false;
  private stopRenewing: (() => void) | null = null;

  constructor(
    private readonly server: World,
    private readonly tools: SavePort,
    readonly slot: SaveSlot,
    private readonly times: Times,
  ) {
    this.roster = new Roster(tools, slot, this);
    this.lost = new Promise((resolve) => (this.tellLost = resolve));
    this.intervalTicks = tools.settings.ticksIn(times.intervalMs);
  }

  get keepsPlayers(): boolean {
    return !this.slot.lease.isTemporary;
  }

  get ageMs(): number {
    return this.slot.store.machine.now() - this.savedMs;
  }

  get isOpen(): boolean {
    return !this.last && !this.loss && !this.isAbandoned;
  }

  get isBusy(): boolean {
    return this.busyCount > 0 || this.soon !== null || this.slot.store.isBusy;
  }

  /** Call it once the lease is taken. */
  start(): void {
    this.savedMs = this.slot.store.machine.now();
    this.savedTick = this.tools.clock.tick;
    this.tools.closing.lastSave = this;
    this.server.addLocal({ update: (): void => this.update() });
    this.renewLater();
  }

  /** For a world that will never run. It gives the lease back, and saves nothing. */
  async abandon(): Promise<void> {
    if (!this.isOpen) return;
    this.isAbandoned = true;
    this.tools.closing.lastSave = null;
    await this.letGo();
  }

  saveAtLeastEvery(intervalMs: number): void {
    this.intervalTicks = Math.min(this.intervalTicks, this.tools.settings.ticksIn(intervalMs));
  }

  /** Shuts out the earlier holders of the lease, by a write that changes nothing in the world's save. */
  fence(record: WorldRecord | null): Promise<void> {
    return this.inTurn(async () => {
      if (!this.slot.isTaken) await this.slot.write(record ?? { netgen: "characters" });
    });
  }

  async save(): Promise<void> {
    if (!this.isOpen) throw this.loss ?? new Error("persist: this world has had its last save.");
    return this.commit();
  }

  saveSoon(): Promise<void> {
    return (this.soon ??= this.restAndSave());
  }

  async retire(): Promise<void> {
    if (!this.isShut) return this.whileBusy(this.commitInTime());
    await this.last;
    if (this.isRetired || !this.keepsPlayers) return;
    const error = new Error("finish: this world has had its last save, so the next server will load the match.");
    this.report(error);
    throw error;
  }

  close(): Promise<void> {
    if (this.last) return this.last;
    // A handler may call this from inside a tick, whose end belongs in the save.
    this.last = this.whileBusy(Promise.resolve().then(() => this.saveForTheLastTime()));
    this.last.catch((error: unknown) => this.report(error));
    return this.last;
  }

  report(error: unknown): void {
    if (error === this.loss) return;
    this.tools.reporter.report(this.keepsPlayers ? "persist()" : "characters()", null, error);
  }

  private update(): void {
    if (!this.isOpen) return;
    const { tick } = this.tools.clock;
    this.roster.update();
    if (tick - this.savedTick < this.intervalTicks || this.isIntervalSaving) return;
    this.savedTick = tick;
    this.isIntervalSaving = true;
    void Promise.resolve()
      .then(() => (this.isOpen ? this.commit() : undefined))
      .catch((error: unknown) => this.report(error))
      .finally(() => (this.isIntervalSaving = false));
  }

  private async restAndSave(): Promise<void> {
    const { machine } = this.slot.store;
    await this.writes;
    const restMs = this.restsUntilMs - machine.now();
    if (restMs >= SHORTEST_REST_MS) await sleep(machine, restMs);
    this.soon = null;
    return this.save();
  }

  private commit(): Promise<void> {
    const { machine } = this.slot.store;
    const takenMs = machine.now();
    const record = { ...this.pictureOfWorld(), characters: this.roster.list() };
    this.restsUntilMs = machine.now() + Math.min(REST_PER_WORK * (machine.now() - takenMs), LONGEST_REST_MS);
    if (this.queued) return Object.assign(this.queued, { record, takenMs }).written;
    const written = this.inTurn(async () => {
      const newest = this.queued!;
      this.queued = null;
      await this.slot.write(newest.record);
      this.savedMs = newest.takenMs;
      this.isRetired = newest.record.finished !== undefined;
    });
    this.queued = { record, takenMs, written };
    return written;
  }

  private pictureOfWorld(): WorldRecord {
    const { finish } = this.tools.closing;
    if (!this.keepsPlayers) return { netgen: "characters" };
    if (!finish) return saveWorld(this.server);
    return { netgen: "characters", finished: (this.finished ??= writeFinished(finish.reason.message, this.tools)) };
  }

  private whileBusy(work: Promise<void>): Promise<void> {
    this.busyCount++;
    return work.finally(() => this.busyCount--);
  }

  private inTurn(write: () => Promise<void>): Promise<void> {
    const written = this.writes
      .then(() => (this.loss ? Promise.reject(this.loss) : write()))
      .catch((error: unknown) => Promise.reject(error instanceof LeaseLost ? this.lose(error) : error));
    this.writes = written.catch(() => {});
    return written;
  }

  private async saveForTheLastTime(): Promise<void> {
    if (this.loss) throw this.loss;
    if (this.isAbandoned) return;
    const { slot, roster } = this;
    // A finish has waited for them already.
    if (!this.tools.closing.finish) await this.waitForRequests();
    this.isShut = true;
    roster.close();
    // One who departs later is in no save as departed, and must stay held.
    const { departed } = roster;
    await this.commitInTime();
    const areAllFree = await roster.freeDeparted(departed);
    this.stopRenewing?.();
    this.stopRenewing = null;
    // All is safe by now. What fails here is left to whoever wants one of the characters.
    if (slot.lease.isTemporary && areAllFree) await slot.delete().catch(() => {});
    else if (this.isRetired && areAllFree && departed.length > 0) await this.commit().catch(() => {});
    await this.letGo();
  }

  /** Tries for `retryMs`. */
  private async commitInTime(): Promise<void> {
    if (this.failure) throw this.failure;
    const { slot } = this;
    const { machine } = slot.store;
    const endMs = machine.now() + this.times.retryMs;
    try {
      // One call that hangs can use up all the time, so there is always a second attempt.
      const goesOn = (_error: unknown, failures: number): boolean =>
        !this.loss && (failures < 2 || machine.now() < endMs);
      await retry(machine, () => this.commit(), goesOn);
    } catch (cause) {
      if (this.loss) throw this.loss;
      // The store is down, so the close does not wait for this.
      void this.letGo();
      const age = Math.round(this.ageMs / 1000);
      const problem = `The last save of ${JSON.stringify(slot.key)} failed, so up to ${age} s of play are lost.`;
      throw (this.failure ??= new Error(`${problem} ${messageOf(cause)}`, { cause }));
    }
  }

  private async waitForRequests(): Promise<void> {
    const { requests, reporter } = this.tools;
    if (requests.running.size === 0) return;
    // Whoever is waiting for this process to end may not wait as long as the handlers do.
    const early = Promise.resolve().then(() => this.commit());
    early.catch(() => {});
    let cancel!: () => void;
    const overdue = new Promise<void>(
      (resolve) => (cancel = this.slot.store.machine.after(LONGEST_REQUEST_MS, resolve)),
    );
    await Promise.race([Promise.allSettled(requests.running), overdue]);
    cancel();
    if (requests.running.size === 0) return;
    const message = `A request's handler has not finished ${LONGEST_REQUEST_MS} ms after close()`;
    reporter.warn("last save", `${message}, so the last save lacks its end. A handler must not await close() itself.`);
  }

  private renewLater(): void {
    const { store, lease } = this.slot;
    const renew = async (): Promise<void> => {
      // Other failures are the store's, and the saves report those.
      await lease
        .renew()
        .catch((error: unknown) => error instanceof LeaseLost && this.stopRenewing && this.lose(error));
      if (this.stopRenewing) this.renewLater();
    };
    this.stopRenewing = store.machine.after(lease.leaseMs / RENEWALS, () => void renew(), true);
  }

  private letGo(): Promise<void> {
    this.stopRenewing?.();
    this.stopRenewing = null;
    return this.slot.lease.release();
  }

  private lose(error: LeaseLost): LeaseLost {
    if (this.loss) return this.loss;
    this.report(error);
    this.loss = error;
    void this.letGo();
    (this.server as Server).close("The world has moved to another server.");
    this.tools.closing.onHalt?.();
    this.tellLost(error);
    return error;
  }
}
