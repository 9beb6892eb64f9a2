import "../links/play.js";
