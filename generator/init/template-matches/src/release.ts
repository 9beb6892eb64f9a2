/** Raise `release` with each deploy. Pages from `oldestRelease` on can play, also if their schema is another. */
export const releases = { release: 1, oldestRelease: 1 };
