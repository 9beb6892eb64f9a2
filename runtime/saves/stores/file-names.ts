import { createHash } from "node:crypto";

/** Every folder that a store has written has this one in it. */
export const DRAFTS = ".drafts";
/** With its endings, a name stays below 143 bytes, which is the limit on some encrypted file systems. */
const MAX_STEM_LENGTH = 120;
const WINDOWS_DEVICE = /^(con|prn|aux|nul|com\d|lpt\d)(\.|$)/;
const LONE_SURROGATE = /\p{Surrogate}/gu;

/** A name that every file system allows, and that no other key has, even where "A" and "a" are one letter. */
export function fileName(key: string): string {
  const escape = (letter: string): string => `%${letter.charCodeAt(0).toString(16).toUpperCase()}`;
  const whole = key.replace(LONE_SURROGATE, "");
  let stem = encode(whole).replace(/%..|[A-Z]/g, (found) => (found.length > 1 ? found : escape(found)));
  if (WINDOWS_DEVICE.test(stem)) stem = escape(stem) + stem.slice(1);
  // No other name has a plus sign.
  if (whole !== key || stem.length > MAX_STEM_LENGTH) stem = `${stem.slice(0, 50)}+${digest(key)}`;
  return `${stem}.json`;
}

/** The name in a folder of save format 1. It differs only for a key with a capital, a device's name or a great length. */
export function formatOneFileName(key: string): string {
  return key.search(LONE_SURROGATE) < 0 ? `${encode(key)}.json` : fileName(key);
}

export function digest(key: string): string {
  return createHash("sha256").update(key, "utf16le").digest("hex");
}

function encode(key: string): string {
  return encodeURIComponent(key).replaceAll("*", "%2A");
}
