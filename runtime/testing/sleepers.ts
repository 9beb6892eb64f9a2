import type { ServerReplica } from "../server/entities/server-replica.js";
import type { ServerTools } from "../server/tools.js";

/** Reports writes to sleeping entities, which a server does not look for and no client gets. */
export class SleeperCheck {
  private readonly reported: WeakSet<ServerReplica> = new WeakSet();

  constructor(private readonly server: Pick<ServerTools, "registry" | "rows" | "reporter">) {}

  run(): void {
    const { registry, rows, reporter } = this.server;
    for (const replica of registry.byId.values()) {
      if (!replica.asleep || replica.isStirred || this.reported.has(replica)) continue;
      const { codec, fields } = replica.kind.type;
      const { latest, spare } = replica.history;
      if (!codec.capture(replica.entity, rows, latest, spare, reporter.silent)) continue;
      this.reported.add(replica);
      const names = fields.filter(({ words }) => !rows.equal(codec, latest, spare, ...words)).map(({ name }) => name);
      const cause = new Error(`${names.join(", ")} changed while the entity was asleep. Call wake() before writing.`);
      reporter.report("The sleep check", replica, cause);
    }
  }
}
