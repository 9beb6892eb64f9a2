const held = new Set<string>();

/** Which way the keys point, as -1, 0 or 1 on each axis. */
export function direction(): { moveX: number; moveY: number } {
  const any = (...codes: string[]): number => Number(codes.some((code) => held.has(code)));
  return {
    moveX: any("KeyD", "ArrowRight") - any("KeyA", "ArrowLeft"),
    moveY: any("KeyS", "ArrowDown") - any("KeyW", "ArrowUp"),
  };
}

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.code.startsWith("Arrow")) event.preventDefault(); // It would scroll the page.
  held.add(event.code);
});
addEventListener("keyup", (event) => held.delete(event.code));
addEventListener("blur", () => held.clear());
