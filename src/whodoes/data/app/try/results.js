// The panel beside a photo or a video: a list, and what can be downloaded.
import { byId, element, paged } from "../../report/format.js";
import { request } from "../api.js";
import { button, refill, span } from "../ui.js";

const PAGE = 200;

export function showResults(heading, items = [], render = () => null, whyNone = "") {
  byId("count").textContent = heading;
  refill(byId("results"), (list) => {
    paged(list, items, PAGE, render, (more) => element("li", {}, more));
    if (!items.length && whyNone) list.append(element("li", { className: "empty" }, whyNone));
  });
}

// Fetched first, so that a failure is shown and not saved as if it were the file.
async function save(pressed, name, path, query) {
  pressed.disabled = true;
  try {
    const href = URL.createObjectURL(await (await request(path, query)).blob());
    element("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } finally {
    pressed.disabled = false;
  }
}

// Each offer has a `title`, a file name's `stem`, an address, and the `formats` that it comes in.
export function showDownloads(offers) {
  const line = ({ title, stem, path, query = {}, formats = ["csv", "jsonl"] }) => {
    const buttons = formats.map((format) => {
      const asked = formats.length > 1 ? { ...query, format } : query;
      const made = button("button", () => save(made, `${stem}.${format}`, path, asked), `↓ ${format.toUpperCase()}`);
      return Object.assign(made, { ariaLabel: `Download ${title.toLowerCase()} as ${format.toUpperCase()}` });
    });
    return element("div", { className: "line" }, span("", title), ...buttons);
  };
  refill(byId("downloads"), (box) => box.append(...offers.map(line)));
}

export const stemOf = (name) => name.replace(/\.\w+$/, "");
