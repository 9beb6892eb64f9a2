/** Keeps generated code free of unused names, so that templates can declare all that a body might need. */

const STRINGS_AND_COMMENTS = /"(?:[^"\\]|\\.)*"|\/\/.*|\/\*[^]*?\*\//g;
/** A name after a dot is a member, and one before a colon is a key or is being declared. */
const NAMES = /(?<![.\p{ID_Continue}$])[\p{ID_Start}$_][\p{ID_Continue}$]*(?![:\p{ID_Continue}$])/gu;
const FUNCTIONS = /^((?:export )?function [^(\n]+\()(.*)(\): .* \{\n)((?:(?: .*)?\n)*?\})$/gm;
const WORDS = "  const words = rows.words;\n";

export function namesUsedIn(code: string): Set<string> {
  return new Set(code.replace(STRINGS_AND_COMMENTS, " ").match(NAMES));
}

/** In each top-level function, drops an unused `words` and marks unused parameters with an underscore. */
export function markUnused(code: string): string {
  return code.replace(FUNCTIONS, (_, head: string, parameters: string, result: string, body: string) => {
    const rest = body.replace(WORDS, "");
    const used = namesUsedIn(rest);
    const keepsWords = used.has("words");
    if (keepsWords) used.add("rows");
    const marked = parameters.replace(/\w+(?=\??:)/g, (name) => (used.has(name) ? name : `_${name}`));
    return (head + marked + result + (keepsWords ? body : rest)).replace(/\{\n\}$/, "{}");
  });
}
