/** A client in a process of its own, which has no frames and never closes. It reports when it has connected. */
import { createClient } from "../../fixtures/network/generated/index.js";

await createClient().connect(process.argv[2]!);
process.send!("connected", () => process.disconnect());
