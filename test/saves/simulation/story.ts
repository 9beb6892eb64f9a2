/** One seeded run: worlds trade and pass characters around while things go wrong, and then the ledger is audited. */
import type { Link } from "netgen";
import { followMoves } from "../../../runtime/moves/follow-moves.js";
import { serverToolsOf } from "../../../runtime/server/tools.js";
import { SimulatedLink } from "../../../runtime/testing/test-link.js";
import { seededRandom } from "../../../runtime/testing/virtual-clock.js";
import { Counts } from "../../model/counts.js";
import { Random } from "../../model/script/random.js";
import { type Bank, TICK_RATE, VERSIONS, openBank } from "./bank.js";
import { BEAT_MS, type Fate, type SimulatedProcess, Site } from "./computer.js";
import { ACCOUNTS, ARENA, Ledger, WORLDS } from "./ledger.js";
import { type Page, Trips } from "./trips.js";

const SECOND = 1000;
const STORY_MS = 60 * SECOND;
const AUDIT_MS = 90 * SECOND;
const KEYS = [...WORLDS, ARENA, null];
const TROUBLES = ["crashes", "pauses", "outages", "flakes", "wrong clocks"] as const;
/** The errors that a failing store or a lost lease may cause. Any other is a fault. */
const EXPECTED = /database is down|has not answered|has taken over|still in use/;

interface Run {
  readonly world: string | null;
  readonly version: 1 | 2;
  readonly process: SimulatedProcess;
  bank: Bank | null;
  isClosing: boolean;
  isFinishing: boolean;
}

export class Story {
  private readonly site = new Site();
  private readonly ledger = new Ledger();
  private readonly random: Random;
  private readonly troubles: Set<(typeof TROUBLES)[number]>;
  private readonly faults: string[] = [];
  private readonly pages = new Map<string, Page>();
  private readonly trips: Trips | null;
  private runs: Run[] = [];
  private outage: { untilMs: number; only: SimulatedProcess | null; kind: number } | null = null;
  private isAuditing = false;

  constructor(
    seed: number,
    private readonly counts = new Counts(),
    hasMoves = false,
  ) {
    this.random = new Random(seed);
    // One run in five has deploys and nothing worse, so it may lose nothing at all.
    this.troubles = new Set(seed % 5 === 0 ? [] : TROUBLES.filter(() => this.random.chance(0.75)));
    this.trips = hasMoves ? new Trips(this.random.fork(), counts, this.faults, this.troubles.has("crashes")) : null;
    this.site.fate = (process, method, key) => {
      if (method === "swap" && !key.endsWith(".lease"))
        this.crashNear(process, key.endsWith(".character") ? 0.12 : 0.02);
      return this.fate(process);
    };
  }

  /** Returns what went wrong. */
  async play() {
    while (this.site.clock.now() < STORY_MS) {
      this.supervise();
      this.interfere();
      await this.tick();
    }
    await this.audit();
    return this.faults;
  }

  private async tick() {
    for (const { bank, process, isClosing, isFinishing } of this.live) {
      if (!bank || isClosing || !process.isAwake) continue;
      bank.server.step();
      if (!this.isAuditing && !isFinishing) bank.play();
    }
    for (const { client } of this.pages.values()) client.update();
    this.trips?.update();
    for (let ms = 0; ms < SECOND / TICK_RATE; ms += BEAT_MS) await this.site.beat();
  }

  private get live() {
    return (this.runs = this.runs.filter(({ process }) => !process.isDead));
  }

  /** A world that has no process gets one, sooner or later. */
  private supervise() {
    for (const world of KEYS) {
      if (!this.live.some((run) => run.world === world) && this.random.chance(0.05)) this.start(world);
    }
  }

  private interfere() {
    const { random, troubles, counts, site } = this;
    const run = random.pick(this.live);
    if (!run) return;
    if (random.chance(0.25)) this.send(random.pick(ACCOUNTS), run);
    if (random.chance(0.015) && run.bank && !run.isClosing) {
      counts.add("overlapping deploys");
      this.start(run.world);
      run.process.after(random.below(5 * SECOND), () => this.stop(run));
    }
    if (random.chance(0.005)) this.stop(run);
    if (random.chance(0.08) && !WORLDS.includes(run.world!)) this.finish(run);
    if (troubles.has("crashes") && random.chance(0.02)) {
      counts.add("crashes");
      run.process.isDead = true;
    }
    if (troubles.has("pauses") && random.chance(0.01)) {
      counts.add("pauses");
      run.process.pause(random.below(10 * SECOND));
      if (random.chance(0.5)) this.start(run.world);
    }
    if (troubles.has("outages") && random.chance(0.008)) {
      counts.add("outages");
      const only = random.chance(0.6) ? run.process : null;
      this.outage = { untilMs: site.clock.now() + random.below(8 * SECOND), only, kind: random.below(5) };
    }
  }

  /** The moments that matter are those between two writes, and a crash at a random time seldom hits one. */
  private crashNear(process: SimulatedProcess, share: number) {
    if (this.isAuditing || !this.troubles.has("crashes") || !this.random.chance(share)) return;
    this.counts.add("crashes at a write");
    process.after(this.random.below(50), () => (process.isDead = true));
  }

  private fate(process: SimulatedProcess): Fate {
    const { random, outage } = this;
    const isOut = outage && this.site.clock.now() < outage.untilMs && (outage.only ?? process) === process;
    const isFlaky = this.troubles.has("flakes") && random.chance(0.02);
    const [soon, late] = [random.below(40), random.below(12 * SECOND)];
    if (this.isAuditing || !(isOut || isFlaky)) return { arrivalMs: soon, answerMs: soon + random.below(20) };
    this.counts.add("calls of the store that failed, hung or were late");
    return [
      { arrivalMs: Infinity, answerMs: soon, fails: true },
      { arrivalMs: random.pick([soon, late]), answerMs: soon, fails: true },
      { arrivalMs: random.pick([soon, Infinity]), answerMs: Infinity },
      { arrivalMs: late, answerMs: late },
      { arrivalMs: soon, answerMs: soon + late },
    ][isOut ? outage.kind : random.below(5)]!;
  }

  private start(world: string | null, version: 1 | 2 = this.random.pick([1, 2])) {
    const { site, random, ledger } = this;
    const clockErrorMs = this.troubles.has("wrong clocks") ? random.between(-60, 60) * SECOND : 0;
    const process = site.spawn(random.pick(["here", "there"]), clockErrorMs);
    const run: Run = { world, version, process, bank: null, isClosing: false, isFinishing: false };
    const onError = (error: Error) => {
      const isWaiting = error.message.includes("still in use");
      if (!isWaiting && (this.troubles.size === 0 || !EXPECTED.test(error.message))) this.faults.push(error.stack!);
    };
    const opened = (bank: Bank) => {
      this.counts.add(`starts of version ${version}`);
      run.bank = bank;
      this.trips?.open(run);
      void bank.lost.then(() => {
        this.counts.add("leases lost");
        process.isDead = true;
      });
    };
    openBank({
      ...{ machine: process, clock: site.clock, store: process.store, version, world, beatMs: SECOND, onError },
      random: random.fork(),
      firstTrade: process.process.pid * 100_000,
      report: (report) => ledger.note(report),
    }).then(opened, (error: Error) => {
      onError(error);
      process.isDead = true;
    });
    this.runs.push(run);
    return run;
  }

  private stop(run: Run) {
    const { bank, process } = run;
    if (!bank || run.isClosing || !process.isAwake) return;
    run.isClosing = true;
    this.trips?.movesOf(run)?.abandon();
    bank
      .close(() => (bank.server.close(), serverToolsOf(bank.server).closing.finished()))
      .catch(() => this.counts.add("last saves that failed"))
      .finally(() => (process.isDead = true));
  }

  private finish(run: Run) {
    const { bank, process } = run;
    const done = bank && !run.isClosing && !run.isFinishing && process.isAwake && bank.finish();
    if (!done) return;
    run.isFinishing = true;
    if (this.troubles.has("outages") && this.random.chance(0.3)) {
      const untilMs = this.site.clock.now() + this.random.below(8 * SECOND);
      this.outage = { untilMs, only: process, kind: this.random.below(5) };
    }
    if (this.troubles.has("crashes") && this.random.chance(0.4)) {
      this.counts.add("crashes during a finish");
      process.after(this.random.below(300), () => (process.isDead = true));
    }
    void done
      .then(
        () => this.counts.add("finishes"),
        () => this.counts.add("finishes that failed"),
      )
      .then(() => process.after(this.random.below(SECOND), () => (process.isDead = true)));
  }

  /** By a move, if the story has those and the account is playing, and otherwise with a new page. */
  private send(account: string, to: Run) {
    const { trips, random } = this;
    const page = this.pages.get(account);
    if (!trips || !page || page.client.status === "closed" || random.chance(0.05)) return this.travel(account, to);
    const fitting = this.live.filter((run) => run.bank && run.version === page.place.version && run !== page.place);
    trips.start(account, page, random.pick(fitting) ?? to);
  }

  /** The old page mostly says goodbye. The new one follows its world from process to process. */
  private travel(account: string, first: Run) {
    const { site, random, pages, trips } = this;
    if (this.isAuditing || random.chance(0.8)) pages.get(account)?.client.close();
    trips?.disturb(account);
    const client = VERSIONS[first.version].createClient({ clock: site.clock });
    const page: Page = { client, links: new Map(), place: first };
    const isOpen = (run: Run) => run.bank && !run.isClosing && run.process.isAwake;
    const runOf = (pid: number) => this.runs.find(({ process }) => process.process.pid === pid);
    const open = (run: Run | undefined) => {
      if (!run || !isOpen(run)) throw new Error("Nobody listens.");
      const link = new SimulatedLink(site.clock, seededRandom(1), (error) => this.faults.push(String(error)));
      if (trips) link.configure({ latencyMs: random.below(120) });
      page.links.set(run.process, link);
      return Object.assign(
        link.open((end) => (trips?.movesOf(run) ?? run.bank!.server).accept(end)),
        { run },
      );
    };
    const home = () => {
      const last = page.place as Run;
      const link = open(isOpen(last) ? last : this.live.find((each) => each.world === last.world && isOpen(each)));
      if (trips) page.place = link.run;
      return link;
    };
    const arrived = (_pid: number, { run }: Link & { run: Run }) => void (page.place = run);
    const dial = trips ? followMoves({ home, open: (pid: number) => open(runOf(pid)), arrived }) : home;
    client.on("warning", () => {});
    client.on("status", (_, reason) => reason?.code === "finished" && this.ledger.note({ finished: reason.message }));
    client.connect(dial, { data: account }).then(
      () => this.counts.add("joins"),
      () => this.counts.add("joins that failed"),
    );
    pages.set(account, page);
  }

  /** The troubles end. Every world starts in the version that knows all pockets, and all heroes must come to one. */
  private async audit() {
    const { site, pages, counts, ledger } = this;
    const endMs = site.clock.now() + AUDIT_MS;
    const until = async (what: string, isDone: () => boolean) => {
      while (site.clock.now() < endMs && !isDone()) await this.tick();
      if (!isDone()) this.faults.push(`${what} in ${AUDIT_MS} ms with a sound store.`);
    };
    this.isAuditing = true;
    await until(
      "The old processes have not ended",
      () => (this.live.forEach((run) => this.stop(run)), this.live.length === 0),
    );
    const runOf = (world: string | null) => this.live.find((run) => run.world === world) ?? this.start(world, 2);
    await until("The worlds have not started", () => KEYS.map(runOf).every(({ bank }) => bank));
    for (const { client } of pages.values()) client.close();
    await until("The heroes have not all come", () => {
      const run = runOf(null);
      for (const account of ACCOUNTS)
        if ((pages.get(account)?.client.status ?? "closed") === "closed") this.travel(account, run);
      return run.bank?.server.players.length === ACCOUNTS.length;
    });
    const holdings = this.live.flatMap(({ bank }) => bank?.holdings() ?? []);
    this.faults.push(...ledger.audit(holdings, this.troubles.size === 0));
    counts.add("trades", ledger.trades.size);
    counts.add("trades in a confirmed save", ledger.confirmed.size);
  }
}
