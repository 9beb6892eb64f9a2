/** A thumb that is nearer to the middle than this share of the radius does not steer. */
const DEAD_ZONE = 0.25;

/** A stick for one thumb. Its element is the base, and that element's child is the knob. */
export class Stick {
  /** Each runs from -1 to 1, and is 0 at rest. */
  x: number = 0;
  y: number = 0;

  /** `onPush` hears of each push, even one that is over before the next frame. */
  constructor(
    private readonly base: HTMLElement,
    private readonly onPush?: (x: number, y: number) => void,
  ) {
    base.addEventListener("pointerdown", (event) => {
      base.setPointerCapture(event.pointerId);
      this.follow(event);
    });
    base.addEventListener("pointermove", (event) => base.hasPointerCapture(event.pointerId) && this.follow(event));
    base.addEventListener("lostpointercapture", () => this.moveTo(0, 0));
  }

  /** Whether a thumb pushes it to one side. */
  get isHeld(): boolean {
    return this.x !== 0 || this.y !== 0;
  }

  private follow({ clientX, clientY }: PointerEvent): void {
    const { left, top, width } = this.base.getBoundingClientRect();
    const x = (2 * (clientX - left)) / width - 1;
    const y = (2 * (clientY - top)) / width - 1;
    const length = Math.hypot(x, y);
    if (length < DEAD_ZONE) this.moveTo(0, 0);
    else this.moveTo(x / Math.max(1, length), y / Math.max(1, length));
  }

  private moveTo(x: number, y: number): void {
    this.x = x;
    this.y = y;
    if (this.isHeld) this.onPush?.(x, y);
    (this.base.firstElementChild as HTMLElement).style.translate = `${x * 70}% ${y * 70}%`;
  }
}
