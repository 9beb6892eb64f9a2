import path from "node:path";

/** The files that belong to no class, and the names that Windows keeps for devices. */
const RESERVED = /^(index|client|server|description|private|format-1|con|prn|aux|nul|com\d|lpt\d)$/;

/** Gives each class a kebab-case file name, without extension, that no file system confuses with another's. */
export function fileNames(classNames: readonly string[]): Map<string, string> {
  const taken = new Set<string>();
  const folded = (name: string): string => name.normalize("NFKD").toUpperCase().toLowerCase();
  const names = new Map<string, string>();
  for (const className of [...classNames].sort()) {
    const words = className.replace(/(?<=[\p{Ll}\d])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll})/gu, "-");
    const wish = words.toLowerCase().normalize("NFC");
    let name = wish;
    for (let n = 2; RESERVED.test(name) || taken.has(folded(name)); n++) name = `${wish}-${n}`;
    taken.add(folded(name));
    names.set(className, name);
  }
  return names;
}

/** How a file in `outDir` imports a module, given as an absolute path or the specifier of a package. */
export function importSpecifier(outDir: string, module: string): string {
  if (!path.isAbsolute(module)) return module;
  const relative = path.relative(outDir, module).split(path.sep).join("/");
  return (relative.startsWith("../") ? relative : `./${relative}`).replace(/(?:\.d)?\.([mc]?)tsx?$/, ".$1js");
}
