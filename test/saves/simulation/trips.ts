/** Moves players between banks, makes the moves fail, and checks each against what the game itself has seen. */
import { type Client, type Player, RequestError } from "netgen";
import { Moves } from "../../../runtime/moves/moves.js";
import type { SimulatedLink } from "../../../runtime/testing/test-link.js";
import type { Counts } from "../../model/counts.js";
import type { Random } from "../../model/script/random.js";
import { type Bank, VERSIONS } from "./bank.js";
import type { SimulatedProcess } from "./computer.js";

/** Longer than all the waits of a move together, with the grace period and the leases of these banks. */
const LONGEST_MS = 40_000;
const MISHAPS = ["none", "join fails", "link breaks", "new link breaks", "destination dies", "origin dies"] as const;

export interface Place {
  readonly version: 1 | 2;
  readonly process: SimulatedProcess;
  readonly bank: Bank | null;
  readonly isClosing: boolean;
  readonly isFinishing: boolean;
}

export interface Page {
  readonly client: Pick<Client, "status" | "playerId" | "close" | "update">;
  /** By the process that each leads to. */
  readonly links: Map<SimulatedProcess, SimulatedLink>;
  place: Place;
}

interface Trip {
  readonly from: Place;
  readonly to: Place;
  readonly mishap: (typeof MISHAPS)[number];
  readonly startMs: number;
  readonly events: string[];
  /** Names what the player no longer has. */
  readonly whatIsLost: () => string[];
  /** As of `"stay"`. The player may leave before the move's promise is heard of. */
  lost: string[] | null;
  /** Whether something has happened to the page or its link that could cost it its player without any move. */
  isDisturbed: boolean;
}

export class Trips {
  private readonly moves = new Map<Place, Moves>();
  private readonly byAccount = new Map<string, Trip>();

  constructor(
    private readonly random: Random,
    private readonly counts: Counts,
    private readonly faults: string[],
    private readonly mayCrash: boolean,
  ) {}

  movesOf(place: Place) {
    return this.moves.get(place);
  }

  isMoving(account: string) {
    return this.byAccount.has(account);
  }

  disturb(account: string) {
    const trip = this.byAccount.get(account);
    if (trip) trip.isDisturbed = true;
  }

  open(place: Place) {
    const { server } = place.bank!;
    this.moves.set(place, new Moves(server));
    const note = ({ data }: Player<string>, event: string) => {
      const trip = this.byAccount.get(data);
      if (trip?.from === place) trip.events.push(event);
      else if (trip?.to === place && event === "join") trip.events.push("join there");
    };
    server.on("stay", (player) => {
      note(player, "stay");
      const trip = this.byAccount.get(player.data);
      if (trip?.from === place) trip.lost = server.players.includes(player) ? trip.whatIsLost() : ["player"];
    });
    // A destination that has lost its lease unawares may still have the account's player, whom the client takes over.
    server.on("resume", (player) => this.byAccount.get(player.data)?.to === place && note(player, "join"));
    server.on("leave", (player, { code, subcode }) => note(player, `leave ${subcode ?? code}`));
    server.on("join", (player) => {
      note(player, "join");
      const trip = this.byAccount.get(player.data);
      if (trip?.to !== place || trip.mishap !== "join fails") return;
      // The hero trades here meanwhile.
      return new Promise((_, reject) =>
        place.process.after(this.random.below(800), () => reject(new RequestError("No."))),
      );
    });
  }

  update() {
    for (const [account, trip] of this.byAccount) {
      const { process } = trip.from;
      if (!process.isAwake) trip.isDisturbed = true;
      if (process.isDead) this.byAccount.delete(account);
      else if (!trip.isDisturbed && process.now() - trip.startMs > LONGEST_MS) {
        trip.isDisturbed = true;
        this.faults.push(`The move of ${account} has not ended.`);
      }
    }
  }

  start(account: string, page: Page, to: Place) {
    const { random } = this;
    const { place: from, client, links } = page;
    const player = from.bank?.server.players.find(({ id, data }) => id === client.playerId && data === account);
    const isReady = client.status === "connected" && player?.isConnected && isOpen(from) && from.process.isAwake;
    if (!isReady || to === from || this.isMoving(account)) return;
    const mishap = random.pick(MISHAPS.filter((each) => this.mayCrash || !each.endsWith("dies")));
    const trip: Trip = {
      ...{ from, to, mishap, startMs: from.process.now(), events: [], isDisturbed: false },
      ...{ whatIsLost: () => check(), lost: null },
    };
    this.byAccount.set(account, trip);
    from.process.after(random.below(1200), () => {
      if (this.byAccount.get(account) !== trip) return;
      if (mishap.endsWith("dies")) (mishap === "origin dies" ? from : to).process.isDead = true;
      if (mishap.endsWith("breaks")) links.get((mishap === "link breaks" ? from : to).process)?.cut();
      if (mishap === "link breaks") trip.isDisturbed = true;
    });
    const check = this.equip(from, player);
    const judge = (hasMoved: boolean) => {
      if (this.byAccount.get(account) !== trip) return;
      this.byAccount.delete(account);
      const isHere = from.bank!.server.players.includes(player);
      const isCalm = !trip.isDisturbed && isOpen(from) && !from.bank!.hasLostLease();
      const events = trip.events.filter((event) => event !== "join there").join();
      const lost = trip.lost ?? check();
      const fault = (text: string) => this.faults.push(`${account} ${text} (${mishap}: ${trip.events.join()}).`);
      this.counts.add(`moves that ${hasMoved ? "arrived" : "failed"}, with the mishap: ${mishap}`);
      if (hasMoved) {
        if (isHere || (isCalm && !trip.events.includes("join there"))) fault("is said to have arrived, and has not");
        if (isCalm && events !== "leave moved") fault("has moved with the wrong events");
        return;
      }
      if (isCalm && (events !== "stay" || client.status === "closed" || page.place !== from)) fault("has not stayed");
      if (!trip.events.includes("stay")) return;
      if (trip.events.includes("join there")) this.counts.add("characters that came back from the destination");
      if (lost.length > 0) fault(`has stayed without their ${lost.join(" and ")}`);
    };
    this.moves
      .get(from)!
      .move(player, to.process.process.pid)
      .then(() => judge(true), () => judge(false)); // prettier-ignore
  }

  /** Gives the player things that belong to this world alone. The result names those that they no longer have. */
  private equip({ bank, version }: Place, player: Player<string>) {
    const { server } = bank!;
    const { Pad, Pouch, Hero } = VERSIONS[version];
    const team = (player.team = this.random.below(1000));
    const keepsake = server.spawn(Pouch);
    server.setOwner(keepsake, player);
    const pad = server.entities(Pad).find(({ ownerId }) => ownerId === player.id);
    const [hadPawn, deaths] = [!!pad?.pawn, bank!.deathCount()];
    const heroNow = () => server.entities(Hero).find(({ name }) => name === player.data);
    const former = heroNow();
    const boxes = former?.children.filter((child) => !(child instanceof Hero)) ?? [];
    return () => {
      const hero = heroNow();
      const kept = {
        team: player.team === team,
        keepsake: keepsake.ownerId === player.id,
        controller: !pad?.isDestroyed,
        pawn: !hadPawn || bank!.deathCount() > deaths || (hero !== undefined && pad!.pawn === hero),
        "very entities":
          !former ||
          bank!.deathCount() > deaths ||
          (hero === former && boxes.every((box) => hero.children.includes(box))),
      };
      keepsake.destroy();
      return Object.entries(kept).flatMap(([name, isKept]) => (isKept ? [] : name));
    };
  }
}

function isOpen({ isClosing, isFinishing }: Place) {
  return !isClosing && !isFinishing;
}
