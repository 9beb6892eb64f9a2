import { useEntities, useField } from "netgen/react";
import { useEffect, useState } from "react";
import type { Lobby } from "../../schema/lobby.js";
import { CODE_LENGTH } from "../../schema/match.js";
import { Profile, type Treasure } from "../../schema/profile.js";
import { client } from "./connection.js";
import { Jewel, TREASURE_COLORS, Title, useAction } from "./parts.js";

export function LobbyScreen(props: { lobby: Lobby; onPractise(): Promise<void>; onSignOut(): void }) {
  const { lobby } = props;
  const [profile = null] = useEntities(client, Profile);
  const matches = useField(lobby, "matches");
  const [code, setCode] = useState("");
  const { isBusy, error, run, fail } = useAction();
  useEffect(() => void (lobby.onStay = fail));
  const lacksCode = code.length < CODE_LENGTH;
  return (
    <main className="lobby">
      <header>
        <Title />
        <b>{useField(profile, "name")}</b>
        <button onClick={props.onSignOut}>Sign out</button>
      </header>
      <fieldset className="card" disabled={isBusy}>
        <h2>Play</h2>
        <div className="row">
          <button className="primary" onClick={() => run(() => lobby.quickMatch())}>
            Quick match
          </button>
          <button onClick={() => run(props.onPractise)}>Practice</button>
        </div>
        <h3>Start a private match</h3>
        <div className="row">
          {[1, 2, 3, 4].map((size) => (
            <button key={size} onClick={() => run(() => lobby.createPrivate(size))}>
              {size} v {size}
            </button>
          ))}
        </div>
        <h3>Have a code?</h3>
        <form
          className="row"
          onSubmit={(event) => {
            event.preventDefault();
            run(() => lobby.join(code));
          }}
        >
          <input
            className="code"
            aria-label="Code"
            placeholder="CODE"
            autoComplete="off"
            value={code}
            onChange={({ target }) =>
              setCode(
                target.value
                  .toUpperCase()
                  .replace(/[^A-Z0-9]/g, "")
                  .slice(0, CODE_LENGTH),
              )
            }
          />
          <button disabled={lacksCode}>Join</button>
          <button disabled={lacksCode} type="button" onClick={() => run(() => lobby.watch(code))}>
            Watch
          </button>
        </form>
        {error && <p role="alert">{error}</p>}
      </fieldset>
      <fieldset className="card" disabled={isBusy}>
        <h2>Matches</h2>
        {matches.length === 0 && <p>No public match is on. Quick match starts one, with bots in the empty seats.</p>}
        <ul>
          {matches.map(({ code, players, seats, isOpen }) => (
            <li key={code}>
              <b className="code">{code}</b>
              <span>
                {players}/{seats} {isOpen ? "open" : "live"}
              </span>
              {isOpen && <button onClick={() => run(() => lobby.join(code))}>Join</button>}
              <button onClick={() => run(() => lobby.watch(code))}>Watch</button>
            </li>
          ))}
        </ul>
      </fieldset>
      <Inventory profile={profile} />
    </main>
  );
}

function Inventory({ profile }: { profile: Profile | null }) {
  const treasures = useField(profile, "treasures");
  return (
    <section className="card inventory">
      <h2>
        Your treasures
        <small>
          {useField(profile, "wins")} won of {useField(profile, "played")} played
        </small>
      </h2>
      {(Object.keys(TREASURE_COLORS) as Treasure[]).map((treasure) => (
        <figure key={treasure} className={treasures?.has(treasure) ? "" : "empty"}>
          <Jewel treasure={treasure} />
          <figcaption>
            {treasure} <b>{treasures?.get(treasure) ?? 0}</b>
          </figcaption>
        </figure>
      ))}
    </section>
  );
}
