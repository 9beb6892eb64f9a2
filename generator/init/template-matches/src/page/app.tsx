import { describeDisconnect } from "netgen";
import { useSingleton, useStatus } from "netgen/react";
import { useEffect, useState } from "react";
import { createRoot } from "react-dom/client";
import { Lobby } from "../../schema/lobby.js";
import { Match } from "../../schema/match.js";
import { client, connect } from "./connection.js";
import { steer } from "./controls.js";
import { draw } from "./draw.js";
import { Hud, Result } from "./hud.js";
import { LobbyScreen } from "./lobby.js";
import { SignIn } from "./sign-in.js";

function App() {
  // Each tab has its own sign-in, so that you can play against yourself. localStorage would keep it for the browser.
  const [token, setToken] = useState(sessionStorage.getItem("token") ?? "");
  const { status, reason } = useStatus(client);
  const [lobby, match] = [useSingleton(client, Lobby), useSingleton(client, Match)];
  const isPlaying = status === "connected" || status === "reconnecting";
  // After a deploy or an outage, the page finds a lobby by itself.
  const retries = status === "closed" && /shutdown|lost|timeout|expired/.test(reason?.subcode ?? reason?.code ?? "");

  function enter(next: string) {
    sessionStorage.setItem("token", next);
    setToken(next);
    client.close();
    if (next) connect(next);
  }

  useEffect(() => {
    const timer = retries && token ? setTimeout(connect, 1000 + 2000 * Math.random(), token) : undefined;
    return () => clearTimeout(timer);
  }, [retries, token, reason]);

  async function practise() {
    const practice = (await import("../practice.js")).startPractice();
    document.onvisibilitychange = () => (document.hidden ? practice.pause() : practice.resume());
    client.close();
    await client.connect(practice);
  }

  if (match && reason?.code === "finished") {
    return <Result match={match} onLeave={() => (token ? enter(token) : location.reload())} />;
  }
  if (isPlaying && (match || lobby)) {
    return (
      <>
        {match && <Hud match={match} onLeave={() => enter(token)} />}
        {lobby && <LobbyScreen lobby={lobby} onPractise={practise} onSignOut={() => enter("")} />}
        {status === "reconnecting" && reason?.subcode !== "moved" && <p className="toast">Reconnecting…</p>}
      </>
    );
  }
  if (!token) return <SignIn onToken={enter} onPractise={practise} />;
  const isOver = status === "closed" && reason?.code !== "closed";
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
      <button onClick={() => enter("")}>Sign out</button>
    </main>
  );
}

function frame() {
  requestAnimationFrame(frame);
  steer();
  client.update();
  draw();
}

if (sessionStorage.getItem("token")) connect(sessionStorage.getItem("token")!);
createRoot(document.getElementById("app")!).render(<App />);
frame();
