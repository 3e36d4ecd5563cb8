// The photo under review, and the history of edits across photos.
import { byId, counted, element } from "../../report/format.js";
import { call, latest, picture } from "../api.js";
import { Picture } from "../picture.js";
import { button, complain, decide, refill, sentence, showState, span } from "../ui.js";
import { Actions } from "./actions.js";
import { drawPanel } from "./panel.js";
import { Queue, STATUSES } from "./queue.js";
import { Store } from "./store.js";

const UNDO_STEPS = 500;
const AHEAD = 3;
const REFUSALS_SHOWN = 3;
const OTHER_REVIEW = 412;

export class Desk {
  constructor(overview) {
    Object.assign(this, {
      // Sent with every request, since a restarted server may hold another review.
      query: { review: overview.id },
      labelsFile: overview.labels,
      knownVerbs: overview.verbs,
      suggestible: new Set(overview.suggestible),
      invented: new Set(),
      addedVerbs: new Map(),
      labels: new Set(),
    });
    Object.assign(this, {
      sheet: null,
      chosen: {},
      past: [],
      future: [],
      images: new Map(),
      nextPhoto: latest(),
      warming: false,
    });
    this.picture = new Picture(byId("sheet"));
    this.actions = new Actions(this);
    this.queue = new Queue(
      overview,
      this.query,
      (photo) => this.open(photo),
      (why) => this.clear(why),
    );
    this.store = new Store(this.query, {
      change: () => this.showSaving(),
      replaced: (name) => this.forget(name),
      conflict: (name) => this.keepsOurs(name),
      dropped: (name) => (this.forget(name), this.open(this.queue.byName.get(name))),
    });
  }

  // A verb that was added stays for as long as a photo uses it, so a mended typo goes.
  get verbs() {
    return [...new Set([...this.knownVerbs, ...[...this.addedVerbs.values()].flat()])].sort();
  }

  // What Enter adds to the checked verbs: none that the model knows and has not suggested here.
  get vouched() {
    const { status, covered } = this.sheet;
    return status === "done" ? [] : this.verbs.filter((verb) => covered.includes(verb) || !this.suggestible.has(verb));
  }

  get awaitsEnter() {
    return this.sheet.status !== "done" || this.sheet.boxes.some((box) => box.pending);
  }

  get unchecked() {
    return this.verbs.filter((verb) => !this.sheet.verbs.includes(verb));
  }

  // No key can act on a photo until the next one is in sight.
  clear(why) {
    Object.assign(this, { sheet: null, chosen: {} });
    showState(byId("sheet-state"), why);
    this.draw(true);
    return this.nextPhoto();
  }

  async open(photo) {
    Object.assign(this.queue, { current: photo, awaited: false });
    sessionStorage.reviewing = photo.name;
    const signal = this.clear("Looking at the photo…");
    try {
      const [sheet, image] = await Promise.all([this.store.read(photo.name, signal), this.imageOf(photo)]);
      signal.throwIfAborted();
      Object.assign(this, { sheet, image });
      photo.status = sheet.status;
      showState(byId("sheet-state"));
    } catch (error) {
      if (signal.aborted) return;
      this.images.delete(photo);
      this.picture.show(null, null);
      const remedy = error.status === OTHER_REVIEW ? "" : " Press → to pass over it.";
      showState(byId("sheet-state"), error.message + remedy, () => this.open(photo));
    }
    this.draw(true);
    this.warmUp();
  }

  imageOf(photo) {
    const image = this.images.get(photo) ?? picture("review/picture", { ...this.query, photo: photo.name });
    this.images.delete(photo);
    this.images.set(photo, image);
    if (this.images.size > AHEAD + 3) this.images.delete(this.images.keys().next().value);
    return image;
  }

  // Has the server look at the next photos while this one is judged.
  async warmUp() {
    if (this.warming) return;
    this.warming = true;
    for (let photo; (photo = this.queue.upcoming(AHEAD).find((one) => !one.warm)); photo.warm = true) {
      await Promise.all([this.store.fetch(photo.name), this.imageOf(photo)]).catch(() => this.images.delete(photo));
    }
    this.warming = false;
  }

  step(by) {
    const photo = this.queue.neighbour(by);
    if (photo) this.open(photo);
  }

  advance() {
    const [photo] = this.queue.upcoming(1);
    if (photo) this.open(photo);
  }

  choose(chosen) {
    this.chosen = chosen;
    this.draw();
  }

  preview(chosen) {
    this.picture.show(this.image, this.sheet, chosen);
  }

  // Edits of one `series`, such as the nudges of a box, are undone together.
  edit(after, chosen = this.chosen, series = null) {
    const [photo, last] = [this.queue.current, this.past.at(-1)];
    if (series && last?.series === series && last.after === this.sheet) last.after = after;
    else this.past.push({ photo, before: this.sheet, after, series });
    if (this.past.length > UNDO_STEPS) this.past.shift();
    this.future = [];
    this.put(photo, after, chosen);
  }

  undo() {
    this.travel(this.past, this.future, "before");
  }

  redo() {
    this.travel(this.future, this.past, "after");
  }

  travel(from, to, side) {
    const step = from.pop();
    if (!step) return;
    to.push(step);
    this.put(step.photo, step[side], {});
  }

  put(photo, sheet, chosen) {
    photo.status = sheet.status;
    const used = sheet.interactions.map((link) => link.verb);
    this.addedVerbs.set(
      photo,
      used.filter((verb) => this.invented.has(verb)),
    );
    this.store.write(photo.name, sheet);
    if (photo !== this.queue.current || !this.sheet) return this.open(photo);
    Object.assign(this, { sheet, chosen });
    this.draw();
  }

  // Undoing must not reach back over what someone else has done.
  forget(name) {
    for (const side of ["past", "future"]) this[side] = this[side].filter((step) => step.photo.name !== name);
  }

  async keepsOurs(name) {
    // A question that is open belongs to a sheet that may be about to go.
    byId("picker").dispatchEvent(new Event("cancel"));
    const why = element(
      "p",
      {},
      `${name} was edited in another tab or program after you opened it here. Your edit is not saved yet.`,
    );
    const choice = await decide("A photo was changed elsewhere", why, [
      "Replace theirs with mine",
      "Load their version",
    ]);
    return choice < 0 ? this.keepsOurs(name) : choice === 0;
  }

  async refresh() {
    const before = this.store.acknowledged;
    const overview = await call("review", this.query).catch((error) => {
      if (error.status === OTHER_REVIEW && !this.store.problem) complain(error.message);
    });
    if (!overview || before !== this.store.acknowledged) return;
    this.queue.refresh(overview, (name) => this.store.unsaved.has(name));
  }

  discard(name) {
    const photo = this.queue.byName.get(name);
    this.store.discard(name);
    this.forget(name);
    this.addedVerbs.delete(photo);
    if (photo === this.queue.current) this.open(photo);
    this.refresh();
  }

  showSaving() {
    const { waiting, refused, problem } = this.store;
    const rest = refused.size ? `${counted(refused.size, "photo")} not saved` : "Saved";
    byId("saved").textContent = problem ? "Not saved" : waiting ? "Saving…" : rest;
    const row = ([name, why]) =>
      element(
        "div",
        { className: "trouble", role: "alert" },
        span("", `Your edit of ${name} cannot be saved. ${sentence(why)}`),
        button("button push", () => this.store.retry(), "Try again"),
        button("button", () => this.discard(name), "Discard the edit"),
      );
    refill(byId("refused"), (box) => box.append(...[...refused].slice(0, REFUSALS_SHOWN).map(row)));
    byId("saved").title = this.labelsFile;
    if (problem !== (this.problem ?? null))
      complain(problem && `Your edits are not saved yet. This tab keeps trying while it is open. ${sentence(problem)}`);
    this.problem = problem;
  }

  draw(reveal = false) {
    const { sheet, queue } = this;
    byId("photo-name").textContent = byId("photo-name").title = queue.current.name;
    Object.assign(byId("status"), {
      hidden: !sheet,
      textContent: STATUSES[sheet?.status],
      className: `tag ${sheet?.status}`,
    });
    byId("previous").disabled = !queue.neighbour(-1);
    byId("next").disabled = !queue.neighbour(1);
    if (sheet) this.preview(this.chosen);
    queue.draw(reveal);
    drawPanel(this);
  }
}
