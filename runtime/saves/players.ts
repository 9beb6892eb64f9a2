/** A player's part of a saved world. */
import { type Login, comparableText } from "../server/sessions/login.js";
import type { Session } from "../server/sessions/session.js";
import type { SavePort } from "../server/tools.js";
import type { Viewpoint } from "../server/visibility/viewpoint.js";
import type { Player } from "../world/authority.js";
import { Entity } from "../world/entity.js";
import type { EntityWriter } from "./entity-writer.js";
import type { SavedInterest, SavedOverride, SavedPlayer } from "./format.js";
import type { KeptEntity } from "./kept-entities.js";
import type { Loading } from "./loading.js";
import type { ReadPlayer } from "./read-save.js";
import { sha256 } from "./schema.js";
import { readNumber, writeNumber } from "./tags.js";

/** The hash of the token that a loaded player's client holds, by the unused token that the player has until they return. */
const TOKEN_HASHES = new WeakMap<Uint8Array, string>();

/** What a save says about a player's view, and this schema has no place for. */
interface KeptView {
  /**
   * Those for kept entities. Of the others, the sync groups that are unknown, and those that are set to what is now the
   * default: a group that was switched off must stay off when a later deploy turns the default on again.
   */
  readonly overrides: readonly (readonly [Entity | KeptEntity, Omit<SavedOverride, "entity">])[];
  /** The kept entity that their interest is around, for as long as they have the point that stands in for it. */
  readonly anchor: { readonly entity: KeptEntity; readonly point: object } | null;
}

const KEPT_VIEWS = new WeakMap<Session, KeptView>();

export function writePlayer(session: Session, tools: SavePort, ports: EntityWriter): SavedPlayer {
  const { sessions, rule, clock, settings, protocol } = tools;
  const { player, viewpoint, sender } = session.parts;
  const out: SavedPlayer = { id: player.id };
  if (sessions.mayResume(session)) out.tokenHash = tokenHashOf(session);
  if (session.login?.data !== undefined) out.login = writeLogin(session.login, session.token);
  if (session.account !== null) out.account = session.account;
  if (session.lostAt !== null) out.awayMs = ((clock.tick - session.lostAt) * 1000) / settings.tickRate;
  if (player.data !== undefined) out.data = ports.untyped.write(player.data);
  if (player.team !== null) out.team = ports.untyped.write(player.team);
  const { watched } = viewpoint;
  if (watched)
    out.view =
      typeof watched === "string" ? watched : sessions.has(sessions.byId.get(watched.id)!) ? watched.id : "nobody";
  const audiences = [...rule.playerAudiences.namesOf(viewpoint)];
  if (audiences.length > 0) out.audiences = audiences;
  const overrides = new Map<number, SavedOverride>();
  for (const [{ entity, id }, { visible, groups }] of viewpoint.overrides) {
    if (ports.referToLiving(entity) === 0) continue;
    const switched = groups?.flatMap((on, index) =>
      on === settings.groups[index] ? [] : [[protocol.groups[index]!, on] as const],
    );
    overrides.set(id, {
      entity: id,
      ...(visible !== null && { visible }),
      ...(switched && { groups: Object.fromEntries(switched) }),
    });
  }
  for (const [target, { visible, groups }] of KEPT_VIEWS.get(session)?.overrides ?? []) {
    const entity = ports.referToLiving(target);
    const live = overrides.get(entity);
    const kept = {
      ...(visible !== undefined && { visible }),
      ...(groups && { groups: { ...groups, ...live?.groups } }),
    };
    if (entity > 0) overrides.set(entity, { entity, ...live, ...kept });
  }
  if (overrides.size > 0) out.overrides = [...overrides.values()];
  if (viewpoint.interest) out.interest = writeInterest(session, ports);
  if (sender.feed.budgetBytes < Infinity) out.budgetBytes = sender.feed.budgetBytes;
  return out;
}

export function tokenHashOf({ token }: Session): string {
  return TOKEN_HASHES.get(token) ?? sha256(token);
}

/** A login may hold a password. No save has the token, so its reader cannot test guesses against this. */
function digestOf(text: string, token: Uint8Array): string {
  return sha256(`${token.join()} ${text}`);
}

function writeLogin({ digest, ...parts }: Login, token: Uint8Array): Record<string, string> {
  const known = Object.entries(parts).filter((entry): entry is [string, string] => entry[1] !== undefined);
  return Object.fromEntries(known.map(([part, text]) => [part, digest ? text : digestOf(text, token)]));
}

function writeInterest(session: Session, ports: EntityWriter): SavedInterest {
  const { viewpoint, sender } = session.parts;
  const anchor = KEPT_VIEWS.get(session)?.anchor;
  const { around, radius, margin = 0 } = viewpoint.interest!;
  const inside = margin > 0 ? sender.feed.visible.inside.filter(({ entity }) => ports.referToLiving(entity) > 0) : [];
  return {
    around: ports.referToLiving(around instanceof Entity ? around : around === anchor?.point ? anchor.entity : null),
    centre: Array.from(viewpoint.centre, writeNumber),
    radius: writeNumber(radius),
    margin: writeNumber(margin),
    ...(inside.length > 0 && { inside: inside.map(({ id }) => id).sort((a, b) => a - b) }),
  };
}

/** Adds the players, each in their grace period. One who was away already has only the rest of it. */
export function addPlayers(players: readonly ReadPlayer[], { sessions, clock, settings, rule }: SavePort): void {
  const byHash = new Map<string, number>();
  for (const { saved, data, team } of players) {
    const session = sessions.add(data, saved.id);
    session.restore(clock.tick - Math.round(((saved.awayMs ?? 0) * settings.tickRate) / 1000));
    session.parts.player.team = team as Player["team"];
    session.account = saved.account ?? null;
    if (saved.tokenHash === undefined) continue;
    session.login = saved.login ? { ...saved.login, digest: digestOf } : { verdict: comparableText(data) };
    TOKEN_HASHES.set(session.token, saved.tokenHash);
    byHash.set(saved.tokenHash, saved.id);
  }
  const viewpointOf = (id: number): Viewpoint => sessions.byId.get(id)!.parts.viewpoint;
  for (const { id, view } of players.map(({ saved }) => saved))
    if (view) rule.spectators.set(viewpointOf(id), typeof view === "string" ? view : viewpointOf(view));
  sessions.findLoaded = (token) => {
    const session = sessions.byId.get(byHash.get(sha256(token)) ?? 0);
    return session && TOKEN_HASHES.has(session.token) ? session : undefined;
  };
}

/** Gives a player what the save says about their view, in place of what the hooks have set for loaded entities. */
export function restoreView(saved: SavedPlayer, loading: Loading, tools: SavePort): void {
  const { replicas, reader } = loading;
  const { sessions, rule, protocol, settings } = tools;
  const session = sessions.byId.get(saved.id);
  if (!session) return;
  const { player, viewpoint, sender } = session.parts;
  const overrides = (saved.overrides ?? []).flatMap(({ entity, ...rest }): KeptView["overrides"] => {
    const [kept, live] = [reader.kept.get(entity), replicas.get(entity)];
    if (kept) return [[kept, rest]];
    const groups = Object.entries(rest.groups ?? {}).filter(
      ([name, on]) => reader.keepsGroup(name) || on === settings.groups[protocol.groups.indexOf(name)],
    );
    return live && groups.length > 0 ? [[live.entity, { groups: Object.fromEntries(groups) }]] : [];
  });
  KEPT_VIEWS.set(session, { overrides, anchor: null });
  for (const replica of viewpoint.overrides.keys()) if (loading.has(replica)) viewpoint.overrides.delete(replica);
  for (const { entity, visible, groups = {} } of saved.overrides ?? []) {
    const replica = replicas.get(entity);
    if (!replica) continue;
    if (visible !== undefined) rule.setVisible(viewpoint, replica, visible);
    for (const [index, name] of protocol.groups.entries()) {
      rule.setGroup(viewpoint, replica, index, Object.hasOwn(groups, name) ? groups[name]! : settings.groups[index]!);
    }
  }
  rule.setPlayerAudiences(viewpoint, new Set(saved.audiences));
  player.setBudget(saved.budgetBytes === undefined ? null : { bytes: saved.budgetBytes });
  if (!saved.interest) return player.setInterest(null);
  const { around, centre, radius, margin, inside = [] } = saved.interest;
  const anchor = replicas.get(around);
  const [x = 0, y = 0, z = 0] = centre.map((part) => (typeof part === "number" ? part : 0));
  const point = anchor?.kind.type.position ? anchor.entity : { x, y, z };
  const kept = reader.kept.get(around);
  if (kept) KEPT_VIEWS.set(session, { overrides, anchor: { entity: kept, point } });
  player.setInterest({ around: point, radius: readNumber(radius)!, margin: readNumber(margin)! });
  sender.feed.visible.restoreInside(inside.flatMap((id) => replicas.get(id) ?? []));
}
