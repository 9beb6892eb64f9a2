import { describeDisconnect } from "netgen";
import { useSingleton, useStatus } from "netgen/react";
import { createRoot } from "react-dom/client";
import { Lobby } from "../../schema/lobby.js";
import { Match } from "../../schema/match.js";
import { client, enter, savedToken, willRetry } from "./connection.js";
import { steer } from "./controls.js";
import { draw } from "./draw.js";
import { Hud, Result } from "./hud.js";
import { LobbyScreen } from "./lobby.js";
import { SignIn } from "./sign-in.js";

function App() {
  const { status, reason } = useStatus(client);
  const [lobby, match] = [useSingleton(client, Lobby), useSingleton(client, Match)];
  const isPlaying = status === "connected" || status === "reconnecting";
  const practise = async () => (await import("../practice.js")).startPractice(client);

  if (match && reason?.code === "finished") {
    return <Result match={match} onLeave={() => (savedToken() ? enter() : location.reload())} />;
  }
  if (isPlaying && (match || lobby)) {
    return (
      <>
        {match && <Hud match={match} onLeave={() => enter()} />}
        {lobby && <LobbyScreen lobby={lobby} onPractise={practise} onSignOut={() => enter("")} />}
        {status === "reconnecting" && reason?.subcode !== "moved" && <p className="toast">Reconnecting…</p>}
      </>
    );
  }
  if (!savedToken()) return <SignIn onToken={enter} onPractise={practise} />;
  const isOver = status === "closed" && reason?.code !== "closed";
  const retries = willRetry(reason);
  const isOwnWords = reason?.code === "refused" && !reason.subcode;
  return (
    <main className="card center">
      <h2>{isOver && !retries ? "Disconnected" : "Connecting…"}</h2>
      {isOver && <p role="alert">{isOwnWords ? reason.message : describeDisconnect(reason)}</p>}
      {isOver && !retries && (
        <button className="primary" onClick={() => location.reload()}>
          Try again
        </button>
      )}
      <button onClick={() => (enter(""), location.reload())}>Sign out</button>
    </main>
  );
}

function frame() {
  requestAnimationFrame(frame);
  steer();
  client.update();
  draw();
}

enter();
createRoot(document.getElementById("app")!).render(<App />);
frame();
