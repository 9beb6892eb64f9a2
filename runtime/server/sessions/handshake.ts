import type { Link } from "../../wire/link.js";
import type { DisconnectReason } from "../../wire/messages/close.js";
import { type Hello, readHello } from "../../wire/messages/hello.js";
import { HELLO, WIRE_VERSION, messageType, openMessage } from "../../wire/messages/message-type.js";
import { writeWelcome } from "../../wire/messages/welcome.js";
import { WireError } from "../../wire/wire-error.js";
import type { Protocol } from "../../world/schema/protocol.js";
import type { Counters } from "../counters.js";
import { isThenable } from "../intake/handlers.js";
import { RateLimit } from "../rate-limit.js";
import type { ServerReporter } from "../server-reporter.js";
import type { AdmitContext, ConnectionContext, Settings } from "../settings.js";
import type { TickClock } from "../tick-clock.js";
import { Accounts } from "./accounts.js";
import { Connection, type ConnectionHandler, overLimit } from "./connection.js";
import { type Login, describeLogin, isSameLogin } from "./login.js";
import { EXPIRED, NOT_ADMITTED, REFUSED, refusalFor } from "./refusals.js";
import { REPLACED, type Session } from "./session.js";
import type { Sessions } from "./sessions.js";

/** A connection that has no player yet. */
interface Newcomer {
  readonly link: Link;
  readonly context: ConnectionContext;
  readonly openedAt: number;
  /** Null until it has come. */
  hello: Hello | null;
  /** From the call of `admit`, unless that refuses. */
  admission: AbortController | null;
}

/** Holds an admitted account back until the world is ready for it. `characters` has the only one. */
export interface AccountGate {
  /**
   * Null if the account may enter now. Otherwise it resolves with a refusal, or with null to be asked again. It calls
   * `onElsewhere` if it finds that it must wait for another world. While `isPatient` holds, the wait does not run out.
   */
  waitFor(account: string, onElsewhere: () => void, isPatient: () => boolean): Promise<DisconnectReason | null> | null;
  /** Rejects if a character that left now could not be stored. */
  checkStore(): Promise<void>;
  /** Runs before the game hears of the login. */
  enter(account: string, session: Session): void;
  /** Lets a character go while its player stays. Null if they have none. */
  lend(session: Session): Loan | null;
}

/** A character that has gone ahead of its player. */
export interface Loan {
  /** False once the character is back in its place, or the player has left. */
  readonly isOpen: boolean;
  /** Tries to get the character back. Call it in each tick until that has worked. */
  recall(): void;
}

/** What moves between worlds add to the handshake. Each link is the one that `accept` was given. */
export interface MoveHooks {
  waitsForCharacter(link: Link): void;
  /** How long after it opened the link may wait for its character, whatever the other limits say. */
  patienceMs(link: Link): number;
  welcomed(link: Link, session: Session): void;
}

/** Answers each new connection's hello: with a new player, with the one that it had before, or with a refusal. */
export class Handshakes implements ConnectionHandler {
  /** Written by `netgen/saves`. */
  gate: AccountGate | null = null;
  /** Written by `Moves`. */
  moves: MoveHooks | null = null;
  /** Written by `Ending`: what those who have no player are told, from `finish()` on. */
  matchOver: DisconnectReason | null = null;
  /** Written by `Ending`, and by a load: what the owner of a token is told if their match has finished. */
  findFinished: ((token: Uint8Array) => DisconnectReason | undefined) | null = null;
  /** Once the server has closed, what each new connection is told. */
  private refusal: DisconnectReason | null = null;
  private readonly accounts: Accounts | null;
  private readonly pending: Map<Connection, Newcomer> = new Map();
  private readonly joins: RateLimit;

  constructor(
    private readonly protocol: Protocol,
    private readonly settings: Settings,
    private readonly clock: TickClock,
    private readonly sessions: Sessions,
    private readonly reporter: ServerReporter,
    private readonly counters: Counters,
  ) {
    this.joins = new RateLimit(settings.limits.maxJoinsPerSecond, settings.tickRate);
    this.accounts = settings.identify ? new Accounts(settings.identify, sessions, reporter) : null;
  }

  get isClosed(): boolean {
    return this.refusal !== null || this.matchOver !== null;
  }

  /** Whether a login waits for `admit` or for its character. */
  get isAdmitting(): boolean {
    return [...this.pending.values()].some(({ admission }) => admission);
  }

  hasAccount(session: Session): boolean {
    return this.accounts?.has(session) ?? false;
  }

  accept(link: Link, context: ConnectionContext): void {
    const { limits } = this.settings;
    const connection = new Connection(link, this, this.counters, this.reporter);
    this.pending.set(connection, { link, context, openedAt: this.clock.tick, hello: null, admission: null });
    connection.listen();
    if (this.refusal) connection.drop(this.refusal);
    else if (this.pending.size > limits.maxPendingConnections) {
      (this.longestSilent() ?? connection).drop(overLimit(limits, "maxPendingConnections"));
    }
  }

  expire(tick: number): void {
    for (const [connection, { openedAt }] of this.pending) {
      if (tick - openedAt <= this.settings.ticksIn(this.settings.limits.handshakeTimeoutMs)) break;
      if (this.isPatient(connection)) continue;
      connection.drop({ code: "timeout", message: "The handshake took too long (limits.handshakeTimeoutMs)." });
    }
  }

  close(reason: DisconnectReason): void {
    this.refusal = { ...reason, message: "The server has closed." };
    for (const connection of this.pending.keys()) connection.drop(reason);
  }

  /** The players are about to leave a finished match. Those who have said nothing yet may be among them. */
  dropAdmissions(reason: DisconnectReason): void {
    for (const [connection, { hello }] of this.pending) if (hello) connection.drop(reason);
  }

  ended(connection: Connection): void {
    const admission = this.pending.get(connection)?.admission;
    this.pending.delete(connection);
    admission?.abort();
  }

  receive(connection: Connection, message: Uint8Array): void {
    const { limits, releases } = this.settings;
    const newcomer = this.pending.get(connection)!;
    if (message.length > limits.maxMessageBytes) return connection.drop(overLimit(limits, "maxMessageBytes"));
    if (message.length > limits.maxBytesPerSecond) return connection.drop(overLimit(limits, "maxBytesPerSecond"));
    const input = openMessage(message);
    const type = messageType(message);
    if (type !== HELLO || newcomer.hello) throw new WireError(`a message of type ${type} is out of place`);
    const hello = readHello(input);
    if (typeof hello === "number") {
      const message = `The client has wire version ${hello} and the server ${WIRE_VERSION}. Give both the same netgen.`;
      return connection.drop({ code: "mismatch", message });
    }
    newcomer.hello = hello;
    const tooOld = releases.whyTooOld(hello);
    const mismatch = tooOld ?? releases.whySchemaFails(hello);
    const classHashes = mismatch && !tooOld ? this.protocol.entities.map((type) => type.hash) : [];
    if (mismatch) connection.drop({ code: "mismatch", message: mismatch }, classHashes);
    else if (this.matchOver && this.sessions.count === 0) {
      connection.drop(this.findFinished?.(hello.token) ?? this.matchOver);
    } else if (hello.token.length > 0 && !hello.isNewPage) this.resume(connection, hello);
    else this.admit(connection, hello, newcomer);
  }

  private isPatient(connection: Connection): boolean {
    const newcomer = this.pending.get(connection);
    const ms = (newcomer && this.moves?.patienceMs(newcomer.link)) ?? 0;
    return ms > 0 && this.clock.tick - newcomer!.openedAt < this.settings.ticksIn(ms);
  }

  /** The one to give way when too many wait, so that connections which say nothing cannot keep players out. */
  private longestSilent(): Connection | undefined {
    for (const [connection, { hello }] of this.pending) if (!hello) return connection;
    return undefined;
  }

  private resume(connection: Connection, { token, newestState }: Hello): void {
    const session = this.sessions.withToken(token);
    const finished = session ? undefined : this.findFinished?.(token);
    if (finished) return connection.drop(finished);
    if (session ? session.isSuperseded(newestState) : this.accounts?.wasReplaced(token))
      return connection.drop(REPLACED);
    const isRestored = session?.awaitsRestore ?? false;
    session?.prepareResume(newestState);
    if (!connection.isOpen) return;
    if (session && this.sessions.has(session)) this.welcome(connection, session, 0, isRestored);
    else connection.drop(this.sessions.kickOf(token) ?? EXPIRED);
  }

  /** Gives a player to a new page. Returns false if there is none, or if a "drop" listener has removed them. */
  private takeOver(connection: Connection, session: Session | undefined, heldMs: number): boolean {
    session?.prepareTakeover();
    if (!connection.isOpen) return true;
    if (!session || !this.sessions.has(session)) return false;
    this.welcome(connection, session, heldMs);
    return true;
  }

  /** Every new page comes through here, with a stored token too. */
  private admit(connection: Connection, hello: Hello, newcomer: Newcomer): void {
    const { settings, sessions, accounts, reporter } = this;
    const { admit, limits, clock } = settings;
    const data = parseData(hello.data);
    const startMs = clock.now();
    const { signal } = (newcomer.admission = new AbortController());
    const refuse = (reason: DisconnectReason): void => {
      newcomer.admission = null;
      connection.drop(reason);
    };
    const fail = (error: unknown): void => {
      const isAbort = signal.aborted && error instanceof Error && error.name === "AbortError";
      if (!isAbort) refuse(refusalFor("admit()", error, reporter));
    };
    const accept = (verdict: unknown): void => {
      if (!connection.isOpen) return;
      if (admit && !verdict) return refuse(REFUSED);
      const account = accounts ? accounts.nameOf(verdict) : null;
      if (account === undefined) return connection.drop(NOT_ADMITTED);
      if (!this.joins.allows(this.clock.tick, 1)) return connection.drop(overLimit(limits, "maxJoinsPerSecond"));
      this.passGate(connection, account, verdict, () => {
        const heldMs = Math.min(Math.max(0, Math.round(clock.now() - startMs)), 2 ** 31);
        const login = describeLogin(hello.data, newcomer.context, verdict);
        this.enter(connection, verdict, account, login, hello.token, heldMs);
      });
    };
    // A page that takes a player over or only watches needs no seat, and only `admit` can tell that it does.
    const needsSeat = !accounts && !settings.isSpectator && !sessions.withToken(hello.token);
    if (needsSeat && sessions.seats.limitFor(false)) return connection.drop(overLimit(limits, "maxPlayers"));
    let verdict: unknown;
    try {
      verdict = admit?.(data, withSignal(newcomer.context, signal));
    } catch (error) {
      return fail(error);
    }
    if (isThenable(verdict)) Promise.resolve(verdict).then(accept, fail);
    else accept(verdict);
  }

  private passGate(connection: Connection, account: string | null, data: unknown, enter: () => void): void {
    const { link } = this.pending.get(connection)!;
    // No world should let a character go for a client that then finds no place here.
    const onElsewhere = (): void => {
      if (connection.isOpen && this.findPlace(connection, data)) this.moves?.waitsForCharacter(link);
    };
    const wait = account === null ? null : this.gate?.waitFor(account, onElsewhere, () => this.isPatient(connection));
    if (!wait) return enter();
    void wait.then((refusal) => {
      if (!connection.isOpen) return;
      if (refusal) connection.drop(refusal);
      else this.passGate(connection, account, data, enter);
    });
  }

  /** Gives an admitted connection the player that the same person has already, or a new one. */
  private enter(
    connection: Connection,
    data: unknown,
    account: string | null,
    login: Login,
    token: Uint8Array,
    heldMs: number,
  ): void {
    const { sessions, accounts } = this;
    const own = account === null ? this.storedGuest(token, login) : accounts!.claim(account);
    if (own && account !== null) this.gate?.enter(account, own);
    if (this.takeOver(connection, own, heldMs)) return;
    const place = this.findPlace(connection, data);
    if (!place) return;
    const session = sessions.add(data);
    if (place === "spectator") sessions.seats.addSpectator(session);
    if (account === null) session.login = login;
    else {
      accounts!.add(account, session);
      this.gate?.enter(account, session);
    }
    this.welcome(connection, session, heldMs);
  }

  /** What a new player would come in as. If there is no place for them, it drops the connection. */
  private findPlace(connection: Connection, data: unknown): "player" | "spectator" | void {
    if (this.matchOver) return connection.drop(this.matchOver);
    let isSpectator: boolean;
    try {
      isSpectator = Boolean(this.settings.isSpectator?.(data));
    } catch (error) {
      return connection.drop(refusalFor("isSpectator()", error, this.reporter));
    }
    const limit = this.sessions.seats.limitFor(isSpectator);
    if (limit) return connection.drop(overLimit(this.settings.limits, limit));
    return isSpectator ? "spectator" : "player";
  }

  /** The player of a stored token, if they have no account and logged in as this page has. */
  private storedGuest(token: Uint8Array, login: Login): Session | undefined {
    const session = this.sessions.withToken(token);
    if (!session?.login || this.accounts?.has(session)) return undefined;
    if (!isSameLogin(session.login, login, token)) return undefined;
    session.login = login;
    return session;
  }

  private welcome(connection: Connection, session: Session, heldMs: number, isRestored: boolean = false): void {
    const { tickRate, sendEvery, seed, groups, maxLeadTicks, maxRewindTicks, limits, releases } = this.settings;
    const timing = { tickRate, sendEvery, maxLeadTicks, maxRewindTicks, heldMs };
    const graceMs = Math.min(Math.round(limits.graceMs), 2 ** 31);
    const maxMessageBytes = Math.floor(Math.min(limits.maxMessageBytes, limits.maxBytesPerSecond, 2 ** 31));
    const { link } = this.pending.get(connection)!;
    const { token, parts } = session;
    const hello = this.pending.get(connection)!.hello!;
    const schema = { groups, release: releases.release, description: releases.descriptionFor(hello) };
    session.release = hello.release ?? null;
    session.attach(connection);
    this.pending.delete(connection);
    connection.send(
      writeWelcome({
        ...timing,
        ...schema,
        playerId: parts.player.id,
        token,
        seed,
        graceMs,
        maxMessageBytes,
        isRestored,
      }),
    );
    connection.flush();
    this.moves?.welcomed(link, session);
    session.announce();
  }
}

/** The signal is not enumerable, so that a game can compare, log or copy what the transport gave. */
function withSignal(context: ConnectionContext, signal: AbortSignal): AdmitContext {
  const members = { signal: { value: signal }, ...Object.getOwnPropertyDescriptors(context) };
  return Object.create(Object.getPrototypeOf(context) as object | null, members) as AdmitContext;
}

function parseData(text: string): unknown {
  try {
    return text === "" ? undefined : JSON.parse(text);
  } catch {
    throw new WireError("the data is not JSON");
  }
}
