import Module from "node:module";
import { dirname } from "node:path";
import { ts } from "ts-morph";

/** The part of Yarn's API that says where a package is. It throws for one that the issuer does not depend on. */
interface PnpApi {
  resolveToUnqualified(request: string, issuer: string): string | null;
}

/** Yarn adds this to Node in the programs that it starts. */
const yarn = Module as { findPnpApi?(path: string): PnpApi | null };

const IN_PACKAGE = /^\/((?:@[^/]+\/)?[^/@]+)(.*)$/;

/**
 * Yarn's Plug'n'Play has no node_modules, and the compiler looks nowhere else. This host shows it one beside the
 * importer, and gives the true path of what it finds there. It is undefined where Yarn is not in charge.
 */
export function plugAndPlayHost(importer: string): ts.ModuleResolutionHost | undefined {
  const api = yarn.findPnpApi?.(importer);
  if (!api) return undefined;
  const shown = `${dirname(importer).replaceAll("\\", "/")}/node_modules`;
  const realpath = (path: string): string => {
    const [, name, rest] = (path.startsWith(shown) && IN_PACKAGE.exec(path.slice(shown.length))) || [];
    if (name === undefined) return path;
    try {
      // With the slash, a name such as "events" means the package, and not Node's module.
      return `${api.resolveToUnqualified(`${name}/`, importer)!.replaceAll("\\", "/").replace(/\/$/, "")}${rest}`;
    } catch {
      return path;
    }
  };
  return {
    realpath,
    fileExists: (path) => ts.sys.fileExists(realpath(path)),
    readFile: (path) => ts.sys.readFile(realpath(path)),
  };
}
