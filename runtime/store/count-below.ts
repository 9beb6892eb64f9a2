/** How many of the first `count` numbers, which are in order, are below `limit`. */
export function countBelow(numbers: ArrayLike<number>, count: number, limit: number): number {
  let low = 0;
  while (low < count) {
    const middle = (low + count) >>> 1;
    if (numbers[middle]! < limit) low = middle + 1;
    else count = middle;
  }
  return low;
}
