/** The client's half of a move. The session sees only a link that ends as `moved`, and a next link. */
import { type Caller, type Connector, type Link, type LinkReceiver, abortable } from "../wire/link.js";
import { type DisconnectReason, readClose, writeClose } from "../wire/messages/close.js";
import { BASELINE, CLOSE, messageType, openMessage } from "../wire/messages/message-type.js";
import { messageOf } from "../world/errors.js";
import {
  ADMITTED,
  ARRIVED,
  DELAYED,
  FAILED,
  GO,
  STAY,
  WAITING,
  readMoveSignal,
  writeMoveSignal,
} from "./move-signals.js";
import { WrappedLink } from "./wrapped-link.js";

const GIVEN_UP: DisconnectReason = { code: "closed", message: "The client left." };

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
    // A promise, so that the session has finished with the old link before the new one's messages come.
    const next = traveller.journey?.arrival();
    return next ? Promise.resolve(next) : goHome();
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
    // Once the old world has been told of the arrival, it may have let the player go, however its link ends.
    const goesOn = journey?.from === this && journey.hasWorld && this.caller.isOpen;
    if (!goesOn && (journey?.from === this || journey?.to === this)) journey.fail(GIVEN_UP);
    this.inner.close();
  }

  receive(bytes: Uint8Array): void {
    const { traveller } = this;
    const { journey } = traveller;
    const signal = readMoveSignal(bytes);
    if (!signal) this.receiver!.receive(bytes);
    else if (journey?.to === this) {
      if (signal.step === WAITING) journey.noteWait();
      else journey.hold(bytes);
    } else if (signal.step === DELAYED) {
      if (journey?.from === this) journey.noteDelay();
    } else if (signal.step === GO || signal.step === STAY) {
      journey?.fail(GIVEN_UP);
      if (signal.step === GO) void new Journey(traveller, this.caller, this, signal.serial).start(signal.payload);
    }
  }

  closed(reason: DisconnectReason): void {
    this.receiver!.closed(reason);
  }
}

/** One move. It keeps the destination's messages from the session until the old world has let the player go. */
class Journey {
  hasWorld: boolean = false;
  to: Leg | null = null;
  private readonly held: Uint8Array[] = [];
  /** Why the destination's link has ended, after its world came. */
  private loss: DisconnectReason | null = null;
  /** Whether the destination has said that it waits for the character. */
  private isAwaited: boolean = false;
  private onAdmission: (() => void) | null = null;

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
      this.onAdmission = () => traveller.route.mayArrive?.(destination, link, caller);
      to.listen({ receive: (bytes) => this.receive(bytes), closed: (reason) => this.closed(reason) });
      if (this.isOver) return;
      to.signal(caller.writeHello(null));
      to.onHello = () => {
        traveller.journey = null;
        traveller.route.arrived(destination, link, caller);
        for (const bytes of this.held) to.receive(bytes);
        if (this.loss) to.closed(this.loss);
      };
    } catch (error) {
      this.fail({ code: "lost", message: messageOf(error) });
    }
  }

  /** The link for the session's next attempt. */
  arrival(): Link | null {
    this.caller.isMoving ||= this.hasWorld;
    return this.hasWorld ? this.to : null;
  }

  noteWait(): void {
    this.isAwaited = true;
    if (this.onAdmission) this.tell(ADMITTED);
  }

  noteDelay(): void {
    if (this.isAwaited) this.to!.signal(writeMoveSignal(DELAYED, this.serial));
  }

  hold(bytes: Uint8Array): void {
    this.held.push(bytes.slice());
  }

  fail(reason: DisconnectReason): void {
    if (this.isOver) return;
    this.traveller.journey = null;
    this.from.signal(writeMoveSignal(FAILED, this.serial, writeClose(reason)));
    // A goodbye, so that the destination gives the character up at once.
    this.to?.signal(writeClose(GIVEN_UP));
    this.to?.close();
  }

  private get isOver(): boolean {
    return this.traveller.journey !== this;
  }

  private tell(step: number): void {
    this.onAdmission?.();
    this.onAdmission = null;
    this.from.signal(writeMoveSignal(step, this.serial));
  }

  private receive(bytes: Uint8Array): void {
    if (this.isOver) return;
    if (!this.caller.isOpen) return this.fail(GIVEN_UP);
    const reason = reasonIn(bytes);
    if (reason && !this.hasWorld) return this.fail(reason);
    this.hold(bytes);
    // The old world decides: it answers with `STAY`, unless it has let the player go already.
    if (reason) this.from.signal(writeMoveSignal(FAILED, this.serial, writeClose(reason)));
    if (this.hasWorld || messageType(bytes) !== BASELINE) return;
    this.hasWorld = true;
    this.tell(ARRIVED);
  }

  private closed(reason: DisconnectReason): void {
    if (this.hasWorld) this.loss = reason;
    else this.fail(reason);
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
