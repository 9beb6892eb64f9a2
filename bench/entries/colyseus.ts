import { colyseus } from "../sides/colyseus.js";
import { serve } from "./serve.js";

await serve(colyseus);
