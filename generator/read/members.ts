import { ts } from "ts-morph";
import type { Declaration, FieldModel, Options, RequestModel, RpcModel } from "../model.js";
import { readRequest, readRpc } from "./calls.js";
import { readField } from "./fields.js";
import { type Holder, inheritedMarks } from "./holder.js";
import { type MemberMark, isFieldMarker } from "./marks.js";
import { checkOldNames, readSavedField } from "./saved.js";
import { className, hasModifier, placeOf, plainName } from "./symbols.js";

export interface Members {
  readonly declared: Declaration;
  readonly fields: readonly FieldModel[];
  readonly saved: readonly FieldModel[];
  readonly rpcs: readonly RpcModel[];
  readonly requests: readonly RequestModel[];
}

const TICK_HOOKS = ["update", "beforeControlledUpdate"];

/** Reports members that would hide what the runtime keeps on the object, and gives their names. */
function findCollisions(marks: readonly MemberMark[], { context, lineage: { root, classes } }: Holder): Set<string> {
  const collisions = new Set<string>();
  if (!root) return collisions;
  const marked = new Set<ts.Node>(marks.map(({ node }) => node));
  for (const node of classes) {
    const parameters = node.members
      .filter(ts.isConstructorDeclaration)
      .flatMap((constructor) => [...constructor.parameters]);
    const properties = parameters.filter((parameter) => ts.isParameterPropertyDeclaration(parameter, parameter.parent));
    for (const member of [...node.members, ...properties]) {
      const name = plainName(member);
      const taken = name !== undefined && name !== "constructor" && context.checker.getPropertyOfType(root.type, name);
      if (!taken || hasModifier(member, ts.ModifierFlags.Static)) continue;
      // Hooks are there to be overridden, and `declare` only narrows a type.
      const isHarmless = taken.flags & ts.SymbolFlags.Method || hasModifier(member, ts.ModifierFlags.Ambient);
      if (isHarmless && !marked.has(member)) continue;
      collisions.add(name);
      const cause = `${className(node)}.${name} collides with the member ${name} that every ${root.name} has.`;
      context.problems.report(placeOf(member), cause, "Rename it.");
    }
  }
  return collisions;
}

/** Reports overrides that the runtime would miss, since it looks at prototypes, or would not wait for. */
function checkOverrides(marks: readonly MemberMark[], { context, kind, lineage }: Holder): void {
  const { checker, problems } = context;
  const calls = marks.filter(({ marker }) => !isFieldMarker(marker)).map(({ name }) => name);
  const methods = kind === "entity" ? [...calls, "update", "onSyncRequested"] : calls;
  for (const node of lineage.classes) {
    for (const member of node.members) {
      const name = plainName(member);
      if (name === undefined || hasModifier(member, ts.ModifierFlags.Static)) continue;
      if (ts.isPropertyDeclaration(member) && member.initializer && methods.includes(name)) {
        if (marks.some((mark) => mark.node === member)) continue;
        const cause = `${className(node)}.${name} is a field, but netgen looks for a method of that name.`;
        problems.report(member.name, cause, `Declare it as a method: \`override ${name}() {}\`.`);
      } else if (ts.isMethodDeclaration(member) && kind === "entity" && TICK_HOOKS.includes(name)) {
        const returned = checker.getSignatureFromDeclaration(member)?.getReturnType();
        if (returned?.getSymbol()?.name !== "Promise") continue;
        const cause = `${className(node)}.${name} returns a promise, but a tick does not wait.`;
        problems.report(member.name, cause, "Move what awaits to another method, and catch its errors there.");
      }
    }
  }
}

function isAllowed({ marker, subject, node }: MemberMark, { kind, context }: Holder): boolean {
  if (isFieldMarker(marker) || kind === "entity" || (marker === "rpc" && kind === "syncable")) return true;
  context.problems.report(
    node.name,
    `${subject} has @${marker}, which a ${kind} cannot have.`,
    "Move the method to an entity.",
  );
  return false;
}

/** Reads the marked members of a class, inherited ones included. Those with faults are reported and left out. */
export function readMembers(holder: Holder): Members {
  const { context, lineage } = holder;
  const marks = inheritedMarks(holder);
  const collisions = findCollisions(marks, holder);
  checkOverrides(marks, holder);
  checkOldNames(marks, context.problems);
  const sound = marks.filter((mark) => !collisions.has(mark.name) && isAllowed(mark, holder));
  const read = <T>(marker: MemberMark["marker"], reader: (mark: MemberMark, holder: Holder) => T): T[] =>
    context.problems.attemptEach(
      sound.filter((mark) => mark.marker === marker),
      (mark) => reader(mark, holder),
    );
  return {
    declared: {
      options: Object.assign(
        {},
        ...lineage.classes.toReversed().map((each) => context.marks.of(each).own?.options),
      ) as Options,
      members: marks.map(({ name, marker, options = {} }) => ({ name, marker, options })),
    },
    fields: read("sync", readField),
    saved: read("saved", readSavedField),
    rpcs: read("rpc", readRpc),
    requests: read("request", readRequest),
  };
}
