import { serve } from "netgen/node";
import sirv from "sirv";
import host from "./server/host.js";

await serve(host, { files: sirv("dist", { dev: true, etag: true }) });
