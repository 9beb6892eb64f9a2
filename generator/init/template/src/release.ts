/** The number of this build. Raise it for each deploy. */
export const RELEASE = 1;
/** Pages from this release on keep playing through a deploy. Older ones reload. */
export const OLDEST_RELEASE = 1;
