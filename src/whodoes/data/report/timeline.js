import { colourOf, deed, dot, element, grouped, paged, timecode } from "./format.js";

// A row for each person of one video, with a bar for each event.
export class Timeline {
  static LANE = 23;
  static TICKS = [0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600];

  constructor(box, onSeek, onChoose) {
    Object.assign(this, { box, onSeek, onChoose, zoom: 1, time: 0, subject: "Person" });
  }

  show(source, events) {
    if (source !== this.source) this.zoom = 1;
    Object.assign(this, { source, events, seconds: Math.max(source.end - source.start, 0.001) });
    this.playhead = element("div", { className: "playhead" });
    const sheet = element("div", { className: "sheet", style: { width: `${100 * this.zoom}%` } });
    sheet.append(this.playhead, this.ruler());
    paged(sheet, [...grouped(events, (one) => one.person)], 40, ([person, own]) => this.row(person, own));
    this.box.replaceChildren(events.length ? sheet : element("p", { className: "empty" }, "No events to show in this video."));
    this.move(this.time);
  }

  // Up to a second across the screen, or as wide as a browser will lay out.
  get closest() {
    return Math.min(this.seconds, 256);
  }

  magnify(factor) {
    this.zoom = Math.max(1, Math.min(this.zoom * factor, this.closest));
    this.show(this.source, this.events);
    this.box.scrollLeft = this.playhead.offsetLeft - this.box.clientWidth / 2;
  }

  move(time) {
    this.time = time;
    this.playhead?.style.setProperty("--at", this.share(time));
  }

  share(time) {
    return Math.min(1, Math.max(0, (time - this.source.start) / this.seconds));
  }

  lanes(children, height) {
    const lanes = element("div", { className: "lanes", style: { height: `${height}px` } });
    for (const child of children) lanes.append(child);
    lanes.onclick = ({ target, clientX }) => {
      const { left, width } = lanes.getBoundingClientRect();
      if (!target.matches(".span")) this.onSeek(this.source.start + ((clientX - left) / width) * this.seconds);
    };
    return lanes;
  }

  ruler() {
    const least = (this.seconds * 80) / (Math.max(this.box.clientWidth - 124, 160) * this.zoom);
    const step = Timeline.TICKS.find((one) => one >= least) ?? least;
    const ticks = [];
    for (let at = Math.ceil(this.source.start / step) * step; at < this.source.end - least / 2; at += step) {
      const style = { left: `${100 * this.share(at)}%` };
      ticks.push(element("span", { className: "tick", style }, timecode(at, step < 1 ? 1 : 0)));
    }
    return element("div", { className: "row ruler" }, element("div", { className: "who" }), this.lanes(ticks, 24));
  }

  row(person, events) {
    const ends = [];
    const spans = events.map((event) => {
      const free = ends.findIndex((end) => end <= event.start);
      const lane = free < 0 ? ends.length : free;
      ends[lane] = event.end;
      const style = {
        left: `${100 * this.share(event.start)}%`,
        width: `${100 * (this.share(event.end) - this.share(event.start))}%`,
        top: `${4 + lane * Timeline.LANE}px`,
        background: colourOf(person),
      };
      const title = `${deed(event)}, ${timecode(event.start)} to ${timecode(event.end)}`;
      const className = event.label ? "span" : "span alone";
      return element("button", { className, style, title, tabIndex: -1, onclick: () => this.onChoose(event) }, deed(event));
    });
    const who = element("div", { className: "who" }, dot(person), `${this.subject} ${person}`);
    return element("div", { className: "row" }, who, this.lanes(spans, 5 + ends.length * Timeline.LANE));
  }
}
