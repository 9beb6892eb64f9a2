/** Breaks long lines, so that no emitter has to count columns. It knows only the syntax that the emitters write. */

const LINE_WIDTH = 160;

/** Strings and comments, inside which nothing is syntax. */
export const OPAQUE = /"(?:[^"\\]|\\.)*"|\/\*.*?\*\/|\/\/.*/g;

/** Where a line may break, best first. */
const BREAKS = [/(?<=[,;]) /g, / (?=[?:] )/g, /(?<=\|\|) /g, /(?<=&&) /g, / (?=\| )/g];

type Group = readonly [open: number, close: number];

function masked(text: string): string {
  return text.replace(OPAQUE, (found) => "_".repeat(found.length));
}

/** The outermost pairs of brackets. One that has its other half on another line is in no pair. */
function groupsIn(text: string): Group[] {
  const opened: number[] = [];
  let groups: Group[] = [];
  for (const { 0: bracket, index } of masked(text).matchAll(/[()[\]{}]/g)) {
    const open = "([{".includes(bracket) ? void opened.push(index) : opened.pop();
    if (open !== undefined) groups = [...groups.filter(([start]) => start < open), [open, index]];
  }
  return groups;
}

/** The text between the best breaks that are outside all brackets. */
function piecesOf(text: string): string[] {
  const groups = groupsIn(text);
  for (const pattern of BREAKS) {
    const all = [...masked(text).matchAll(pattern)].map(({ index }) => index);
    const cuts = all.filter((at) => !groups.some(([open, close]) => open < at && at < close));
    if (cuts.length > 0) return [-1, ...cuts].map((start, n) => text.slice(start + 1, cuts[n]));
  }
  return [text];
}

function fits(margin: string, text: string): boolean {
  return margin.length + text.length <= LINE_WIDTH;
}

/** As many pieces to a line as fit, but the objects of a list get a line each. */
function fill(pieces: readonly string[], firstMargin: string, margin: string): string[] {
  const lines: string[] = [];
  const marginOf = (index: number): string => (index === 0 ? firstMargin : margin);
  for (const piece of pieces) {
    const joined = `${lines.at(-1)} ${piece}`;
    const joins = lines.length > 0 && !piece.startsWith("{") && fits(marginOf(lines.length - 1), joined);
    if (joins) lines[lines.length - 1] = joined;
    else lines.push(piece);
  }
  return lines.flatMap((line, index) => wrap(marginOf(index), line));
}

function wrap(margin: string, text: string, isInGroup: boolean = false): string[] {
  if (fits(margin, text)) return [margin + text];
  const last = [...text.matchAll(OPAQUE)].at(-1);
  if (last?.[0].startsWith("//") && last.index > 0)
    return [margin + last[0], ...wrap(margin, text.slice(0, last.index - 1))];

  const pieces = piecesOf(text);
  if (pieces.length > 1) return fill(pieces, margin, isInGroup ? margin : `${margin}  `);

  const [open, close] = groupsIn(text).sort((a, b) => b[1] - b[0] - (a[1] - a[0]))[0] ?? [0, 0];
  // What is left is one long string of the game's, which stays whole.
  if (close - open <= 1) return [margin + text];
  const inner = wrap(`${margin}  `, text.slice(open + 1, close).trim(), true);
  return [...wrap(margin, text.slice(0, open + 1)), ...inner, ...wrap(margin, text.slice(close))];
}

export function wrapLines(code: string): string {
  const lines = code.split("\n").flatMap((line) => wrap(/^ */.exec(line)![0], line.trimStart()));
  return lines.join("\n");
}
