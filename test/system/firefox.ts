/** Drives Debian's Firefox through WebDriver BiDi, which it speaks by itself. Playwright needs a patched build. */
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { WebSocket } from "ws";
import { until } from "../transports/helpers.js";
import { startProgram } from "./programs.js";

const PREFERENCES = {
  // No background networking. With name lookups off, only the tests' own addresses can be reached.
  "network.dns.disabled": true,
  "network.trr.mode": 5,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  "services.settings.server": "data:,#remote-settings-dummy/v1",
  "datareporting.policy.dataSubmissionEnabled": false,
  "datareporting.healthreport.uploadEnabled": false,
  "app.normandy.enabled": false,
  "dom.push.connection.enabled": false,
  // WebRTC may use loopback, with no announcement by multicast.
  "media.peerconnection.ice.loopback": true,
  "media.peerconnection.ice.obfuscate_host_addresses": false,
  "permissions.default.camera": 1,
  "permissions.default.microphone": 1,
  "browser.download.folderList": 2,
};

/** Starts Firefox with its profile in `folder`, until the test ends. */
export async function startFirefox(folder: string) {
  const preferences = Object.entries({ ...PREFERENCES, "browser.download.dir": folder });
  const lines = preferences.map(([name, value]) => `user_pref("${name}", ${JSON.stringify(value)});\n`);
  writeFileSync(join(folder, "user.js"), lines.join(""));
  const args = ["--headless", "--no-remote", "--profile", folder, "--remote-debugging-port", "0"];
  const { child } = startProgram("firefox-esr", args, { HOME: folder, MOZ_DISABLE_NONLOCAL_CONNECTIONS: "1" });
  let output = "";
  child.stderr.on("data", (text) => (output += text));
  const socket = new WebSocket(`${await until(() => /BiDi listening on (\S+)\n/.exec(output)?.[1])}/session`);
  socket.on("error", () => {});
  await once(socket, "open");
  let lastId = 0;
  socket.on("message", (text) => {
    const reply = JSON.parse(String(text));
    socket.emit(`reply ${reply.id}`, reply);
  });

  async function command(method: string, params: object) {
    socket.send(JSON.stringify({ id: ++lastId, method, params }));
    const [reply] = await once(socket, `reply ${lastId}`);
    if (reply.type === "error") throw new Error(`${method}: ${reply.message}`);
    return reply.result;
  }

  await command("session.new", { capabilities: { alwaysMatch: { acceptInsecureCerts: true } } });
  return {
    async open(url: string) {
      const { context } = await command("browsingContext.create", { type: "tab" });
      await command("browsingContext.navigate", { context, url, wait: "complete" });
      return {
        /** The value must survive JSON. */
        async evaluate(code: string) {
          const expression = `(async () => JSON.stringify((await (${code})) ?? null))()`;
          const outcome = await command("script.evaluate", { expression, target: { context }, awaitPromise: true });
          if (outcome.type === "exception") throw new Error(outcome.exceptionDetails.text);
          return JSON.parse(outcome.result.value);
        },
        close: () => command("browsingContext.close", { context }),
      };
    },
  };
}
