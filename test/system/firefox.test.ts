import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, test } from "vitest";
import { LOOPBACK, bind, serve, until } from "../transports/helpers.js";
import { startFirefox } from "./firefox.js";
import { startNginx } from "./nginx.js";
import { createSite } from "./site.js";

const scratchFolder = () => mkdtempSync(join(inject("scratch"), "program-"));

// One scenario, since Firefox takes longer to start than all of it takes to run.
test("Firefox plays over wss behind nginx and over WebRTC, and leaves only when its page does", async () => {
  const httpServer = createSite();
  // A player behind a proxy is told a private address only if the server names it.
  const { server, departures } = await serve({ httpServer, path: "/game", webrtc: { publicAddress: LOOPBACK } });
  const nginx = await startNginx(scratchFolder(), await bind(httpServer));
  const firefox = await startFirefox(scratchFolder());
  const tab = await firefox.open(`https://${nginx.host}/`);
  const report = () => tab.evaluate("game.report()");
  let resumes = 0;
  server.on("resume", () => resumes++);

  async function playOverDatagrams() {
    await until(async () => (await report()).transport === "datagram");
    const { steps } = await report();
    await until(async () => (await report()).steps >= steps + 10);
    expect(await tab.evaluate('game.echo("reliable")')).toBe("reliable");
    return report();
  }

  await tab.evaluate(`game.connect("wss://${nginx.host}/game")`);
  expect(await playOverDatagrams()).toMatchObject({ playerId: 1, violations: [] });

  await nginx.restart();
  await until(() => resumes === 1);
  expect(await playOverDatagrams()).toMatchObject({ playerId: 1 });

  // Firefox closes the page's sockets with code 1001 before it knows that the link is a download.
  await tab.evaluate('document.querySelector("a").click()');
  await until(() => resumes === 2);
  expect(await playOverDatagrams()).toMatchObject({ playerId: 1 });
  expect(departures).toEqual([]);

  await tab.close();
  expect(await until(() => departures[0])).toMatchObject({ code: "closed" });
}, 120_000);
