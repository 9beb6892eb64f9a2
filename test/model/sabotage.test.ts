/** The model can fail. In each test the server gets one rule wrong, while the model keeps the true one. */
import { Entity, type Player, type Server } from "netgen";
import { expect, test } from "vitest";
import { writeReceipt } from "../../runtime/wire/messages/receipt.js";
import { protocol } from "../fixtures/broken-games/generated/index.js";
import * as broken from "../fixtures/broken-games/schema/index.js";
import type { Schema } from "../fixtures/games/generated/index.js";
import { type Command, Driver, Thing } from "../fixtures/games/schema/index.js";
import { RandomGame } from "./random-game.js";
import { playTwins } from "./twins.js";

type Sabotage = (server: Server<Schema>) => void;

/** Games of five players. */
const SEEDS = [2, 3, 5, 6, 8, 10, 12, 13];

/** Replaces a method of one object with one that gets the original first. */
function wrap(target: object, name: string, wrapper: (original, ...args) => unknown) {
  const original = Reflect.get(target, name).bind(target);
  Object.defineProperty(target, name, { value: (...args) => wrapper(original, ...args), configurable: true });
}

/** The server spawns this class in place of its base. */
function spawns(type: new () => Entity): Sabotage {
  const base = Object.getPrototypeOf(type);
  return (server) => wrap(server, "spawn", (spawn, asked, init) => spawn(asked === base ? type : asked, init));
}

function ignores(name: keyof Server): Sabotage {
  return (server) => wrap(server, name, () => {});
}

function forPlayers(change: (player: Player) => void): Sabotage {
  return (server) => server.on("join", change);
}

function forThings(change: (thing: Thing) => void): Sabotage {
  return (server) => server.onSpawn(Thing, change);
}

/** The game can set and read the property, and netgen hears nothing of it. */
function detach(target: object, name: string) {
  Object.defineProperty(target, name, { value: null, writable: true, configurable: true });
}

function changesInterest(change: (interest) => object): Sabotage {
  return forPlayers((player) => wrap(player, "setInterest", (set, interest) => set(interest && change(interest))));
}

const noChoice: Sabotage = (server) => {
  spawns(broken.OpenChosenRover)(server);
  ignores("setAudiences")(server);
};

const runsRequestsTwice: Sabotage = (server) =>
  wrap(server, "local", (local, type) => ({ hear: (...call) => [1, 2].forEach(() => local(type).hear(...call)) }));

const [REQUEST, RECEIPT] = [8, 14];

const sendsNoReceipts: Sabotage = (server) =>
  wrap(server, "accept", (accept, link) => {
    wrap(link, "send", (send, bytes) => (bytes[0] & 15) !== RECEIPT && send(bytes));
    accept(link);
  });

/** Before each message, the server says that it has taken all requests. With `isDeaf`, it hears none. */
function claimsRequests(isDeaf: (hasResumed: boolean) => boolean): Sabotage {
  const receipt = writeReceipt({ takenRequests: 1e6, waitingRequests: 0, lastTap: 0, droppedTaps: 0 });
  return (server) => {
    let resumes = 0;
    server.on("resume", () => resumes++);
    wrap(server, "accept", (accept, link) => {
      let count = 0;
      wrap(link, "send", (send, bytes) => (count++ > 0 && send(receipt), send(bytes)));
      wrap(link, "listen", (listen, receiver) => {
        const receive = (bytes) => ((bytes[0] & 15) === REQUEST && isDeaf(resumes > 0)) || receiver.receive(bytes);
        listen({ ...receiver, receive });
      });
      accept(link);
    });
  };
}

function changesInput(change: (input: Command) => unknown): Sabotage {
  return (server) =>
    server.onSpawn(Driver, (driver) =>
      wrap(driver, "beforeControlledUpdate", (update) => (change(driver.currentInput), update())),
    );
}

function forInputs(change: (inputs) => void): Sabotage {
  return forPlayers((player) => change(player["actions"]().list.byId.get(player.id).parts.inputs));
}

const dropsLateInputs = forInputs((inputs) =>
  wrap(inputs, "applyFor", (apply, tick) => ((inputs.isOverdue = false), apply(tick))),
);

/** The first late input takes the next tick, whatever comes after it. */
const keepsLateInputs = forInputs((inputs) =>
  wrap(inputs, "receive", (receive, ...args) => {
    const ack = receive(...args);
    if (inputs.isOverdue) inputs.waiting.forEach((waiting) => waiting.add(inputs.appliedTick + 1, inputs.appliedTick));
    return ack;
  }),
);

function forHolds(method: string, wrapper: (original, ...args) => unknown): Sabotage {
  return forInputs(({ hold }) => hold && wrap(hold, method, wrapper));
}

const oneTeam = forPlayers((player) => {
  player.team = "all";
  detach(player, "team");
});

/** The game can still walk up the parents, and a parent that dies lets its children go. */
const noParents = forThings((thing) => {
  let parent: Entity | null = null;
  Object.defineProperty(thing, "parent", {
    get: () => (parent?.isDestroyed ? null : parent),
    set: (value) => (parent = value),
  });
});

const undoesRewindWrites: Sabotage = (server) =>
  wrap(server, "withLagCompensation", (rewind, ...args) => {
    const before = server.entities(Thing).map((thing) => [thing, thing.open] as const);
    rewind(...args);
    for (const [thing, open] of before) thing.open = open;
  });

const driverOwnsPassengers: Sabotage = (server) =>
  server.addLocal({
    update() {
      for (const thing of server.entities(Thing)) {
        const driver = server.players.find(({ id }) => id === thing.parent?.ownerId);
        if (driver) server.setOwner(thing, driver);
      }
    },
  });

function changesSight(change: (test, options) => unknown[]): Sabotage {
  return (server) =>
    wrap(server, "setSight", (set, type, test, options) => set(type, ...(test ? change(test, options) : [null])));
}

const showsOnError = changesSight((test, options) => [
  (...args) => {
    try {
      return test(...args);
    } catch {
      return true;
    }
  },
  options,
]);

function changesView(change: (target) => unknown): Sabotage {
  return forPlayers((player) => wrap(player, "viewAs", (viewAs, target) => viewAs(change(target))));
}

const sharesWhispers: Sabotage = (server) =>
  wrap(server, "sendTo", (sendTo, to, action) => {
    const named = [to].flat();
    sendTo([...named, ...server.players.filter(({ viewing }) => named.includes(viewing))], action);
  });

const takesAllFor =
  (isSpectator: boolean): Sabotage =>
  (server) =>
    wrap(server["requests"], "handle", (handle, request) => {
      Object.defineProperty(request.queue.player, "isSpectator", { value: isSpectator, configurable: true });
      try {
        handle(request);
      } finally {
        delete request.queue.player.isSpectator;
      }
    });

/** A seed at the end is tried first, since the games before it miss that fault. */
const SABOTAGES: Record<string, [Sabotage, RegExp, seed?: number]> = {
  'a class with to: "owner"': [spawns(broken.OpenOwnerRover), /OwnerRover \d+ is there, though its class hides it/],
  'a class with to: "team"': [spawns(broken.OpenTeamRover), /TeamRover \d+ is there, though its class hides it/],
  'a class with to: "others"': [spawns(broken.OpenOthersRover), /OthersRover \d+ is there, though its class hides it/],
  'a class with to: "chosen"': [noChoice, /is there, though its audience hides it/],
  'a field with to: "owner"': [spawns(broken.OpenOwnerField), /forOwner had \d+, which was never allowed/],
  'a field with to: "team"': [spawns(broken.OpenTeamField), /forTeam is .*hidden from the stranger/],
  'a field with to: "others"': [spawns(broken.OpenOthersField), /forOthers is .*hidden from the owner/],
  "a field's group": [spawns(broken.OpenGroupField), /secret is .*hidden from/],
  "a collection's to": [spawns(broken.OpenCollection), /links is .*hidden from/],
  "a custom syncable's group": [spawns(broken.OpenSyncable), /journal\.\w+ is .*hidden from/],
  'an RPC with to: "owner"': [spawns(broken.OpenOwnerRpc), /tellOwner.* ran, though its `to` forbids it/],
  'an RPC with to: "team"': [spawns(broken.OpenTeamRpc), /tellTeam.* ran, though its `to` forbids it/],
  'an RPC with to: "others"': [spawns(broken.OpenOthersRpc), /tellOthers.* ran, though its `to` forbids it/],
  "an RPC's group": [spawns(broken.OpenGroupRpc), /tellSecret.* ran, though its group forbids it/],
  sendTo: [(server) => wrap(server, "sendTo", (_, _players, action) => action()), /ran, though sendTo forbids it/],
  "refusing an async sendTo": [
    (server) => wrap(server, "sendTo", (sendTo, players, action) => sendTo(players, () => void action())),
    /nobody called tellAll\(0\)/,
  ],
  "groups that start off": [(server) => server["settings"].groups.fill(true), /has the wrong isSyncGroupOn for secret/],
  "taking back setVisible": [
    (server) =>
      wrap(server, "setVisible", (set, player, entity, visible) => visible === null || set(player, entity, visible)),
    /is missing|is there, though its audience hides it/,
    3,
  ],
  "the owner of a passenger": [driverOwnsPassengers, /belongs to \d+, and player \d+ possesses it/, 3],
  teams: [oneTeam, /forTeam is .*hidden from the stranger/],
  setTeam: [ignores("setTeam"), /forTeam is /],
  setSight: [ignores("setSight"), /is there, though setSight hides it/],
  "the linger of a sight": [changesSight((test, { perTeam }) => [test, { perTeam }]), /is missing/],
  "the end of a linger": [changesSight((test, old) => [test, { ...old, lingerMs: 2000 }]), /though setSight hides it/],
  "hiding when a test of sight throws": [showsOnError, /though setSight hides it/],
  "asking once for a team": [changesSight((test, { lingerMs }) => [test, { lingerMs }]), /needlessly for team/],
  "asking only about what the other rules show": [
    (server) => wrap(server["rule"], "allowsUnseen", () => true),
    /asked needlessly/,
  ],
  "watching one player": [changesView((target) => target && "everything"), /is there, though/, 3],
  "a chain of spectators": [
    changesView((target) => (target?.isSpectator ? "everything" : target)),
    /though having nobody to watch hides it/,
    3,
  ],
  "keeping sendTo from spectators": [sharesWhispers, /ran, though sendTo forbids it/, 3],
  "refusing a spectator's requests": [takesAllFor(false), /of a spectator ran/, 3],
  "refusing players the requests for spectators": [takesAllFor(true), /of a player ran/, 3],
  setSyncGroup: [ignores("setSyncGroup"), /has the wrong isSyncGroupOn/],
  setVisible: [ignores("setVisible"), /is there, though setVisible hides it/],
  setAudiences: [ignores("setAudiences"), /ChosenRover \d+ is missing/],
  "hiding a child with its parent": [noParents, /is there, though its parent hides it/],
  "the radius": [
    changesInterest((old) => ({ ...old, radius: old.radius + old.margin, margin: 0 })),
    /is there, though the radius hides it/,
  ],
  "the end of the margin": [changesInterest((old) => ({ ...old, margin: 100 })), /though the margin hides it/],
  "keeping what is in the margin": [changesInterest((old) => ({ ...old, margin: 0 })), /is missing/],
  teleport: [forThings((thing) => wrap(thing, "teleport", () => {})), /is drawn in lane/],
  "sending each RPC": [forThings((thing) => wrap(thing, "tellAll", () => {})), /tellAll.* has not run/],
  "sending an RPC once": [
    forThings((thing) => wrap(thing, "tellAll", (tell, ...args) => [tell(...args), tell(...args)])),
    /tellAll.* ran twice/,
  ],
  "keeping a write in a rewind": [undoesRewindWrites, /open is \d+ after a rewind/],
  "falling silent": [
    (server) => wrap(server["broadcast"].messages, "hasNews", () => true),
    /though nothing has changed/,
  ],
  "ending a silence": [(server) => wrap(server["broadcast"].messages, "hasNews", () => false), /showing tick/],
  "the heartbeat": [
    forPlayers((player) => {
      const { silence } = player["actions"]().list.byId.get(player.id).parts.sender;
      wrap(silence, "takeHeartbeat", () => false);
    }),
    /has had no heartbeat/,
  ],
  "the last state": [(server) => wrap(server, "sendLast", () => {}), /in the last state/],
  "the sweep of items": [(server) => wrap(server["capture"].items, "run", () => {}), /lacks the write inside its item/],
  "the sweep of sleepers": [
    (server) => server["capture"]["sleepers"].forEach((list) => wrap(list, "capture", () => {})),
    /lacks the write that did not wake it/,
    3,
  ],
  "the fields of a dying entity at its RPC": [
    (server) => wrap(server["lifecycle"], "noteCall", () => {}),
    /ran before the fields of its tick/,
  ],
  "the fields at an RPC under a budget": [
    (server) => wrap(server["broadcast"]["packer"], "pack", (pack, events) => ({ ...pack(events), called: [] })),
    /ran before the fields of its tick/,
  ],
  "running a request once across links": [sendsNoReceipts, /request \d+ ran after request/],
  "running a request after a reconnection": [claimsRequests((hasResumed) => hasResumed), /request \d+ has not run/],
  "telling a player who is gone of their requests": [claimsRequests(() => true), /was not told of \d+ lost requests/],
  "running a late input": [dropsLateInputs, /the late input \d+ has not run/, 1],
  "dropping a late input for a newer one": [keepsLateInputs, /the late input \d+ ran, though a newer one/, 8],
  inputHoldMs: [forHolds("expire", () => {}), /its input is still held/, 10],
  "the time of inputHoldMs": [forHolds("expire", (expire, tick) => expire(tick - 10)), /its input is still held/, 10],
  "holding an input in a silence": [forHolds("renewAll", () => true), /its input was freed in a silence/, 10],
  "a tap's other fields": [changesInput((input) => input.tap && input.aim++), /which is another frame's/],
  "reporting a dropped tap": [changesInput((input) => input.tap % 5 || (input.tap = 0)), /taps have not run/],
  "adding up a sum": [changesInput((input) => (input.turn >>= 1)), /a turn of \d+ has not arrived/],
  "the secret of a draw in an update": [
    (server) => wrap(server["core"].simulation, "noteServerRead", () => {}),
    /foresaw the loot/,
  ],
  "a predicted draw": [(server) => wrap(server, "random", (random) => (random(), random())), /predicted another draw/],
  "running a request once": [runsRequestsTwice, /request (\d+) ran after request \1/],
};

test.each(Object.keys(SABOTAGES))("the model notices a server that breaks %s", async (name) => {
  const [prepare, only, first = SEEDS[0]!] = SABOTAGES[name]!;
  let found: string[] = [];
  for (const seed of new Set([first, ...SEEDS]))
    if (found.length === 0) found = await new RandomGame(seed, { protocol, prepare, only }).play();
  expect(found[0]).toMatch(only);
});

function forgiving(action) {
  return (...args) => {
    try {
      action(...args);
    } catch {
      // That is the sabotage.
    }
  };
}

test.each<[string, Sabotage, RegExp]>([
  [
    "keeps a player whose join listener throws",
    (server) =>
      wrap(server, "on", (on, name, listener) =>
        on(name, name === "join" ? (player) => player.data === "join throws" || listener(player) : listener),
      ),
    /A stranger stays, although join throws/,
  ],
  [
    "keeps an entity whose onConstructed throws",
    (server) =>
      wrap(server, "spawn", (spawn, type, init) =>
        spawn(
          type,
          (entity) => (init?.(entity), (entity.onConstructed = forgiving(entity.onConstructed.bind(entity)))),
        ),
      ),
    /A spawn that failed is in the world/,
  ],
  [
    "gives a token's player to any page",
    (server) => wrap(server["handshakes"], "storedGuest", (_, token) => server["sessions"].withToken(token)),
    /with the token got the same player/,
  ],
  [
    "lets a token stand for admit",
    (server) =>
      wrap(server["handshakes"], "admit", (admit, connection, hello, newcomer) =>
        hello.token.length > 0 ? server["handshakes"]["resume"](connection, hello) : admit(connection, hello, newcomer),
      ),
    /with the token got .*isForged|with the token got no player/,
  ],
  [
    "forgets accounts",
    (server) => wrap(server["handshakes"]["accounts"]!, "claim", () => undefined),
    /got a new player: {"account"/,
  ],
])("the model notices a server that %s", async (_, prepare, only) => {
  expect((await new RandomGame(4, { prepare, only }).play())[0]).toMatch(only);
});

test.each([
  [
    "runs an RPC before the fields of its tick",
    (parts) => parts.playback.rpcs,
    "applyFieldsEarly",
    /ran before the fields of its tick/,
  ],
  [
    "predicts the RPCs of another player's entity",
    (parts) => parts.prediction.calls,
    "isRivals",
    /did not wait for the server/,
  ],
  ["says that nothing is hidden", (_, client) => client, "isHidden", /isHidden of .* is false/],
  ["keeps a version when a field is hidden", (_, client) => client, "version", /changed, and its version not/],
])("the model notices a client that %s", async (_, partOf, method, only) => {
  const prepareClient = (client) => wrap(partOf(client.parts, client), method, () => false);
  let found: string[] = [];
  for (const seed of SEEDS) if (found.length === 0) found = await new RandomGame(seed, { prepareClient, only }).play();
  expect(found[0]).toMatch(only);
});

test("with no sabotage, the schema that has the broken classes agrees with the model", async () => {
  expect(await new RandomGame(SEEDS[0]!, { protocol }).play()).toEqual([]);
});

test("the model notices a server that sends the ids of hidden entities", async () => {
  const prepare = (server) => wrap(server.broadcast.references.targets, "isHiddenFrom", () => false);
  expect((await playTwins(SEEDS[0]!, { prepare }))[0]).toMatch(/tells which hidden entity is meant/);
});
