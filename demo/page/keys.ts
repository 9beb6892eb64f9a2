/** The keys that a game listens to. The page's other controls get them only while someone types or tabs. */
export class Keys {
  private readonly held: Set<string> = new Set();
  /** Pressed since the last tick. A click can be shorter than a tick, and must still count. */
  private readonly tapped: Set<string> = new Set();
  /** Whether the Tab key has moved the focus. A control that was only clicked has no claim to the keys. */
  private isTabbing: boolean = false;

  /** `codes` are those of `KeyboardEvent.code`. */
  constructor(private readonly codes: readonly string[]) {
    addEventListener("keydown", (event) => this.hear(event));
    addEventListener("keyup", ({ code }) => this.release(code));
    addEventListener("pointerdown", () => (this.isTabbing = false));
    // The release of a key goes to whatever has the focus by then.
    addEventListener("blur", () => this.held.clear());
    document.addEventListener("visibilitychange", () => this.held.clear());
  }

  /** Also takes codes that the game makes up, such as those of mouse buttons. */
  press(code: string): void {
    // A key that is held repeats its event.
    if (!this.held.has(code)) this.tapped.add(code);
    this.held.add(code);
  }

  release(code: string): void {
    this.held.delete(code);
  }

  /** Makes a thumb on `element` count as a key, until it is lifted. */
  addButton(element: HTMLElement, code: string): void {
    element.addEventListener("pointerdown", ({ pointerId }) => {
      element.setPointerCapture(pointerId);
      this.press(code);
    });
    element.addEventListener("lostpointercapture", () => this.release(code));
  }

  isOn(codes: readonly string[]): boolean {
    return codes.some((code) => this.held.has(code) || this.tapped.has(code));
  }

  isHeld(codes: readonly string[]): boolean {
    return codes.some((code) => this.held.has(code));
  }

  /** Says yes only once for each press, as an input field with `once` needs. */
  takePress(codes: readonly string[]): boolean {
    return codes.filter((code) => this.tapped.delete(code)).length > 0;
  }

  /** Call it once a tick has taken the input. */
  forgetTaps(): void {
    this.tapped.clear();
  }

  private hear(event: KeyboardEvent): void {
    const { code, target } = event;
    if (code === "Tab") this.isTabbing = true;
    if (!this.codes.includes(code) || event.ctrlKey || event.metaKey || event.altKey) return;
    if (target instanceof HTMLInputElement && target.type === "text") return;
    if (this.isTabbing && target !== document.body && !code.startsWith("Key")) return;
    event.preventDefault();
    // A switch that kept the focus could still flip when Space is released.
    if (target instanceof HTMLElement) target.blur();
    this.press(code);
  }
}
