// Every change to a photo's sheet. Each gives a new sheet, so that undoing is going back to the old.
import { data } from "../../report/format.js";
import { isHidden } from "../picture.js";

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

// Agreeing with an interaction is agreeing with its boxes.
function agree(sheet, link) {
  for (const one of [link, sheet.boxes[link.person], sheet.boxes[link.object]]) if (one) one.suggested = false;
}

// Where verbs are checked already, a new person would at once count as doing none of them.
const newcomer = (sheet) => (sheet.verbs.length ? { unlabelled: true, pending: true } : {});
const admit = (box) => Object.assign(box, { unlabelled: false, pending: false });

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

// Adds an interaction, or changes the one at `changed`. It is never there twice.
export const putLink = (sheet, wanted, changed) =>
  edited(sheet, (copy) => {
    const [at, person] = [changed ?? findLink(sheet, wanted), copy.boxes[wanted.person]];
    const link = { ...copy.interactions[at], ...wanted, score: null };
    copy.interactions[at < 0 ? copy.interactions.length : at] = link;
    copy.interactions = copy.interactions.filter((one) => one === link || !same(one, link));
    if (changed === undefined && (person.pending || !copy.verbs.length)) admit(person);
    agree(copy, link);
  });

export const findLink = (sheet, wanted) => sheet.interactions.findIndex((one) => same(one, wanted));

export const addBox = (sheet, label, box) =>
  edited(sheet, (copy) => {
    const person = namesPerson(label);
    copy.boxes.push({ label, box: rounded(box), person, suggested: false, ...(person && newcomer(copy)) });
  });

export const moveBox = (sheet, at, box) =>
  edited(sheet, (copy) => Object.assign(copy.boxes[at], { box: rounded(box), suggested: false }));

// A box that becomes an object does nothing.
export const relabel = (sheet, at, label) =>
  edited(sheet, (copy) => {
    const [box, person] = [copy.boxes[at], namesPerson(label)];
    if (person !== box.person) Object.assign(admit(box), person && newcomer(copy));
    Object.assign(box, { label, person, suggested: false });
    if (!person) copy.interactions = copy.interactions.filter((one) => one.person !== at);
  });

export const toggleUnsure = (sheet, at) =>
  edited(sheet, (copy) =>
    Object.assign(copy.boxes[at], { unlabelled: !copy.boxes[at].unlabelled, pending: false, suggested: false }),
  );

// All that is shown is right, and nobody does any other of the `verbs`.
export const confirm = (sheet, verbs) =>
  edited(sheet, (copy) => {
    Object.assign(copy, { status: "done", verbs: including(copy.verbs, verbs) });
    copy.interactions = copy.interactions.filter((link) => !isHidden(copy, link));
    for (const one of [...copy.interactions, ...copy.boxes]) one.suggested = false;
    for (const box of copy.boxes) if (box.pending) admit(box);
  });
