import type { Score } from "../../schema/match.js";

/** The element of index.html that has this id. */
export function byId<E extends HTMLElement>(id: string, type: new () => E): E {
  const found = document.getElementById(id);
  if (found instanceof type) return found;
  throw new Error(`index.html has no ${type.name} with the id "${id}".`);
}

/** Makes an element. Strings become text nodes, so nothing that a player types is ever read as markup. */
export function make(tag: keyof HTMLElementTagNameMap, ...children: (Node | string)[]): HTMLElement {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/** Sets an element's text, if it differs. */
export function setText(id: string, text: string): void {
  const element = byId(id, HTMLElement);
  if (element.textContent !== text) element.textContent = text;
}

/** Shows a value in the `output` beside a slider or a gauge. */
export function showReading(control: HTMLElement, text: string): void {
  const output = control.parentElement!.querySelector("output")!;
  if (output.value !== text) output.value = text;
}

/** A fighter's name, in its colour. */
export function nameTag({ name, hue }: Score): HTMLElement {
  const tag = make("b", name);
  tag.style.color = `hsl(${hue} 95% 70%)`;
  return tag;
}
