/** Hides and freezes a page for real, through Chromium's own protocol. */
import type { CDPSession, Page } from "playwright-core";

interface PageInternals {
  _connection: { toImpl(page: Page): { delegate: { _mainFrameSession: { _client: CDPSession } } } };
}

/**
 * Playwright makes each page act as if it had the focus, and such a page ignores a freeze. Only the session that
 * turned that on can turn it off, and no public API leads to it.
 */
function ownSessionOf(page: Page) {
  return (page as unknown as PageInternals)._connection.toImpl(page).delegate._mainFrameSession._client;
}

async function setWindowState(page: Page, windowState: "minimized" | "normal") {
  const session = ownSessionOf(page);
  const { windowId } = await session.send("Browser.getWindowForTarget");
  await session.send("Browser.setWindowBounds", { windowId, bounds: { windowState } });
}

/** The page gets no frames, timers or messages, and Chromium closes its sockets. */
export async function freeze(page: Page) {
  const session = ownSessionOf(page);
  await session.send("Emulation.setFocusEmulationEnabled", { enabled: false });
  await session.send("Page.setWebLifecycleState", { state: "frozen" });
  if (!(await page.evaluate(() => document.hidden))) throw new Error("The browser has not hidden the page.");
}

/** The page gets timers and messages, but no frames. */
export async function hide(page: Page) {
  await ownSessionOf(page).send("Emulation.setFocusEmulationEnabled", { enabled: false });
  await setWindowState(page, "minimized");
  await page.waitForFunction(() => document.hidden, null, { polling: 100 });
}

export async function show(page: Page) {
  const session = ownSessionOf(page);
  await session.send("Page.setWebLifecycleState", { state: "active" });
  await setWindowState(page, "normal");
  await session.send("Emulation.setFocusEmulationEnabled", { enabled: true });
  await page.waitForFunction(() => !document.hidden);
}
