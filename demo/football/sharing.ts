import type { Client, Entity } from "netgen";
import type { Schema } from "./generated/index.js";
import { Car } from "./schema/car.js";
import { Prop } from "./schema/props.js";

/** A client of this game. */
export type FootballClient = Client<Schema>;

/** With sharing off, the client predicts only its own car, and plays the other bodies back. */
export function setSharing(client: FootballClient, on: boolean): void {
  const bodies: Entity[] = [...client.entities(Prop), ...client.entities(Car)];
  for (const body of bodies) client.setPredicted(body, on || body.isMine);
}
