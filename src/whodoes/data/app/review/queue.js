// The folder's photos in the order of the walk. Only the rows in sight exist.
import { byId, element } from "../../report/format.js";
import { call, pause } from "../api.js";
import { complain, entry, span } from "../ui.js";

const ROW = 32;
const POLL_SECONDS = 2;
// A walk by doubt starts once this many photos are ranked, and the rest join as they are.
const ENOUGH_RANKED = 20;
const MARKS = { new: "", started: "◐", done: "✓" };
export const STATUSES = { new: "Suggested", started: "Not finished", done: "Confirmed" };
const number = (count) => count.toLocaleString("en");

export class Queue {
  // `open` shows a photo, and `wait` says why none can be shown yet.
  constructor({ photos, statuses }, query, open, wait) {
    this.photos = photos.map((name, at) => ({ name, status: statuses[at], doubt: null }));
    Object.assign(this, {
      query,
      open,
      wait,
      order: [...this.photos],
      current: null,
      box: byId("queue"),
      polling: false,
      awaited: false,
    });
    this.byName = new Map(this.photos.map((photo) => [photo.name, photo]));
    this.box.onscroll = () => this.drawRows();
    new ResizeObserver(() => this.drawRows()).observe(this.box);
    byId("find").oninput = () => ((this.box.scrollTop = 0), this.draw());
    byId("find").onkeydown = ({ key, target }) => {
      if (key === "Enter" && this.listed.length) open(this.listed[0]);
      if (key === "Enter" || key === "Escape") target.blur();
    };
    byId("by-doubt").onchange = ({ target }) => this.rank(target.checked);
  }

  get ranked() {
    return byId("by-doubt").checked;
  }

  neighbour(step) {
    return this.order[this.order.indexOf(this.current) + step];
  }

  // The next photos that still need work, going round to the first.
  upcoming(count) {
    const at = this.order.indexOf(this.current);
    return [...this.order.slice(at + 1), ...this.order.slice(0, Math.max(at, 0))]
      .filter((one) => one.status !== "done")
      .slice(0, count);
  }

  // With `stay`, the walk goes on from the photo that is open.
  async rank(wanted, stay = false) {
    if (this.awaited) this.open(this.current);
    byId("by-doubt").checked = wanted;
    this.awaited = wanted && !stay;
    if (this.awaited) this.wait("Finding the least certain photos…");
    byId("ranking").hidden = !wanted;
    sessionStorage.ranked = wanted ? "yes" : "";
    this.order = wanted && stay ? [...new Set([this.current, ...this.photos])] : [...this.photos];
    this.draw(true);
    if (this.polling) return;
    for (this.polling = true; this.ranked; await pause(this.awaited ? 0.5 : POLL_SECONDS)) {
      const doubts = await call("review/doubts", this.query, { method: "POST" }).catch((error) => {
        // A server that does not answer may come back, so the walk goes on meanwhile.
        if (!error.status && !this.awaited) return;
        complain(error.message);
        this.rank(false);
      });
      if (doubts?.length === this.photos.length && this.ranked && !this.sort(doubts)) break;
    }
    this.polling = false;
  }

  // What has been walked keeps its place. Gives the number of photos that are not ranked yet.
  sort(doubts) {
    for (const [at, photo] of this.photos.entries()) photo.doubt = doubts[at];
    const open = this.photos.filter((one) => one.status !== "done");
    const left = open.filter((one) => one.doubt === null).length;
    byId("ranking").textContent = left
      ? `${number(open.length - left)} of ${number(open.length)} ranked so far`
      : "All ranked";
    if (left && open.length - left < (this.awaited ? ENOUGH_RANKED : 1)) return left;
    const walked = this.awaited ? [] : this.order.slice(0, this.order.indexOf(this.current) + 1);
    const worth = (one) => (one.status === "done" ? -3 : (one.doubt ?? -0.5));
    this.order = [...walked, ...this.order.slice(walked.length).sort((a, b) => worth(b) - worth(a))];
    if (this.awaited) this.open(this.order[0]);
    this.draw();
    return left;
  }

  // Takes in what other tabs have done.
  refresh({ photos, statuses }, isUnsaved) {
    for (const [at, name] of photos.entries())
      if (this.byName.has(name) && !isUnsaved(name)) this.byName.get(name).status = statuses[at];
    this.draw();
  }

  draw(reveal = false) {
    const done = this.photos.filter((one) => one.status === "done").length;
    const words = byId("find").value.trim().toLowerCase();
    byId("done-count").textContent = `${number(done)} of ${number(this.photos.length)} confirmed`;
    byId("done-progress").value = done / this.photos.length;
    this.listed = words ? this.order.filter((one) => one.name.toLowerCase().includes(words)) : this.order;
    this.drawRows();
    const [top, { scrollTop, clientHeight }] = [ROW * this.listed.indexOf(this.current), this.box];
    if (reveal && top >= 0 && (top < scrollTop || top + 2 * ROW > scrollTop + clientHeight))
      this.box.scrollTop = top - clientHeight / 3;
  }

  drawRows() {
    const { box, listed = [] } = this;
    const first = Math.floor(box.scrollTop / ROW);
    const rows = listed.slice(first, first + Math.ceil(box.clientHeight / ROW) + 1).map((photo, at) => {
      const options = {
        tag: "div",
        current: photo === this.current,
        title: `${photo.name}: ${STATUSES[photo.status]}`,
        choose: () => this.open(photo),
      };
      const row = entry(
        options,
        span(`mark ${photo.status}`, MARKS[photo.status]),
        span("words", photo.name.split("/").at(-1)),
      );
      row.style.top = `${(first + at) * ROW}px`;
      // The arrow keys and the search reach every photo, so Tab need not stop at each.
      row.firstChild.tabIndex = -1;
      return row;
    });
    const sheet = element("div", { style: { height: `${listed.length * ROW}px` } }, ...rows);
    box.replaceChildren(listed.length ? sheet : element("p", { className: "empty" }, "No photo has that name."));
  }
}
