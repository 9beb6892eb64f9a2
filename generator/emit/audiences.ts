/** Names for roles, sync groups and audiences, which each generated file declares as constants. */
import { ROLES } from "../../runtime/description/class-layout.js";
import { type Audience, OWNER, TEAMMATE } from "../../runtime/wire/access.js";
import type { Scope } from "./scope.js";
import { capitalize, inlineList, sparseObject, stem, uncapitalize } from "./syntax.js";

const ROLE_NAMES: Readonly<Record<number, string>> = {
  0: "Nobody",
  [OWNER]: "Owner",
  [TEAMMATE]: "Teammates",
  [ROLES.team]: "Team",
  [ROLES.others]: "Others",
  [ROLES.all]: "Everyone",
};

export function rolesName(roles: number, scope: Scope): string {
  return scope.number(ROLE_NAMES[roles]!.toUpperCase(), roles);
}

function groupName(group: number, scope: Scope): string {
  return scope.number(`${stem(scope.project.schema.groups![group]!).toUpperCase()}_GROUP`, group);
}

/** Undefined for everyone, which is the default. */
export function audienceName({ roles, groups }: Audience, scope: Scope): string | undefined {
  if (roles === ROLES.all && groups.length === 0) return undefined;
  const words = [ROLE_NAMES[roles]!, ...groups.map((group) => capitalize(stem(scope.project.schema.groups![group]!)))];
  const value = sparseObject({
    roles: rolesName(roles, scope),
    groups: inlineList(groups.map((one) => groupName(one, scope))),
  });
  return scope.constant(`${uncapitalize(words.join(""))}Audience`, "AudienceCode", value);
}

/** Holds if `access` is in the audience. Null if every access is. */
export function accessTest({ roles, groups }: Audience, scope: Scope): string | null {
  const role = roles === ROLES.all ? [] : [`(access.role & ${rolesName(roles, scope)}) !== 0`];
  return [...role, ...groups.map((group) => `access.groups[${groupName(group, scope)}] === true`)].join(" && ") || null;
}
