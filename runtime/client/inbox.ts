import { type DisconnectReason, readClose } from "../wire/messages/close.js";
import {
  BASELINE,
  CLOSE,
  DELTA,
  FRAGMENT,
  PACED,
  PROMPT,
  QUIET,
  RECEIPT,
  WELCOME,
  messageType,
  openMessage,
} from "../wire/messages/message-type.js";
import { readReceipt } from "../wire/messages/receipt.js";
import { readWelcome } from "../wire/messages/welcome.js";
import { WireError } from "../wire/wire-error.js";
import type { Driver } from "./driver.js";
import type { LastingParts } from "./lasting-parts.js";
import type { SessionListener } from "./session/session.js";
import { LimitError } from "./settings.js";
import { type Translation, translationFor } from "./translation.js";
import type { ClientStatus } from "./types.js";

/**
 * Takes each message from the server, and each change of the link, to the parts that it concerns. Game code that runs
 * on the way may close the client or connect it anew, which shows as another `session.connection`.
 */
export class Inbox implements SessionListener {
  /** The old world stays on screen until the baseline of one that was loaded from a save, or moved to, comes. */
  private awaitsRestored: boolean = false;
  /** For the server of the last welcome. */
  private translation: Translation | undefined;

  constructor(
    private readonly lasting: LastingParts,
    private readonly driver: Driver,
  ) {}

  get newestState(): number {
    return this.driver.parts.reader.newest;
  }

  receive(message: Uint8Array): void {
    const { session } = this.lasting;
    try {
      session.noteMessage();
      const type = this.typeOf(message);
      if (type === CLOSE) this.hearClose(message);
      else if (type === WELCOME && !session.welcomed) this.hearWelcome(message);
      else if (!session.welcomed) throw outOfPlace(type);
      else if (type === BASELINE) this.hearBaseline(message);
      // A delta that has overtaken the baseline must not be read against the old world.
      else if (this.awaitsRestored) return;
      else if (isDelta(type)) this.hearState(message, type);
      else if (type === FRAGMENT) this.hearFragment(message);
      else if (type === RECEIPT) this.hearReceipt(message);
      else if (type === PROMPT && session.status === "connected") this.driver.parts.sender.send();
      else throw outOfPlace(type);
    } catch (error) {
      this.driver.fail(error);
    }
  }

  closed(reason: DisconnectReason): void {
    const { session } = this.lasting;
    const { connection } = session;
    // The server's last state has come, and the next server may be long in coming.
    if ((reason.subcode === "restarting" || reason.subcode === "moved") && session.status === "connected")
      this.driver.playAll();
    if (reason.code === "finished" && session.status === "connected") this.driver.showResult();
    if (session.connection === connection) session.noteClose(reason);
  }

  /** In a silence, no state comes to do a hidden tab's work. */
  passedWithoutFrame(): void {
    const { driver } = this;
    const { quiet } = driver.parts;
    if (!quiet.isAnnounced) return;
    this.standInForFrame(false);
    driver.run(() => quiet.sendIfDue());
  }

  ended(): void {
    this.loseLink();
    this.driver.finish();
    this.lasting.requests?.abandon("the client was disconnected");
  }

  statusChanged(status: ClientStatus, reason: DisconnectReason | null): void {
    const { requests, subscribers, reporter, guard } = this.lasting;
    if (status === "reconnecting") this.loseLink();
    else if (status === "connected") {
      this.driver.parts.switches?.startAfresh();
      requests?.resume();
    }
    subscribers.nextVersion();
    reporter.events.emit("status", status, reason);
    // Inside a frame, subscribers would see part of a tick.
    guard.whenIdle(() => subscribers.publish());
  }

  private typeOf(message: Uint8Array): number {
    const { limits } = this.lasting;
    if (message.length > limits.maxBaselineBytes) throw new LimitError("maxBaselineBytes", limits);
    return messageType(message);
  }

  private hearClose(message: Uint8Array): void {
    const { classHashes, ...reason } = readClose(openMessage(message));
    const differing = this.lasting.protocol.entities.filter((type) => !classHashes.includes(type.hash));
    const names = classHashes.length > 0 ? differing.map((type) => type.name).join(", ") : "";
    this.closed(names ? { ...reason, message: `${reason.message} The server has no match for: ${names}.` } : reason);
  }

  private hearWelcome(message: Uint8Array): void {
    const { session, protocol } = this.lasting;
    const welcome = readWelcome(openMessage(message), protocol.groups.length);
    this.translation = translationFor(this.lasting, welcome);
    this.awaitsRestored = welcome.isRestored || session.isMoving;
    session.noteWelcome(welcome);
    if (session.status === "connecting") this.startAfresh();
  }

  private hearBaseline(message: Uint8Array): void {
    const { session, reporter } = this.lasting;
    const { connection } = session;
    const isRestored = this.awaitsRestored;
    this.awaitsRestored = false;
    if (isRestored) this.startAfresh();
    if (session.connection === connection) session.enter(() => this.hearState(message, BASELINE));
    if (session.connection !== connection || !isRestored) return;
    this.driver.run(() => reporter.events.emit("resync", { eventsLost: true }));
  }

  private hearState(message: Uint8Array, type: number): void {
    const { driver } = this;
    const { requests } = this.lasting;
    const { intake, playback } = driver.parts;
    if (type === BASELINE) requests?.hearBaseline();
    const time = intake.take(message, type);
    for (const listener of driver.stateListeners.all) listener();
    if (time !== null) driver.run(() => playback.playTo(time));
    this.standInForFrame(type === BASELINE);
  }

  private standInForFrame(isBaseline: boolean): void {
    const { driver } = this;
    const { reader, queue, quiet, clocks, framelessInput } = driver.parts;
    if (!clocks.clock.isFrameless || this.lasting.session.status !== "connected") return;
    driver.run(() => framelessInput.sendIfNeeded(reader.newest, isBaseline));
    // No later state will come to push these out.
    if (quiet.isAnnounced && queue.states.length > 0) driver.playAll();
  }

  private hearFragment(fragment: Uint8Array): void {
    const message = this.lasting.session.connection!.fragments.add(fragment, this.newestState);
    if (!message) return;
    const type = this.typeOf(message);
    if (!isDelta(type)) throw new WireError("fragments hold no delta");
    this.hearState(message, type);
  }

  private hearReceipt(message: Uint8Array): void {
    const receipt = readReceipt(openMessage(message));
    this.lasting.requests?.hearReceipt(receipt);
    this.driver.run(() => this.driver.parts.taps?.hearReceipt(receipt));
  }

  /** The client has connected, or has come back to a world that was loaded from a save. */
  private startAfresh(): void {
    const { session, requests } = this.lasting;
    this.driver.run(() => {
      this.driver.begin(session.welcome!, session.roundTripMs, this.translation);
      requests?.abandon(session.isMoving ? "the player has moved" : "the server has restarted from a save");
    });
  }

  private loseLink(): void {
    this.lasting.requests?.loseLink();
    this.driver.parts.sender.loseLink();
  }
}

function isDelta(type: number): boolean {
  return type === DELTA || type === PACED || type === QUIET;
}

function outOfPlace(type: number): WireError {
  return new WireError(`a message of type ${type} is out of place`);
}
