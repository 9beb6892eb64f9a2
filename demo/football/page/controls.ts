import { byId } from "../../page/dom.js";
import { Keys } from "../../page/keys.js";
import { Stick } from "../../page/stick.js";
import type { Pedals } from "../schema/car.js";

const BINDINGS = {
  forward: ["KeyW", "ArrowUp"],
  back: ["KeyS", "ArrowDown"],
  left: ["KeyA", "ArrowLeft"],
  right: ["KeyD", "ArrowRight"],
  boost: ["ShiftLeft", "ShiftRight", "boost"],
  jump: ["Space", "jump"],
};

/** How far a thumb has to push the stick along one axis. */
const STICK_THRESHOLD = 0.35;

/** Turns the keyboard and the touch controls into pedals. */
export class Controls {
  private readonly keys: Keys = new Keys(Object.values(BINDINGS).flat());
  private readonly stick: Stick = new Stick(byId("move-stick", HTMLElement));
  private wasJumpDown: boolean = false;

  constructor() {
    for (const id of ["boost", "jump"]) this.keys.addButton(byId(id, HTMLElement), id);
  }

  /** Call it once a frame. */
  writeTo(pedals: Pedals): void {
    const { stick } = this;
    if (stick.isHeld) {
      // A car cannot turn on the spot, so a thumb to one side also drives.
      pedals.throttle = stick.y > STICK_THRESHOLD ? -1 : 1;
      pedals.steer = Math.abs(stick.x) > STICK_THRESHOLD ? -Math.sign(stick.x) : 0;
    } else {
      pedals.throttle = this.read("forward") - this.read("back");
      pedals.steer = this.read("left") - this.read("right");
    }
    pedals.boost = this.read("boost") > 0;
    const isJumpDown = this.read("jump") > 0;
    if (isJumpDown && !this.wasJumpDown) pedals.jump = true;
    this.wasJumpDown = isJumpDown;
    this.keys.forgetTaps();
  }

  private read(action: keyof typeof BINDINGS): number {
    return Number(this.keys.isOn(BINDINGS[action]));
  }
}
