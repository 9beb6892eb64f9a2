/** Finds the members of classes that are server code, and writes what a page has in their place. */
import { ts } from "ts-morph";
import { className, hasModifier } from "../read/symbols.js";
import { lineageOf, nameOf } from "../read/syntax.js";
import { type Cut, endWithComments, removal } from "./edits.js";
import type { Sources } from "./sources.js";

type Member = ts.PropertyDeclaration | ts.MethodDeclaration | ts.AccessorDeclaration;

export function isMember(node: ts.Node): node is Member {
  const fits = ts.isPropertyDeclaration(node) || ts.isMethodDeclaration(node) || ts.isAccessor(node);
  return fits && ts.isClassLike(node.parent);
}

export const isStatic = (member: ts.Declaration): boolean => hasModifier(member, ts.ModifierFlags.Static);

export function subjectOf(member: Member): string {
  return `${className(member.parent as ts.ClassLikeDeclaration)}.${nameOf(member) ?? member.name.getText()}`;
}

export function throwing(message: string): string {
  return `{ throw new Error(${JSON.stringify(message)}); }`;
}

function ownMarkers(member: ts.Node, sources: Sources): string[] {
  const decorators = ts.canHaveDecorators(member) ? (ts.getDecorators(member) ?? []) : [];
  return decorators.flatMap(({ expression }) => sources.markerOf(expression) ?? []);
}

/** An override that has no marker of its own has those of the member that it overrides. */
function markersOf(member: Member, sources: Sources): string[] {
  const name = nameOf(member);
  if (name === undefined) return ownMarkers(member, sources);
  const owner = member.parent as ts.ClassLikeDeclaration;
  const isInherited = !ts.isPrivateIdentifier(member.name);
  for (const { members } of isInherited ? lineageOf(sources.checker, owner) : [owner]) {
    const namesakes = members.filter((each) => nameOf(each) === name && isStatic(each) === isStatic(member));
    const markers = namesakes.flatMap((each) => ownMarkers(each, sources));
    if (markers.length > 0) return markers;
  }
  return [];
}

/** The markers that generated code knows of stay, because a client checks them. */
function stubOf(member: Member, sources: Sources, ignoresWrites: boolean): Cut {
  const decorators = ts.getDecorators(member) ?? [];
  const kept = decorators.filter(({ expression }) => (sources.markerOf(expression) ?? "serverOnly") !== "serverOnly");
  const body = throwing(`${subjectOf(member)} is server code, which a client cannot use.`);
  const prefix = isStatic(member) ? "static " : "";
  const name = member.name.getText();
  const getter = `${prefix}get ${name}() ${body}`;
  const setter = `${prefix}set ${name}(_) ${ignoresWrites ? "{}" : body}`;
  const accessors = ts.isGetAccessor(member) ? getter : ts.isSetAccessor(member) ? setter : `${getter} ${setter}`;
  const stub = ts.isMethodDeclaration(member) ? `${prefix}${name}() ${body}` : accessors;
  const text = [...kept.map((each) => each.getText()), stub].join(" ");
  const start = member.getStart();
  const edits = [
    { ...removal(member), end: start },
    { start, end: endWithComments(member), text },
  ];
  const code = ts.isPropertyDeclaration(member) ? [member.initializer] : [...member.parameters, member.body];
  return { edits, nodes: [...decorators.filter((each) => !kept.includes(each)), ...code.filter((each) => !!each)] };
}

function exists(member: Member): boolean {
  if (hasModifier(member, ts.ModifierFlags.Ambient | ts.ModifierFlags.Abstract)) return false;
  return ts.isPropertyDeclaration(member) || member.body !== undefined;
}

function belongsTo(base: "Entity" | "Syncable", { parent }: ts.PropertyDeclaration, sources: Sources): boolean {
  return lineageOf(sources.checker, parent).some(
    ({ name }) => name && sources.netgenName(sources.checker.getSymbolAtLocation(name)) === base,
  );
}

export function isServerOnly(member: Member, sources: Sources): boolean {
  const markers = markersOf(member, sources);
  return markers.includes("serverOnly") && !markers.includes("request");
}

/** For a request, or a member that is marked `@serverOnly()`. */
export function serverMemberCut(member: Member, sources: Sources): Cut | undefined {
  const markers = exists(member) ? markersOf(member, sources) : [];
  return markers.includes("serverOnly") || markers.includes("request") ? stubOf(member, sources, false) : undefined;
}

/** For the initializer of an entity's `@saved()` field. A syncable's stays, since its RPCs build on it. */
export function savedFieldCut(member: Member, sources: Sources): Cut | undefined {
  if (!ts.isPropertyDeclaration(member) || !member.initializer) return undefined;
  if (!markersOf(member, sources).includes("saved")) return undefined;
  // A base class may still assign a value of its own.
  return belongsTo("Entity", member, sources) ? stubOf(member, sources, true) : undefined;
}

/**
 * For a private member or a static field, which can go like a function or a constant of the module. The fields of a
 * plain object stay, since a struct sends them and `JSON.stringify` reads them.
 */
export function helperCut(member: Member, sources: Sources): Cut | undefined {
  if (!exists(member) || ts.getDecorators(member) || nameOf(member) === undefined) return undefined;
  const isPrivate = hasModifier(member, ts.ModifierFlags.Private) || ts.isPrivateIdentifier(member.name);
  const isField = ts.isPropertyDeclaration(member);
  if (isField ? isStatic(member) : isPrivate) return { edits: [removal(member)], nodes: [member] };
  if (!isField || !isPrivate || !member.initializer) return undefined;
  const isOwn = belongsTo("Entity", member, sources) || belongsTo("Syncable", member, sources);
  return isOwn && markersOf(member, sources).length === 0 ? stubOf(member, sources, true) : undefined;
}
