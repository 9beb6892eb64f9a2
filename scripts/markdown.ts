import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

export interface Sample {
  readonly language: string;
  /** The line of the page on which the code starts, from 1. */
  readonly line: number;
  readonly code: string;
}

const FENCE = /^([ \t]*)(`{3,})(\w*).*\n([^]*?)^[ \t]*\2[ \t]*$/gm;

function readPage(path: string): string {
  return readFileSync(path, "utf8").replaceAll("\r\n", "\n");
}

function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split("\n").length;
}

/** A page with its code blocks blanked, and its line numbers kept. */
function proseOf(path: string): string {
  return readPage(path).replace(FENCE, (block) => block.replace(/.+/g, ""));
}

export function samplesOf(path: string): Sample[] {
  const text = readPage(path);
  return [...text.matchAll(FENCE)].map((match) => ({
    language: match[3]!,
    line: lineAt(text, match.index) + 1,
    code: match[4]!,
  }));
}

/** The anchors that GitHub gives to a page's headings. */
function anchorsOf(path: string): Set<string> {
  const anchors = new Set<string>();
  for (const [, heading] of proseOf(path).matchAll(/^#+ (.*)/gm)) {
    const slug = heading!
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, "")
      .replaceAll(" ", "-");
    let anchor = slug;
    for (let repeat = 1; anchors.has(anchor); repeat++) anchor = `${slug}-${repeat}`;
    anchors.add(anchor);
  }
  return anchors;
}

/** A message for each relative link whose file or heading does not exist. */
export function brokenLinksOf(page: string): string[] {
  const prose = proseOf(page).replace(/`[^`\n]*`/g, "");
  return [...prose.matchAll(/(?:\]\(|^\[[^\]]+\]: |(?:src|href)=")([^\s)"]+)/gm)].flatMap(({ 1: link, index }) => {
    if (/^\w+:/.test(link!)) return [];
    const [file, anchor] = decodeURI(link!).split("#");
    const target = file ? join(dirname(page), file) : page;
    const isGood = existsSync(target) && (!anchor || !target.endsWith(".md") || anchorsOf(target).has(anchor));
    return isGood ? [] : [`${page}:${lineAt(prose, index)} - error: The link to ${link} leads nowhere.`];
  });
}
