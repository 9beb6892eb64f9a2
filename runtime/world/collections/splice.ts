/** Well below the number of arguments at which engines overflow the stack. */
const MOST_ARGUMENTS = 8192;

/** `Array.prototype.splice` for any number of items. */
export function spliceAll<T>(array: T[], start: number, count: number, items: readonly T[]): T[] {
  const removed = array.splice(start, count, ...items.slice(0, MOST_ARGUMENTS));
  for (let done = MOST_ARGUMENTS; done < items.length; done += MOST_ARGUMENTS) {
    array.splice(start + done, 0, ...items.slice(done, done + MOST_ARGUMENTS));
  }
  return removed;
}
