/** The client's half of a move. The session sees only a link that ends as `moved`, and a next link. */
import { type Caller, type Connector, type Link, type LinkReceiver, abortable } from "../wire/link.js";
import { type DisconnectReason, readClose, writeClose } from "../wire/messages/close.js";
import { BASELINE, CLOSE, messageType, openMessage } from "../wire/messages/message-type.js";
import { messageOf } from "../world/errors.js";
import { ADMITTED, FAILED, GO, GONE, STAY, WAITING, readMoveSignal, writeMoveSignal } from "./move-signals.js";
import { WrappedLink } from "./wrapped-link.js";

/** A destination that has sent no world in this many of the session's attempts to connect is given up. */
const MAX_ATTEMPTS = 3;

const GIVEN_UP: DisconnectReason = { code: "closed", message: "The client left." };
const SILENT: DisconnectReason = { code: "timeout", message: "The destination sent no world." };

/** What a move needs of a transport, on the client. */
export interface Route<Destination, Opened extends Link = Link> {
  /** Opens a link to the world that has the player now, or that a new client starts in. */
  home(signal: AbortSignal, caller: Caller): Link | Promise<Link>;
  /** Opens a link to what the server has passed to `Moves.move`. */
  open(destination: Destination): Opened | Promise<Opened>;
  /**
   * The destination may get the player's character before this client hears of it. If the page is reloaded before
   * `arrived`, `home` should look for the player there first.
   */
  mayArrive?(destination: Destination, link: Opened, caller: Caller): void;
  /** From now on, `home` must lead there. */
  arrived(destination: Destination, link: Opened, caller: Caller): void;
}

/** Makes a connector for one client, which follows its player from world to world. `address` is as for `abortable`. */
export function followMoves<Destination, Opened extends Link>(
  route: Route<Destination, Opened>,
  address?: string,
): Connector {
  const traveller: Traveller = { route: route as Route<unknown>, journey: null };
  return abortable((signal, caller) => {
    const goHome = (): Link | Promise<Link> => {
      const link = route.home(signal, caller);
      const wrap = (opened: Link): Link => new Leg(opened, traveller, caller);
      return "then" in link ? link.then(wrap) : wrap(link);
    };
    if (!caller.isResuming) traveller.journey?.fail(GIVEN_UP);
    return traveller.journey?.arrival(signal).then((link) => link ?? goHome()) ?? goHome();
  }, address);
}

interface Traveller {
  readonly route: Route<unknown>;
  journey: Journey | null;
}

/** A link to one world. */
class Leg extends WrappedLink {
  /** Set on a link that has said its hello already. It runs in place of the session's hello. */
  onHello: (() => void) | null = null;
  private receiver: LinkReceiver | null = null;

  constructor(
    inner: Link,
    private readonly traveller: Traveller,
    private readonly caller: Caller,
  ) {
    super(inner);
  }

  listen(receiver: LinkReceiver): void {
    const isFirst = !this.receiver;
    this.receiver = receiver;
    if (isFirst) this.inner.listen({ receive: (bytes) => this.receive(bytes), closed: (why) => this.closed(why) });
  }

  override send(bytes: Uint8Array): void {
    const { onHello } = this;
    this.onHello = null;
    if (onHello) onHello();
    else super.send(bytes);
  }

  close(): void {
    const { journey } = this.traveller;
    // After the player has left, the link stays open to tell their old world how the move ends.
    if (journey?.from === this && journey.hasLeft) return;
    if (journey?.from === this || journey?.to === this) journey.fail(GIVEN_UP);
    this.inner.close();
  }

  receive(bytes: Uint8Array): void {
    const { traveller } = this;
    const { journey } = traveller;
    const signal = readMoveSignal(bytes);
    if (!signal) {
      if (journey?.from === this && reasonIn(bytes)?.subcode === "moved") journey.hasLeft = true;
      this.receiver!.receive(bytes);
    } else if (journey?.to === this) {
      if (signal.step === WAITING) journey.noteWait();
      else journey.hold(bytes);
    } else if (signal.step === GO || signal.step === STAY) {
      journey?.fail(GIVEN_UP);
      if (signal.step === GO) void new Journey(traveller, this.caller, this, signal.serial).start(signal.payload);
    }
  }

  closed(reason: DisconnectReason): void {
    this.receiver!.closed(reason);
  }
}

/** One move. It keeps the destination's messages from the session until they hold a world, so that it can turn back. */
class Journey {
  /** Whether the old world has let the player go. */
  hasLeft: boolean = false;
  to: Leg | null = null;
  private readonly held: Uint8Array[] = [];
  private onWait: (() => void) | null = null;
  private isAdmitted: boolean = false;
  private hasWorld: boolean = false;
  private attempts: number = 0;
  private answer: ((link: Link | null) => void) | null = null;

  constructor(
    private readonly traveller: Traveller,
    private readonly caller: Caller,
    readonly from: Leg,
    private readonly serial: number,
  ) {
    traveller.journey = this;
  }

  async start(payload: Uint8Array): Promise<void> {
    const { traveller, caller } = this;
    try {
      const destination: unknown = JSON.parse(new TextDecoder().decode(payload));
      const link = await traveller.route.open(destination);
      if (this.isOver) return link.close();
      const to = (this.to = new Leg(link, traveller, caller));
      this.onWait = () => traveller.route.mayArrive?.(destination, link, caller);
      to.listen({ receive: (bytes) => this.receive(bytes), closed: (reason) => this.fail(reason) });
      if (this.isOver) return;
      to.signal(caller.writeHello(null));
      to.onHello = () => {
        this.end(GONE);
        traveller.route.arrived(destination, link, caller);
        for (const bytes of this.held) to.receive(bytes);
      };
    } catch (error) {
      this.fail({ code: "lost", message: messageOf(error) });
    }
  }

  /** The link for the session's next attempt, or null if it must go back. */
  arrival(signal: AbortSignal): Promise<Link | null> {
    signal.addEventListener("abort", () => this.caller.isOpen || this.fail(GIVEN_UP));
    return new Promise((resolve) => {
      this.answer = resolve;
      if (this.hasWorld) resolve(this.to);
      else if (++this.attempts > MAX_ATTEMPTS) this.fail(SILENT);
    });
  }

  noteWait(): void {
    this.onWait!();
    this.noteAdmission();
  }

  hold(bytes: Uint8Array): void {
    this.held.push(bytes.slice());
  }

  fail(reason: DisconnectReason): void {
    if (this.isOver) return;
    this.end(this.hasLeft && !this.caller.isOpen ? GONE : FAILED, writeClose(reason));
    // A goodbye, so that the destination gives the character up at once.
    this.to?.signal(writeClose(GIVEN_UP));
    this.to?.close();
    this.answer?.(null);
  }

  private get isOver(): boolean {
    return this.traveller.journey !== this;
  }

  private noteAdmission(): void {
    if (!this.isAdmitted) this.from.signal(writeMoveSignal(ADMITTED, this.serial));
    this.isAdmitted = true;
  }

  private receive(bytes: Uint8Array): void {
    if (this.isOver) return;
    const reason = this.caller.isOpen ? reasonIn(bytes) : GIVEN_UP;
    if (reason) return this.fail(reason);
    this.hold(bytes);
    if (messageType(bytes) !== BASELINE) return;
    this.hasWorld = true;
    this.noteAdmission();
    this.answer?.(this.to);
  }

  private end(step: number, payload?: Uint8Array): void {
    this.traveller.journey = null;
    this.from.signal(writeMoveSignal(step, this.serial, payload));
    if (this.hasLeft) this.from.close();
  }
}

/** Null unless the message is a close. */
function reasonIn(bytes: Uint8Array): DisconnectReason | null {
  try {
    return messageType(bytes) === CLOSE ? readClose(openMessage(bytes)) : null;
  } catch (error) {
    return { code: "protocol", message: messageOf(error) };
  }
}
