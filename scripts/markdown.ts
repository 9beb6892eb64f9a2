import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import GithubSlugger from "github-slugger";
import type { Nodes } from "mdast";
import { fromMarkdown } from "mdast-util-from-markdown";
import { toString } from "mdast-util-to-string";

export interface Sample {
  readonly language: string;
  /** The line of the page on which the code starts, from 1. */
  readonly line: number;
  readonly code: string;
}

function flatten(node: Nodes): Nodes[] {
  return [node, ...("children" in node ? node.children.flatMap(flatten) : [])];
}

/** Each link to a heading needs its page's nodes, so a page is parsed once. */
const parsed = new Map<string, Nodes[]>();

function nodesOf(page: string): Nodes[] {
  if (!parsed.has(page)) parsed.set(page, flatten(fromMarkdown(readFileSync(page, "utf8"))));
  return parsed.get(page)!;
}

function lineOf(node: Nodes): number {
  return node.position!.start.line;
}

export function samplesOf(page: string): Sample[] {
  return nodesOf(page)
    .filter((node) => node.type === "code")
    .map((node) => ({ language: node.lang ?? "", line: lineOf(node) + 1, code: `${node.value}\n` }));
}

/** The anchors that GitHub gives to a page's headings. */
function anchorsOf(page: string): string[] {
  const slugger = new GithubSlugger();
  return nodesOf(page)
    .filter((node) => node.type === "heading")
    .map((node) => slugger.slug(toString(node)));
}

function linksIn(node: Nodes): string[] {
  if (node.type === "html") return [...node.value.matchAll(/(?:src|href)="([^"]+)/g)].map((match) => match[1]!);
  return "url" in node ? [node.url] : [];
}

function isBroken(link: string, page: string): boolean {
  if (/^\w+:/.test(link)) return false;
  const [file, anchor] = decodeURI(link).split("#");
  const target = file ? join(dirname(page), file) : page;
  return !existsSync(target) || (!!anchor && target.endsWith(".md") && !anchorsOf(target).includes(anchor));
}

/** A message for each of `pages` that `index` does not link to. */
export function unlistedPages(index: string, pages: readonly string[]): string[] {
  const listed = new Set(nodesOf(index).flatMap(linksIn));
  return pages
    .filter((page) => page !== index && !listed.has(page))
    .map((page) => `${page}:1 - error: ${index} does not list this page. Add it to a table of the manual.`);
}

/** A message for each relative link whose file or heading does not exist. */
export function brokenLinksOf(page: string): string[] {
  return nodesOf(page).flatMap((node) =>
    linksIn(node)
      .filter((link) => isBroken(link, page))
      .map((link) => `${page}:${lineOf(node)} - error: The link to ${link} leads nowhere.`),
  );
}
