// Beside the photo: each person with what they do, the objects, and what confirming will mean.
import { byId, counted, dot, element, grouped, spoken } from "../../report/format.js";
import { deedOf, isHidden, nameOf } from "../picture.js";
import { button, decide, entry, icon, key, refill, span } from "../ui.js";

export const isChosen = (one, chosen) => one.box === chosen.box && one.link === chosen.link;

// In the order of the rows, each as { box } or { link }.
export function entriesOf(sheet) {
  const { boxes, interactions } = sheet;
  const shown = [...interactions.keys()].filter((link) => !isHidden(sheet, interactions[link]));
  const doing = grouped(shown, (link) => interactions[link].person);
  const [people, things] = [true, false].map((person) =>
    [...boxes.keys()].filter((box) => boxes[box].person === person),
  );
  return [...people, ...things].flatMap((box) => [{ box }, ...(doing.get(box) ?? []).map((link) => ({ link }))]);
}

function row(desk, which) {
  const { sheet, actions } = desk;
  const [box, link] = [sheet.boxes[which.box], sheet.interactions[which.link]];
  const [found, name] = link ? [link, deedOf(sheet, link)] : [box, nameOf(sheet, which.box)];
  const idle = box?.person && !sheet.interactions.some((one) => one.person === which.box);
  const note = box?.unlabelled ? "unsure" : idle ? "does nothing" : link?.suggested && link.score?.toFixed(2);
  const tools = [
    box?.person && icon("+", `Add what ${name} does`, () => actions.link(which.box)),
    icon("✓", `Accept ${name}`, () => actions.accept(which), { ariaPressed: String(!found.suggested) }),
    icon("✎", `Change ${name}`, () => actions.rename(which)),
    icon("✕", `Reject ${name}`, () => actions.remove(which)),
  ].filter(Boolean);
  const kind = [link ? "inner" : box.person && "heading", found.suggested && "suggested"].filter(Boolean).join(" ");
  const current = isChosen(which, desk.chosen);
  if (current) byId("spoken").textContent = `${name}, ${found.suggested ? "suggested" : "accepted"}`;
  const options = { tag: "div", kind, current, title: name, choose: () => desk.choose(current ? {} : which), tools };
  return entry(options, box?.person ? dot(which.box) : null, span("words", name), span("muted", note || null));
}

function verdict(desk) {
  const { sheet, actions, unchecked, labelsFile } = desk;
  const names = (list) => list.map(spoken).join(", ");
  const primary = (text) => button("button primary", () => actions.confirm(), `${text} `, key("Enter"));
  if (desk.awaitsEnter) {
    const verbs = [...new Set([...sheet.verbs, ...desk.vouched])].sort();
    const list = () => decide("The verbs under review", element("p", {}, names(verbs)), ["Close"]);
    const link = Object.assign(button("", list, element("u", {}, counted(verbs.length, "verb"))), {
      title: names(verbs),
    });
    return [
      element(
        "p",
        { className: "muted small" },
        "Confirming says that all this is right, and that these people do no other of the ",
        link,
        ".",
      ),
      primary("Confirm and go on"),
    ];
  }
  const check = button("button", () => actions.checkVerbs(), "I have checked these too ", key("C"));
  const some =
    unchecked.length > 8 ? `${names(unchecked.slice(0, 8))} and ${unchecked.length - 8} more` : names(unchecked);
  const notice = element(
    "div",
    { className: "notice small", title: names(unchecked) },
    `Not checked in this photo: ${some}.`,
    check,
  );
  const path = /^[\w./-]+$/.test(labelsFile) ? labelsFile : `"${labelsFile}"`;
  const finished = [
    element("strong", {}, "Every photo is confirmed. To train on them:"),
    element("code", {}, `whodoes train interactions ${path} --out my-model`),
  ];
  return [...(unchecked.length ? [notice] : []), ...(desk.queue.upcoming(1).length ? [primary("Go on")] : finished)];
}

export function drawPanel(desk) {
  const { sheet } = desk;
  refill(byId("verdict"), (box) => sheet && box.append(...verdict(desk)));
  refill(byId("entries"), (list) => {
    if (!sheet) return;
    const entries = entriesOf(sheet);
    const firstThing = entries.find((one) => sheet.boxes[one.box]?.person === false);
    list.append(element("h2", {}, "People"));
    if (entries[0] === firstThing)
      list.append(element("p", { className: "empty" }, "Nobody has a box. Drag one around each person."));
    for (const one of entries)
      list.append(...(one === firstThing ? [element("h2", {}, "Objects")] : []), row(desk, one));
  });
  byId("entries").querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
}
