import type { Command } from "../../schema/command.js";

const BINDINGS = {
  left: ["KeyA", "ArrowLeft"],
  right: ["KeyD", "ArrowRight"],
  up: ["KeyW", "ArrowUp"],
  down: ["KeyS", "ArrowDown"],
  blaster: ["Mouse0"],
  railgun: ["Mouse2", "Space"],
};

/** Turns the keyboard and the mouse into commands. */
export class Controls {
  private readonly held: Set<string> = new Set();
  /** Pressed since the last tick. A click can be shorter than a tick, and must still count. */
  private readonly tapped: Set<string> = new Set();
  private aim: number = 0;

  constructor(canvas: HTMLCanvasElement) {
    addEventListener("keydown", (event) => {
      if (!(event.target instanceof HTMLInputElement && usesKey(event.target, event.code))) this.press(event.code);
    });
    addEventListener("keyup", (event) => this.held.delete(event.code));
    canvas.addEventListener("mousedown", (event) => this.press(`Mouse${event.button}`));
    addEventListener("mouseup", (event) => this.held.delete(`Mouse${event.button}`));
    canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    addEventListener("blur", () => this.held.clear());
    // The camera keeps the player's fighter in the middle of the window.
    addEventListener("mousemove", ({ x, y }) => (this.aim = Math.atan2(y - innerHeight / 2, x - innerWidth / 2)));
  }

  /** Writes what the player is doing now. */
  writeTo(command: Command): void {
    command.moveX = Number(this.isOn("right")) - Number(this.isOn("left"));
    command.moveY = Number(this.isOn("down")) - Number(this.isOn("up"));
    command.aim = this.aim;
    command.fireBolt = this.isOn("blaster");
    command.fireRail = this.isOn("railgun");
  }

  /** Call it once a tick has taken the command. */
  forgetTaps(): void {
    this.tapped.clear();
  }

  private press(code: string): void {
    this.held.add(code);
    this.tapped.add(code);
  }

  private isOn(action: keyof typeof BINDINGS): boolean {
    return BINDINGS[action].some((code) => this.held.has(code) || this.tapped.has(code));
  }
}

/** Sliders and switches have no use for letters, so the player can move while one has the focus. */
function usesKey(input: HTMLInputElement, code: string): boolean {
  return input.type === "text" || !code.startsWith("Key");
}
