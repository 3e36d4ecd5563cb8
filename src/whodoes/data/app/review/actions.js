// What the keys, the buttons and the pointer do to the photo on the desk.
import { centreOf } from "../../report/canvas.js";
import { data, spoken } from "../../report/format.js";
import { nameOf } from "../picture.js";
import { complain } from "../ui.js";
import * as edits from "./edits.js";
import { entriesOf, isChosen } from "./panel.js";
import { pick } from "./picker.js";
import { shifted } from "./pointer.js";

// A key moves a box by this many pixels of the screen.
const NUDGE = 5;

export class Actions {
  constructor(desk) {
    this.desk = desk;
  }

  get sheet() {
    return this.desk.sheet;
  }

  get chosenPerson() {
    const { box, link } = this.desk.chosen;
    return this.sheet.boxes[box]?.person ? box : this.sheet.interactions[link]?.person;
  }

  confirm() {
    const { sheet, desk } = this;
    if (desk.awaitsEnter) desk.edit(edits.confirm(sheet, desk.vouched));
    desk.advance();
  }

  checkVerbs() {
    const { sheet, desk } = this;
    if (sheet.status === "done" && desk.unchecked.length) desk.edit(edits.confirm(sheet, desk.verbs));
  }

  step(by) {
    const entries = entriesOf(this.sheet);
    const at = entries.findIndex((one) => isChosen(one, this.desk.chosen));
    this.desk.choose(entries.at(at < 0 ? Math.min(by, 0) : (at + by) % entries.length) ?? {});
  }

  accept(chosen = this.desk.chosen) {
    const found = this.sheet.interactions[chosen.link] ?? this.sheet.boxes[chosen.box];
    if (found?.suggested) this.desk.edit(edits.accept(this.sheet, chosen));
    if (found && chosen === this.desk.chosen) this.step(1);
  }

  // With the keys, the next row takes the place of the one that goes.
  remove(chosen = this.desk.chosen) {
    const at = entriesOf(this.sheet).findIndex((one) => isChosen(one, chosen));
    if (at < 0) return;
    const sheet = edits.remove(this.sheet, chosen);
    this.desk.edit(sheet, chosen === this.desk.chosen ? (entriesOf(sheet)[at] ?? {}) : {});
  }

  async rename({ box, link } = this.desk.chosen) {
    const { sheet } = this;
    if (link !== undefined) return this.link(sheet.interactions[link].person, sheet.interactions[link].object, link);
    const label = box === undefined ? undefined : await this.pickLabel(sheet);
    if (label && label !== sheet.boxes[box].label) this.desk.edit(edits.relabel(sheet, box, label), { box });
  }

  toggleUnsure(person = this.chosenPerson) {
    if (person !== undefined) this.desk.edit(edits.toggleUnsure(this.sheet, person), { box: person });
  }

  // Asks for whatever is not given. `at` is the interaction that the new one replaces.
  async link(person = this.chosenPerson, object = undefined, at = undefined) {
    const { sheet, desk } = this;
    const boxes = sheet.boxes.map((_, value) => ({ text: nameOf(sheet, value), value }));
    const people = boxes.filter((one) => sheet.boxes[one.value].person);
    const plan = (thing) => desk.preview({ planned: { person, verb: "", object: thing ?? null } });
    if (!people.length) return complain("Nobody has a box yet. Drag one around a person, or press P.");
    if (object === undefined && sheet.boxes[desk.chosen.box]?.person === false) object = desk.chosen.box;
    person ??=
      people.length === 1
        ? people[0].value
        : await pick("Who does it?", people, { onPoint: (box) => desk.preview({ box }) });
    if (person !== undefined && object === undefined) {
      const others = [
        ...boxes.filter((one) => !people.includes(one)),
        { text: "No object", value: null },
        ...people.filter((one) => one.value !== person),
      ];
      object = await pick(`${nameOf(sheet, person)}, with what?`, others, { onPoint: plan });
    }
    if (person === undefined || object === undefined) return desk.preview(desk.chosen);
    plan(object);
    const verb = await this.pickVerb(sheet, person, object);
    if (!verb) return desk.preview(desk.chosen);
    if (!desk.verbs.includes(verb)) desk.invented.add(verb);
    const changed = edits.putLink(sheet, { person, verb, object }, at);
    desk.edit(changed, { link: edits.findLink(changed, { person, verb, object }) });
  }

  // Without corners, as from the keys, it starts in the middle of what is in sight.
  async addBox(label, corners) {
    const { sheet, desk } = this;
    const [x, y] = desk.picture.centre ?? [sheet.width / 2, sheet.height / 2];
    const reach = Math.min(sheet.width, sheet.height) / desk.picture.zoom / 8;
    const tall = label === "person" ? 2 : 1;
    corners ??= shifted([0, 0, 2 * reach, 2 * reach * tall], [x - reach, y - reach * tall], sheet);
    desk.preview({ outline: corners });
    label ??= await this.pickLabel(sheet);
    if (label) desk.edit(edits.addBox(sheet, label, corners), { box: sheet.boxes.length });
    else desk.preview(desk.chosen);
  }

  moveBox(box, corners) {
    this.desk.edit(edits.moveBox(this.sheet, box, corners));
  }

  nudge(way, resize) {
    const { sheet, desk } = this;
    const { box } = sheet.boxes[desk.chosen.box] ?? {};
    if (!box) return;
    const by = way.map((sign) => (sign * NUDGE) / desk.picture.view.scale);
    const far = [sheet.width, sheet.height].map((side, at) =>
      Math.max(box[at] + 1, Math.min(side, box[at + 2] + by[at])),
    );
    const corners = resize ? [box[0], box[1], ...far] : shifted(box, by, sheet);
    desk.edit(edits.moveBox(sheet, desk.chosen.box, corners), desk.chosen, `nudge ${desk.chosen.box}`);
  }

  magnify(factor) {
    const { box } = this.sheet.boxes[this.desk.chosen.box ?? this.chosenPerson] ?? {};
    this.desk.picture.magnify(factor, box && centreOf(box));
  }

  pickVerb(sheet, person, object) {
    const title = `What does ${nameOf(sheet, person)} do${object === null ? "" : ` with ${nameOf(sheet, object)}`}?`;
    const options = this.desk.verbs.map((value) => ({ text: spoken(value), value }));
    return pick(title, options, { invent: (typed) => `Add “${typed}” as a new verb` });
  }

  async pickLabel(sheet) {
    const { labels } = this.desk;
    const known = new Set(["person", ...labels, ...sheet.boxes.map((one) => one.label), ...data.objects.toSorted()]);
    const label = await pick(
      "What is in the box?",
      [...known].map((value) => ({ text: value, value })),
      { invent: (typed) => `Add “${typed}” as a new object` },
    );
    if (label) labels.add(label);
    return label;
  }
}
