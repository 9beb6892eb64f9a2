/** Styles by their names in the CSSOM. */
export type Style = Partial<Record<keyof CSSStyleDeclaration & string, string>>;

/**
 * Makes an element. A strict Content-Security-Policy forbids style attributes and style elements but allows the CSSOM,
 * and `append` makes text of a string, never markup.
 */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  style: Style,
  ...children: readonly (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  Object.assign(made.style, style);
  made.append(...children);
  return made;
}

/** The colour of labels. */
export const MUTED = "#8b9ab8";

/** A line with a label on the left and a value on the right. Neither is cut: what does not fit goes on the next line. */
export function labelled(label: string, value: Node | string): HTMLElement {
  const line = { display: "flex", flexWrap: "wrap", columnGap: "6px", width: "100%", overflowWrap: "anywhere" };
  return element("div", line, element("span", { color: MUTED }, label), element("span", { marginLeft: "auto" }, value));
}
