/** Compares a long container with the pages of its snapshot. One capture looks at each item once, however deep it lies. */
import type { Paged } from "../../store/paged.js";
import type { Branch, SamePage } from "./tree.js";

/** How far a page may have moved, by insertions and removals before it, and still be found. */
const MAX_SHIFT = 8;

/** A container's items by index, and how many of a snapshot's first pages they have been found to match. */
export interface Scan {
  readonly container: object;
  /** For a map or a record, the keys. */
  readonly items: ArrayLike<unknown>;
  /** For a map, the values by index. For a record, the record. */
  readonly values: unknown;
  readonly matched: number;
}

/** A stretch of a container that is in no page of its snapshot. */
export interface Gap {
  readonly start: number;
  readonly end: number;
}

export function isGap(piece: Branch | Gap): piece is Gap {
  return (piece as Branch).length === undefined;
}

const scans: Map<Paged, Scan> = /* @__PURE__ */ new Map();

/** Comes before each look at a value, since game code may have run since the last. */
export function forgetScans(): void {
  if (scans.size > 0) scans.clear();
}

export function scanOf(form: string, container: object, known: Paged<Branch>, samePage: SamePage): Scan {
  const last = scans.get(known);
  if (last?.container === container) return last;
  const map = container as Map<unknown, unknown>;
  const isListed = form === "map" || form === "set";
  const items = form === "record" ? Object.keys(container) : isListed ? [...map.keys()] : (container as unknown[]);
  const values = form === "map" ? [...map.values()] : container;
  const { pages } = known;
  let matched = 0;
  for (let start = 0; matched < pages.length; start += pages[matched++]!.length) {
    const page = pages[matched]!;
    if (start + page.length > items.length || !samePage(items, values, start, page)) break;
  }
  const scan = { container, items, values, matched };
  scans.set(known, scan);
  return scan;
}

/** For generated comparisons. */
export function samePages(form: string, container: object, known: Paged<Branch>, samePage: SamePage): boolean {
  const { items, matched } = scanOf(form, container, known, samePage);
  return matched === known.pages.length && items.length === known.length;
}

/**
 * The first `length` items of a scan, as the pages of `known` that they still match and the gaps between those. `lost`
 * has the other pages. Without `mayMove`, a page is looked for only where it was.
 */
export function findPages(
  { items, values, matched }: Scan,
  length: number,
  known: Paged<Branch>,
  samePage: SamePage,
  mayMove: boolean,
): { readonly pieces: (Branch | Gap)[]; readonly lost: Branch[] } {
  const pieces: (Branch | Gap)[] = [];
  const lost: Branch[] = [];
  // Where the last page that was found ends, where the next one was, and how far the last had moved.
  let end = 0;
  let was = 0;
  let shift = 0;
  const isAt = (page: Branch, start: number): boolean =>
    start >= end && start + page.length <= length && samePage(items, values, start, page);
  const search = (page: Branch): number => {
    if (isAt(page, was + length - known.length)) return was + length - known.length;
    for (let far = 1; far <= MAX_SHIFT; far++) {
      if (isAt(page, was + shift - far)) return was + shift - far;
      if (isAt(page, was + shift + far)) return was + shift + far;
    }
    return -1;
  };
  for (let n = 0; n < known.pages.length; n++) {
    const page = known.pages[n]!;
    const isInPlace = n < matched ? was + page.length <= length : isAt(page, was + shift);
    const start = isInPlace ? was + shift : mayMove ? search(page) : -1;
    if (start < 0) lost.push(page);
    else {
      if (start > end) pieces.push({ start: end, end: start });
      pieces.push(page);
      end = start + page.length;
      shift = start - was;
    }
    was += page.length;
  }
  if (length > end) pieces.push({ start: end, end: length });
  return { pieces, lost };
}
