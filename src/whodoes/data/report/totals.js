import { duration, element, grouped, paged } from "./format.js";

// Seconds in which a person does any of some events, added up over people. They come sorted.
function personSeconds(events) {
  let total = 0;
  const reached = new Map();
  for (const { who, start, end } of events) {
    const from = Math.max(start, reached.get(who) ?? 0);
    total += Math.max(0, end - from);
    reached.set(who, Math.max(end, from));
  }
  return total;
}

// `grouping` has a `title`, an event's `key` and `name`, and `choose`, which filters by a row.
export function showTotals(box, events, grouping) {
  const groups = grouped(events.filter((one) => grouping.key(one) != null), grouping.key);
  const rows = [...groups.values()].map((own) => ({ own, seconds: personSeconds(own) }));
  rows.sort((a, b) => b.seconds - a.seconds);
  if (!rows.length) return box.replaceChildren(element("p", { className: "empty" }, "Nothing to add up."));
  const cells = (tag, ...contents) => element("tr", {}, ...contents.map((one) => element(tag, {}, one)));
  const body = element("tbody");
  const render = ({ own, seconds }) =>
    cells(
      "td",
      element("button", { onclick: () => grouping.choose(own[0]) }, grouping.name(own[0])),
      own.length.toLocaleString("en"),
      new Set(own.map((one) => one.who)).size.toLocaleString("en"),
      duration(seconds),
      element("div", { className: "share", style: { width: `${(100 * seconds) / rows[0].seconds}%` } }),
    );
  paged(body, rows, 50, render, (button) => element("tr", {}, element("td", { colSpan: 5 }, button)));
  const head = element("thead", {}, cells("th", grouping.title, "Events", "People", "Time", ""));
  box.replaceChildren(element("table", {}, head, body));
}
