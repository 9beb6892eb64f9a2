/** A guest's random requests, and the checks of what the handlers get and of what comes back. */
import type { Live } from "netgen/codegen/v2";
import { type Guest, argumentsOf } from "./guest.js";
import { NO_PLACE, Oracle, defaultOf, twinOf } from "./oracle.js";
import type { Call } from "./schema.js";
import { build, make, membersOf, read } from "./values.js";

interface Request {
  readonly own: Call;
  readonly handler: Call | undefined;
  /** Of the handler. */
  readonly path: string;
  args?: Live;
  /** The reply, or the code of the error. */
  expected?: Live;
  outcome?: Live;
}

export class Requests {
  private readonly made: Request[] = [];
  /** Those that must still run, in order. */
  private readonly waiting: Request[] = [];
  /** A request with no promise has no other way to fail. */
  private readonly errors = { expected: 0, emitted: 0 };

  constructor(private readonly guest: Guest) {
    guest.client.on("error", (error: Live) => {
      if (error.cause?.code !== "refused") throw error;
      this.errors.emitted++;
    });
  }

  get areSettled() {
    return this.waiting.length === 0 && this.made.every(({ outcome }) => outcome);
  }

  makeOne() {
    const { guest } = this;
    const { host, random } = guest;
    const thing = random.pick(host.lasting);
    const type = guest.classOf(thing.type.id);
    const own = type && random.pick(type.requests);
    if (!own) return;
    const handler = twinOf(thing.type.requests, own);
    const request: Request = { own, handler, path: `${thing.type.name}.${handler?.name}` };
    const args = membersOf(own.parameters, (parameter) => make(parameter.type, guest));
    const oracle = new Oracle(host.release.schema);
    const path = `${type.name}.${own.name}`;
    if (handler) request.args = oracle.members(own.parameters, handler.parameters, args, path);
    const misfits = oracle.losses.filter(({ isMisfit }) => isMisfit);
    if (misfits.length > 0 && !misfits.some(({ isSure }) => isSure)) return;
    if (handler && misfits.length === 0) {
      guest.note(oracle.losses, true);
      this.waiting.push(request);
    } else {
      guest.counts.add("met: a request that is refused");
      guest.note([{ path, isWhole: true, isSure: true, isMisfit: true }], true);
      request.expected = { code: "refused" };
      if (!own.reply) this.errors.expected++;
    }
    const entity = guest.client.entity(thing.live.id);
    const promise = entity[own.name](...own.parameters.map(({ id, type }) => build(type, args[id], guest)));
    if (!own.reply) return;
    this.made.push(request);
    promise.then(
      (reply: unknown) => (request.outcome = { reply }),
      ({ code }: Live) => (request.outcome = { code }),
    );
  }

  /** Runs on the server, and returns the reply. */
  handle(id: string, args: readonly unknown[]) {
    const { guest } = this;
    const request = this.waiting.shift();
    if (request?.handler!.id !== id)
      return guest.fail(`The server runs the request ${id}, and not ${request?.own.id}.`);
    guest.check("arguments of a request", request.args, argumentsOf(request.handler, args, guest.host), id);
    const [from, to] = [request.handler.reply, request.own.reply];
    const reply = typeof from === "object" ? make(from, guest.host) : undefined;
    if (typeof to !== "object") request.expected = { reply: undefined };
    else if (typeof from !== "object") request.expected = { reply: defaultOf({ ...request.own, type: to }) };
    else {
      const oracle = new Oracle(guest.release.schema);
      const fitted = oracle.fit(from, to, reply, request.path);
      guest.note(oracle.losses, true);
      request.expected = fitted === NO_PLACE ? { code: "failed" } : { reply: fitted };
    }
    return typeof from === "object" ? build(from, reply, guest.host) : undefined;
  }

  checkAll() {
    const { guest } = this;
    guest.check(
      "requests that have not run",
      [],
      this.waiting.map(({ own }) => own.id),
    );
    guest.check("number of errors", this.errors.expected, this.errors.emitted);
    for (const { own, expected, outcome } of this.made) {
      const hasReply = typeof own.reply === "object" && outcome && "reply" in outcome;
      guest.check(
        "outcome of a request",
        expected,
        hasReply ? { reply: read(own.reply, outcome.reply, guest) } : outcome,
        own.id,
      );
    }
  }
}
