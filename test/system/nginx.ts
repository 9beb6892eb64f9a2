import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { LOOPBACK, bind, until } from "../transports/helpers.js";
import { findProgram, startProgram } from "./programs.js";

const TEMP_PATHS = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((name) => `${name}_temp_path ${name};`);

/** Puts nginx, with a self-signed certificate and the manual's own settings for /game, in front of a port. */
export async function startNginx(folder: string, targetPort: number) {
  const manual = readFileSync(join(import.meta.dirname, "../../docs/deployment.md"), "utf8");
  const location = /```nginx\n([^`]+)```/.exec(manual)![1]!.replace(":2567", `:${targetPort}`);
  const request =
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem -subj /CN=test";
  execFileSync(findProgram("openssl"), request.split(" "), { cwd: folder, stdio: "pipe" });
  const placeholder = createServer();
  const port = await bind(placeholder);
  await once(placeholder.close(), "close");
  writeFileSync(
    join(folder, "nginx.conf"),
    `daemon off; master_process off; pid nginx.pid; events {}
    http {
      access_log off; ${TEMP_PATHS.join(" ")}
      server {
        listen ${LOOPBACK}:${port} ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem;
        location / { proxy_pass http://${LOOPBACK}:${targetPort}; }
        ${location}
      }
    }`,
  );

  async function start() {
    const program = startProgram("nginx", ["-p", folder, "-c", "nginx.conf", "-e", "stderr"]);
    program.child.stderr.pipe(process.stderr);
    await until(() => isListening(port));
    return program;
  }

  let running = await start();
  return {
    host: `${LOOPBACK}:${port}`,
    async restart() {
      await running.stop();
      running = await start();
    },
  };
}

function isListening(port: number) {
  const socket = connect(port, LOOPBACK);
  return once(socket, "connect").then(
    () => Boolean(socket.destroy()),
    () => false,
  );
}
