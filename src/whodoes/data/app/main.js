// The two sections, and which one the address names.
import { byId, data } from "../report/format.js";
import { startReview } from "./review/review.js";
import { startTry } from "./try/try.js";
import { complain } from "./ui.js";

const starts = { try: startTry, review: startReview };
const started = new Set();

function route() {
  const named = location.hash.slice(1);
  const section = Object.hasOwn(starts, named) ? named : data.reviewing ? "review" : "try";
  for (const name of Object.keys(starts)) {
    byId(name).hidden = name !== section;
    byId(`to-${name}`).ariaCurrent = name === section ? "page" : null;
  }
  byId("video").pause();
  if (!started.has(section)) starts[section]();
  started.add(section);
}

// The token has become a cookie, and need not stay in the history.
history.replaceState(null, "", `/${location.hash}`);
byId("summary").textContent = `Model ${data.model}`;
addEventListener("hashchange", route);
addEventListener("unhandledrejection", ({ reason }) => reason.name === "AbortError" || complain(reason.message));
// A file that misses its target must not replace the page.
for (const kind of ["dragover", "drop"]) addEventListener(kind, (event) => event.preventDefault());
route();
