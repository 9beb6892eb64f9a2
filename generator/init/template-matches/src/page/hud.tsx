import { useController, useField, useTimer } from "netgen/react";
import { GEMS_TO_WIN, type Match, scoreOf } from "../../schema/match.js";
import { BAG_SIZE, RunnerController } from "../../schema/runner.js";
import { client } from "./connection.js";
import { Jewel } from "./parts.js";

interface Props {
  match: Match;
  onLeave(): void;
}

export function Hud({ match, onLeave }: Props) {
  const runner = useField(useController(client, RunnerController), "pawn");
  const [bag, team] = [useField(runner, "bag"), useField(runner, "team")];
  const [phase, seats] = [useField(match, "phase"), useField(match, "seats")];
  const { remaining, isRunning } = useTimer(match.clock);
  const seconds = phase === "waiting" ? null : Math.round(remaining);
  return (
    <main className="match">
      <header>
        <span className={`chip ${team ?? ""}`}>{runner ? `Bag ${bag}/${BAG_SIZE}` : "Watching"}</span>
        <div className="score">
          <b className="red">{scoreOf(seats, "red")}</b>
          <time>
            {seconds === null ? "–:––" : `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`}
          </time>
          <b className="blue">{scoreOf(seats, "blue")}</b>
        </div>
        <button onClick={onLeave}>Leave</button>
      </header>
      <canvas />
      {phase === "waiting" && (
        <section className="card waiting">
          <h2>{isRunning ? `Starting in ${Math.round(remaining)}` : "Waiting for players"}</h2>
          {match.code && (
            <p>
              Friends join with <b className="code">{match.code}</b>
            </p>
          )}
          <Teams match={match} />
          {runner && (!isRunning || remaining > 3) && (
            <button className="primary" onClick={() => match.start()}>
              Start now
            </button>
          )}
        </section>
      )}
      <footer>
        <span className="keys">Use WASD or the arrows</span>
        <span className="touch">Drag</span>
        {runner ? ` to move. Bring ${GEMS_TO_WIN} gems to the ${team} camp.` : " to look around. You see both teams."}
      </footer>
    </main>
  );
}

function Teams({ match }: { match: Match }) {
  const [seats, isOver] = [useField(match, "seats"), useField(match, "phase") === "over"];
  return (
    <div className="teams">
      {(["red", "blue"] as const).map((team) => (
        <ul key={team} className={team} aria-label={`Team ${team}`}>
          {seats.map(
            (seat, index) =>
              seat.team === team && (
                <li key={index}>
                  <span>
                    {seat.name} {seat.playerId === 0 && <small>bot</small>}
                  </span>
                  {isOver && <b>{seat.gems}</b>}
                </li>
              ),
          )}
        </ul>
      ))}
    </div>
  );
}

/** The connection has closed, and the client still has the last state. */
export function Result({ match, onLeave }: Props) {
  const { seats, winner } = match;
  const loot = seats.find((seat) => seat.playerId === client.playerId)?.loot ?? [];
  // A player who was away at the end has an older state.
  const isKnown = match.phase === "over";
  return (
    <main className="card center">
      <h1 className={winner ?? ""}>
        {winner ? `${winner === "red" ? "Red" : "Blue"} wins` : isKnown ? "A draw" : "The match is over"}
      </h1>
      {isKnown && (
        <div className="score">
          <b className="red">{scoreOf(seats, "red")}</b>:<b className="blue">{scoreOf(seats, "blue")}</b>
        </div>
      )}
      <Teams match={match} />
      {loot.length > 0 && (
        <section className="loot" aria-label="Your loot">
          <h3>Your loot</h3>
          {loot.map((treasure, index) => (
            <figure key={index}>
              <Jewel treasure={treasure} />
              <figcaption>{treasure}</figcaption>
            </figure>
          ))}
        </section>
      )}
      <button className="primary" onClick={onLeave}>
        Continue
      </button>
    </main>
  );
}
