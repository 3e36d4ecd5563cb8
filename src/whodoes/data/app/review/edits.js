// Every change to a photo's sheet. Each gives a new sheet, so that undoing is going back to the old.
import { data } from "../../report/format.js";

function edited(sheet, change) {
  const copy = structuredClone(sheet);
  if (copy.status === "new") copy.status = "started";
  change(copy);
  return copy;
}

const same = (one, other) => one.person === other.person && one.verb === other.verb && one.object === other.object;
const rounded = (box) => box.map((corner) => Math.round(corner * 100) / 100);
const namesPerson = (label) => data.people.includes(label.toLowerCase().replace(/[^\p{L}\p{N}]/gu, ""));
const including = (list, more) => [...new Set([...list, ...more])];

// Agreeing with an interaction is agreeing with its boxes, and looking out for its verb.
function agree(sheet, link) {
  for (const one of [link, sheet.boxes[link.person], sheet.boxes[link.object]]) if (one) one.suggested = false;
  if (sheet.status === "done") sheet.verbs = including(sheet.verbs, [link.verb]);
}

export const accept = (sheet, { box, link }) =>
  edited(sheet, (copy) =>
    link === undefined ? (copy.boxes[box].suggested = false) : agree(copy, copy.interactions[link]),
  );

export const remove = (sheet, { box, link }) =>
  edited(sheet, (copy) => {
    if (link !== undefined) return copy.interactions.splice(link, 1);
    const moved = (at) => (at !== null && at > box ? at - 1 : at);
    copy.boxes.splice(box, 1);
    copy.interactions = copy.interactions
      .filter((one) => one.person !== box && one.object !== box)
      .map((one) => ({ ...one, person: moved(one.person), object: moved(one.object) }));
  });

// Adds an interaction, or changes the one at `at`. It is never there twice.
export const putLink = (sheet, wanted, at = sheet.interactions.findIndex((one) => same(one, wanted))) =>
  edited(sheet, (copy) => {
    const link = { ...copy.interactions[at], ...wanted, score: null };
    copy.interactions[at < 0 ? copy.interactions.length : at] = link;
    copy.interactions = copy.interactions.filter((one) => one === link || !same(one, link));
    copy.boxes[link.person].unlabelled = false;
    agree(copy, link);
  });

export const findLink = (sheet, wanted) => sheet.interactions.findIndex((one) => same(one, wanted));

export const addBox = (sheet, label, box) =>
  edited(sheet, (copy) => copy.boxes.push({ label, box: rounded(box), person: namesPerson(label), suggested: false }));

export const moveBox = (sheet, at, box) =>
  edited(sheet, (copy) => Object.assign(copy.boxes[at], { box: rounded(box), suggested: false }));

// What is no longer a person does nothing.
export const relabel = (sheet, at, label) =>
  edited(sheet, (copy) => {
    const person = namesPerson(label);
    Object.assign(copy.boxes[at], { label, person, suggested: false, unlabelled: person && copy.boxes[at].unlabelled });
    if (!person) copy.interactions = copy.interactions.filter((one) => one.person !== at);
  });

// Someone whose actions cannot be told keeps no guesses about them.
export const toggleUnsure = (sheet, at) =>
  edited(sheet, (copy) => {
    Object.assign(copy.boxes[at], { unlabelled: !copy.boxes[at].unlabelled, suggested: false });
    copy.interactions = copy.interactions.filter((one) => !(one.person === at && one.suggested));
  });

// All that is shown is right, and nobody does any other of the `verbs`.
export const confirm = (sheet, verbs) =>
  edited(sheet, (copy) => {
    Object.assign(copy, { status: "done", verbs: including(copy.verbs, verbs) });
    for (const link of copy.interactions) agree(copy, link);
    for (const box of copy.boxes) box.suggested = false;
  });
