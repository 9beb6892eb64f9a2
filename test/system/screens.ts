import type { Page } from "playwright-core";

export const PHONE = { viewport: { width: 390, height: 720 }, hasTouch: true, isMobile: true };
export const LAPTOP = { viewport: { width: 1366, height: 657 } };

/** Names the visible parts that cover each other or leave the window. */
export function misplaced(page: Page) {
  return page.evaluate(() => {
    const parts = [...document.querySelectorAll("summary, details[open] > div, footer, .touch > *")]
      .filter((part) => part.checkVisibility())
      .map((part) => ({ name: part.textContent.trim().slice(0, 12), box: part.getBoundingClientRect() }));
    return parts.flatMap(({ name, box: a }, index) => [
      ...(a.left < 0 || a.top < 0 || a.right > innerWidth || a.bottom > innerHeight ? [`${name} is outside`] : []),
      ...parts
        .slice(0, index)
        .filter(({ box: b }) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom)
        .map((other) => `${name} covers ${other.name}`),
    ]);
  });
}

/** Names those of `selectors` that are not in sight: hidden, outside the window, or under the open panel. */
export function covered(page: Page, selectors: string[]) {
  return page.evaluate((all) => {
    const b = document.querySelector("details[open] > div")!.getBoundingClientRect();
    return all.filter((selector) => {
      const a = document.querySelector(selector)!.getBoundingClientRect();
      const isOutside = a.left < 0 || a.top < 0 || a.right > innerWidth + 1 || a.bottom > innerHeight + 1;
      return (
        a.height === 0 || isOutside || (a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom)
      );
    });
  }, selectors);
}
