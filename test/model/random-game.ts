import { setImmediate } from "node:timers/promises";
import type { Client, Protocol, Server, World } from "netgen";
import { type TestConnection, type TestGame, createTestGame } from "netgen/testing";
import { serverToolsOf } from "../../runtime/server/tools.js";
import { type Schema, protocol } from "../fixtures/games/generated/index.js";
import { Driver, RequestListener, SharedDriver } from "../fixtures/games/schema/index.js";
import { GateCheck, admit } from "./checks/gate.js";
import { InputHoldCheck } from "./checks/input-hold.js";
import { Inspector } from "./checks/inspector.js";
import { LateInputCheck } from "./checks/late-inputs.js";
import { identify } from "./checks/logins.js";
import { inspectPawns } from "./checks/pawns.js";
import { Counts } from "./counts.js";
import { FOG_FAULT } from "./rules/fog.js";
import { Model } from "./rules/model.js";
import { ClientScript } from "./script/client-script.js";
import { Director } from "./script/director.js";
import { type Plan, planGame, planLink } from "./script/plan.js";
import { Random } from "./script/random.js";
import { ServerScript } from "./script/server-script.js";

export interface GameOptions {
  readonly counts?: Counts;
  /** In place of the fixture's own. */
  readonly protocol?: Protocol<Schema>;
  /** Gets the server before the game starts. */
  readonly prepare?: (server: Server<Schema>) => void;
  /** Gets each client once it has connected. */
  readonly prepareClient?: (client: Client<Schema>) => void;
  /** Which of two games this is, that differ only in the hidden entities that they refer to. */
  readonly twin?: number;
  /** What the first twin has sent, and this one must send too. */
  readonly twinStates?: readonly string[];
  /** Whether the caller steps the server on afterwards. It is then closed, since a finished one runs no updates. */
  readonly runsOn?: boolean;
  /** Which disagreements count. By default, all do. */
  readonly only?: RegExp;
}

interface Seat {
  readonly connection: TestConnection<Schema>;
  readonly inspector: Inspector;
  readonly script: ClientScript;
}

/** Quiet messages, baselines, deltas and fragments, by the type in their first four bits: see docs/wire-format.md. */
const STATE_MESSAGES = [0, 4, 5, 6];
/** It has a random token. */
const WELCOME = 2;
const PATIENCE_SECONDS = 30;
const TICKS_BETWEEN_SPELLS = 10;

/** One seeded game, in which every frame of every client is compared with the model. */
export class RandomGame {
  readonly plan: Plan;
  readonly game: TestGame<Schema>;
  readonly model: Model;
  /** In a twin, all that the players have been sent. */
  readonly states: string[] = [];
  private readonly random: Random;
  private readonly counts: Counts;
  private readonly gate: GateCheck | null;
  private readonly holds: InputHoldCheck | null;
  private readonly script: ServerScript;
  /** By player id. */
  private readonly seats = new Map<number, Seat>();
  private readonly disagreements: string[] = [];
  private relayedInputs = "";
  private isQuiet = false;
  private isClosing = false;

  constructor(
    seed: number,
    private readonly options: GameOptions = {},
  ) {
    this.random = new Random(seed);
    this.counts = options.counts ?? new Counts();
    this.plan = planGame(seed, this.random);
    const { tickRate, sendEvery, limits } = this.plan;
    this.game = createTestGame(options.protocol ?? protocol, {
      seed,
      tickRate,
      sendEvery,
      limits,
      admit,
      identify,
      groups: { detail: true },
    });
    const { server } = this.game;
    options.prepare?.(server);
    this.model = new Model(server, sendEvery);
    const director = new Director(server, this.model, this.report);
    director.hasFog = this.plan.hasFog;
    if (options.twin !== undefined) director.addDecoys(options.twin);
    this.script = new ServerScript(director, this.random.fork(), this.counts);

    server.addLocal({
      lateUpdate: () =>
        server.entities(Driver).forEach((each) => this.seats.get(each.ownerId)?.inspector.taps.inspect(each)),
    });
    const lateInputs = new LateInputCheck(server, sendEvery, this.counts, this.report);
    server.addLocal({ lateUpdate: () => server.entities(Driver).forEach((each) => lateInputs.inspect(each)) });
    this.holds = limits.inputHoldMs ? new InputHoldCheck(server, limits.inputHoldMs, this.counts, this.report) : null;
    server.addLocal({ lateUpdate: () => server.entities(Driver).forEach((each) => this.holds?.inspect(each)) });
    server.addLocal({ lateUpdate: () => this.noteRelayedInputs() });
    server.addLocal({ update: () => this.seats.forEach(({ inspector }) => inspector.silence.judge(server.tick - 1)) });
    server.addLocal({ update: () => this.act(), lateUpdate: () => (this.act(), this.model.closeTick()) });
    server.addLocal({ lateUpdate: () => inspectPawns(server, director.givenAway, this.counts, this.report) });
    server.addLocal(new RequestListener(({ id }, ...call) => this.seats.get(id)?.inspector.requests.ran(...call)));
    server.on("warning", this.report);
    server.on("error", ({ cause, stack }) => {
      if (cause === FOG_FAULT) this.counts.add("seen: a test of sight that throws");
      else if (!this.gate) this.report(String((cause as Error | undefined)?.stack ?? stack));
    });
    // Strangers have a client of the fixture's own schema.
    this.gate = seed % 5 === 4 && !options.protocol ? new GateCheck(server, this.counts, this.report) : null;
    server.on("join", (player) => {
      if (player.data !== true) return;
      this.model.join(player.id);
      this.script.welcome(player, this.plan.hasSpectators && player.id % 5 >= 3);
    });
    server.on("leave", ({ id, data }, { code, message }) => {
      if (!this.isClosing && code !== (typeof data === "string" ? "refused" : "kicked"))
        this.report(`Player ${id} left (${code}): ${message}`);
      this.seats.delete(id);
      this.model.leave(id);
    });
  }

  /** Plays until the end, or until a tick has disagreements. Returns those. */
  async play(): Promise<string[]> {
    const { plan, random, counts, disagreements } = this;
    counts.add("games");
    counts.add(`games: ${plan.players} players`);
    counts.add(`games: sendEvery ${plan.sendEvery}`);
    // A crowd joins a world that stands still, or its game would be mostly joins.
    this.isQuiet = plan.players > 5;
    while (this.seats.size < plan.players - 1) this.connect();
    this.isQuiet = false;
    for (
      let left = plan.ticks + (plan.hasQuietSpells ? TICKS_BETWEEN_SPELLS : 0);
      left > 0 && disagreements.length === 0;
      left--
    ) {
      if (this.seats.size === 0 || (this.seats.size < plan.players && random.chance(0.05))) this.connect();
      this.act();
      if (random.chance(0.01)) this.kick();
      for (const { script } of this.seats.values()) script.act();
      await this.step();
      await this.gate?.act();
      if (plan.hasQuietSpells && (left === 1 || left === TICKS_BETWEEN_SPELLS + 1)) await this.standStill();
    }
    if (disagreements.length === 0) await this.converge();
    if (disagreements.length === 0) await this.close();
    counts.add("ticks", this.game.server.tick);
    counts.add("seen: a skipped state", this.game.server.stats.skippedStates);
    return disagreements;
  }

  private act(): void {
    if (!this.isQuiet) this.operate();
  }

  private operate(): void {
    this.script.act();
    this.noteActivity();
  }

  private noteActivity(): void {
    for (const { inspector } of this.seats.values()) inspector.silence.noteActivity();
  }

  /** Everybody is sent a shared driver's input, which `inputHoldMs` changes without any move of the script. */
  private noteRelayedInputs(): void {
    const inputs = JSON.stringify(this.game.server.entities(SharedDriver).map(({ currentInput }) => currentInput));
    if (this.holds && inputs !== this.relayedInputs) this.noteActivity();
    this.relayedInputs = inputs;
  }

  /** For some seconds, all that happens is a rare operation, a rare move of a player, and the troubles of links. */
  private async standStill(): Promise<void> {
    const { plan, random, seats, disagreements } = this;
    const perSecond = (rate: number): boolean => random.chance(rate / plan.tickRate);
    const operationRate = random.pick([0, 0.7, 2]);
    this.counts.add("script: a quiet spell");
    this.isQuiet = true;
    // A world dozes only if nobody has an interest.
    if (random.chance(0.5))
      for (const player of this.game.server.players) this.script.director.setInterest(player, null);
    for (let left = random.pick([5, 9]) * plan.tickRate; left > 0 && disagreements.length === 0; left--) {
      if (perSecond(operationRate)) this.operate();
      for (const { script, inspector } of seats.values()) {
        const plays = perSecond(0.05);
        script.act(plays);
        if (plays) this.noteActivity();
        if (script.isInTrouble) inspector.silence.noteActivity();
      }
      await this.step();
    }
    this.isQuiet = false;
  }

  private connect(): void {
    const { game, model, counts } = this;
    const link = planLink(this.random);
    let inspector!: Inspector;
    const locals = (client: World) => {
      inspector = new Inspector(client as Client<Schema>, model, counts, this.report);
      return [];
    };
    const { latencyMs, jitterMs, loss } = link;
    // The game goes on during a handshake, so a crowd gets short ones.
    const handshake = this.isQuiet ? { latencyMs: 0, jitterMs: 0, loss: 0 } : {};
    const skipReplays = this.seats.size % 2 === 1;
    const connection = game.connect({ ...link, ...handshake, skipReplays, locals, onFrame: () => inspector.frame() });
    connection.link.configure({ latencyMs, jitterMs, loss });
    this.options.prepareClient?.(connection.client);
    connection.link.on("toClient", (bytes) => {
      inspector.silence.noteSent(bytes, game.server.tick);
      if (STATE_MESSAGES.includes(bytes[0]! & 15)) inspector.view.sentTicks.add(game.server.tick);
      if (this.options.twin === undefined || (bytes[0]! & 15) === WELCOME) return;
      const state = `player ${connection.player.id}, tick ${game.server.tick}, ${Buffer.from(bytes).toString("hex")}`;
      const { twinStates } = this.options;
      if (twinStates && state !== twinStates[this.states.length])
        this.report(`A state tells which hidden entity is meant: ${state}`);
      this.states.push(state);
    });
    inspector.silence.watch(connection.player, this.plan, loss > 0);
    connection.client.on("resync", ({ eventsLost }) => {
      if (eventsLost && !this.plan.limits.maxBacklogBytes) inspector.disagree("it lost events, far below the limit");
    });
    connection.client.on("status", (status, reason) => {
      const wasKicked = !this.seats.has(connection.player.id);
      if (status === "closed" && !wasKicked) inspector.disagree(`it closed: ${reason?.message}`);
    });
    const script = new ClientScript(
      connection,
      link.loss,
      inspector.requests,
      inspector.sharing,
      inspector.taps,
      this.random.fork(),
      counts,
    );
    this.holds?.watch(connection, script, link);
    this.seats.set(connection.player.id, { connection, inspector, script });
    counts.add(`link: ${link.kind}`);
  }

  private kick(): void {
    this.counts.add("script: kick");
    this.model.expectLastStates();
    const { connection, inspector } = this.random.pick([...this.seats.values()]);
    inspector.lastState.expectEnd(this.game.server, connection.player.isConnected);
    connection.player.kick();
  }

  /** The game writes once more, and closes the server or finishes the match. */
  private async close(): Promise<void> {
    const { game, script, seats } = this;
    for (let i = 0; i < 3; i++) script.act();
    for (const { connection, inspector } of seats.values())
      inspector.lastState.expectEnd(game.server, connection.player.isConnected);
    const clients = [...seats.values()].map(({ connection }) => connection.client);
    this.isClosing = true;
    this.model.expectLastStates();
    // The last state of a finish would also have what running handlers write after this call.
    if (!this.options.runsOn && this.random.chance(0.8) && serverToolsOf(game.server).requests.running.size === 0)
      await game.server.finish();
    else game.server.close();
    for (let left = PATIENCE_SECONDS * this.plan.tickRate; left > 0; left--)
      if (clients.some(({ status }) => status === "connected")) game.step();
  }

  private async step(): Promise<void> {
    this.game.step();
    // These get no `onFrame`, but a game can read them all the same.
    for (const { connection, inspector } of this.seats.values()) {
      if (connection.hidden || connection.client.status !== "connected") inspector.frame();
    }
    // Async handlers and the promises of requests go on here.
    await setImmediate();
  }

  /** With the links mended and the world quiet, each client must come to equal it. */
  private async converge(): Promise<void> {
    this.isQuiet = true;
    const quietTick = this.model.history.openTick;
    const seats = [...this.seats.values()];
    for (const { script } of seats) script.heal(0);
    this.noteActivity();
    for (let left = PATIENCE_SECONDS * this.plan.tickRate; left > 0; left--) {
      await this.step();
      if (this.disagreements.length > 0 || seats.every(({ inspector }) => !inspector.unfinished(quietTick))) return;
    }
    for (const { inspector } of seats) {
      const text = inspector.unfinished(quietTick);
      if (text) inspector.disagree(`at the end, ${text}`);
    }
  }

  private readonly report = (text: string): void => {
    if (this.options.only?.test(text) ?? true) this.disagreements.push(text);
  };
}
