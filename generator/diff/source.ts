/** Finds the bytes of an earlier `schema.json`, in a file or in git. */
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join, relative, resolve, sep } from "node:path";
import { isSystemError, kindOf } from "../paths.js";

/** Why the earlier schema cannot be had. */
export class SourceError extends Error {
  constructor(
    cause: string,
    readonly cure: string,
  ) {
    super(cause);
  }
}

export interface Source {
  /** For people. */
  readonly name: string;
  readonly bytes: Uint8Array;
}

const USAGE = "Name a schema.json of an earlier release, or a git revision such as main.";
const FROM_SOURCES =
  "put that revision's game in a subfolder old/, run `netgen codegen --schema old/schema --out old/generated`, and pass that folder";

class Repository {
  constructor(private readonly cwd: string) {}

  /** Null if git fails. No shell runs, and the callers put what the user wrote where git reads no options. */
  run(...args: string[]): Buffer | null {
    const { status, stdout } = spawnSync("git", args, { cwd: this.cwd, maxBuffer: Infinity });
    return status === 0 ? stdout : null;
  }

  line(...args: string[]): string | undefined {
    return this.run(...args)
      ?.toString()
      .trim();
  }

  /** With a dot first, git starts at the working directory, so a game may be in a subfolder. */
  pathOf(folder: string, file: string): string {
    return `./${relative(this.cwd, resolve(this.cwd, folder, file)).replaceAll(sep, "/")}`;
  }

  /** Git's own words, such as those for a repository that another user owns. */
  complaint(): string | null {
    const { error, status, stderr } = spawnSync("git", ["rev-parse", "--git-dir"], { cwd: this.cwd });
    return error ? error.message : status === 0 ? null : stderr.toString().split("\n")[0]!;
  }
}

function whyMissing(git: Repository, id: string, out: string): SourceError {
  const path = git.pathOf(out, "schema.json");
  const cause = `This revision has no ${path.slice(2)}`;
  if (git.run("cat-file", "-e", `${id}:${git.pathOf(out, "index.ts")}`) && !git.run("check-ignore", "--", path)) {
    const cure = `Its clients have an older wire version, so they are refused. For its saves, ${FROM_SOURCES} with --only saves.`;
    return new SourceError(`${cause}: a netgen before 0.3.0 generated its code.`, cure);
  }
  if (git.run("check-ignore", "--", path)) {
    const cure = `Commit it from now on, with \`git add --force ${path.slice(2)}\`. For now, ${FROM_SOURCES}. That cannot tell whether the wire version has changed.`;
    return new SourceError(`${cause}, because git ignores it.`, cure);
  }
  return new SourceError(`${cause}.`, "Name its generated folder with --out, or the file as REVISION:PATH.");
}

function readRevision(revision: string, out: string, cwd: string): Source {
  const git = new Repository(cwd);
  const complaint = git.complaint();
  if (complaint) throw new SourceError(`There is no such file, and git cannot look for it (${complaint}).`, USAGE);
  const id = git.line("rev-parse", "--verify", "--quiet", "--end-of-options", revision);
  const type = id && git.line("cat-file", "-t", id);
  if (!type) {
    const isShallow = git.line("rev-parse", "--is-shallow-repository") === "true";
    const cure = isShallow ? "This clone is shallow, as in most CI. Fetch that revision, or all history." : USAGE;
    throw new SourceError("There is no such file, and git has no such revision.", cure);
  }
  const path = git.pathOf(out, "schema.json");
  const bytes = git.run("cat-file", "blob", type === "blob" ? id : `${id}:${path}`);
  if (!bytes) throw whyMissing(git, id, out);
  return { name: type === "blob" ? revision : `${path.slice(2)} at ${revision}`, bytes };
}

/** `given` is a file, a generated folder, a revision, or git's `REVISION:PATH`. `out` is the generated folder. */
export function readSource(given: string, out: string, cwd: string = process.cwd()): Source {
  try {
    const name = kindOf(resolve(cwd, given)) === "folder" ? join(given, "schema.json") : given;
    if (kindOf(resolve(cwd, name)) === "file") return { name, bytes: readFileSync(resolve(cwd, name)) };
  } catch (error) {
    if (!isSystemError(error)) throw error;
    // A name that no file can have may still be a revision.
    if (error.code !== "ENAMETOOLONG" && error.code !== "EINVAL")
      throw new SourceError(`The file cannot be read (${error.code}).`, "Check its permissions.");
  }
  if (/^[^:]*\.json$/i.test(given)) throw new SourceError("There is no such file.", USAGE);
  return readRevision(given, out, cwd);
}
