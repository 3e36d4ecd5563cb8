import { Captions, centreOf, cleared, cornersOf, fitted, stroke } from "./canvas.js";
import { colourOf, element, grouped, spoken } from "./format.js";

// The video, with the boxes of its events drawn over it. Times are the source's.
export class Player {
  constructor(video, canvas, notice) {
    Object.assign(this, { video, canvas, notice, source: null, events: [], zones: [], boxes: true, time: 0 });
    this.onTime = () => {};
    video.onloadedmetadata = () => this.check();
    this.whyUnplayable = "It has moved or is gone since this report was made, or this browser lacks its format.";
    video.onerror = () => this.refuse(`${this.source.name} cannot be played. ${this.whyUnplayable}`);
    video.onseeked = video.onloadeddata = () => this.show(video.currentTime);
    // The frame's own time keeps the boxes on the frame that is on screen.
    if (video.requestVideoFrameCallback) {
      const onFrame = (_, frame) => {
        this.frameTime = frame.mediaTime + this.source.offset;
        if (!video.paused) this.show(frame.mediaTime);
        video.requestVideoFrameCallback(onFrame);
      };
      video.requestVideoFrameCallback(onFrame);
    } else video.ontimeupdate = video.onseeked;
    new ResizeObserver(() => this.draw()).observe(canvas);
  }

  open(source) {
    if (source === this.source) return;
    Object.assign(this, { source, ready: false, time: source.start, frameTime: null });
    this.notice.hidden = true;
    if (!source.src) return this.refuse(`${source.name}: ${source.note}`);
    if (source.src.startsWith("data:")) {
      // A browser seeks in a blob much better than in an address of many megabytes.
      const bytes = atob(source.src.slice(source.src.indexOf(",") + 1));
      const array = new Uint8Array(bytes.length).map((_, at) => bytes.charCodeAt(at));
      source.src = URL.createObjectURL(new Blob([array], { type: "video/webm" }));
    }
    this.video.src = source.src;
    if (source.script) document.head.append(element("script", { src: source.script }));
    source.script = null;
    this.draw();
  }

  check() {
    const { video, source } = this;
    const otherShape = Math.abs(video.videoWidth - source.width) + Math.abs(video.videoHeight - source.height) > 4;
    if (source.lasts && (Math.abs(video.duration - source.lasts) > 0.3 || otherShape)) {
      return this.refuse(`${source.name} has changed since this report was made, so it is not shown.`);
    }
    this.ready = true;
    this.seek(this.time);
  }

  refuse(why) {
    this.ready = false;
    this.video.removeAttribute("src");
    this.video.load();
    Object.assign(this.notice, { textContent: why, hidden: false });
    this.draw();
  }

  seek(time) {
    this.time = time;
    // A little into the frame, because containers round their times.
    if (this.ready) this.video.currentTime = Math.max(0, time - this.source.offset) + 0.002;
    this.onTime(time);
  }

  show(mediaTime) {
    if (!this.ready) return;
    this.time = mediaTime + this.source.offset;
    this.draw();
    this.onTime(this.time);
  }

  // For each target in sight: whether it is a person, and its box.
  positions() {
    const found = new Map();
    for (const { target, person, points } of this.source.paths ?? []) {
      if (this.time < points[0][0] - 0.002 || this.time > points.at(-1)[0] + 0.02) continue;
      let [low, high] = [0, points.length - 1];
      while (high - low > 1) {
        const middle = (low + high) >> 1;
        if (points[middle][0] <= this.time) low = middle;
        else high = middle;
      }
      const [before, after] = [points[low], points[high]];
      const share = Math.min(1, Math.max(0, (this.time - before[0]) / (after[0] - before[0] || 1)));
      found.set(target, { person, box: before.slice(1).map((at, k) => at + share * (after[k + 1] - at)) });
    }
    return found;
  }

  draw() {
    const { canvas, source } = this;
    const pen = cleared(canvas);
    if (!this.ready || !this.boxes) return;
    const { onScreen } = fitted(canvas, source);
    const captions = new Captions(pen, canvas.clientWidth);
    for (const { name, corners } of this.zones) {
      stroke(pen, "#fff", 1.5, [...corners, corners[0]].map(onScreen), true);
      captions.add([name], onScreen(corners[0]), "#fff");
    }
    const now = this.time + 0.002;
    const doing = grouped(this.events.filter((one) => one.start <= now && now < one.end), (one) => one.person);
    const positions = this.positions();
    for (const [target, { person, box }] of positions) {
      if (!person) continue;
      const [own, ink] = [onScreen(box), colourOf(target)];
      stroke(pen, doing.has(target) ? ink : "#ffffff70", doing.has(target) ? 2.5 : 1, cornersOf(own));
      const lines = [];
      for (const [object, events] of grouped(doing.get(target) ?? [], (one) => one.object)) {
        if (positions.has(object)) {
          const thing = onScreen(positions.get(object).box);
          stroke(pen, ink, 1.5, cornersOf(thing));
          stroke(pen, ink, 1.5, [centreOf(own), centreOf(thing)]);
        }
        const verbs = [...new Set(events.map((one) => spoken(one.verb)))].join(", ");
        if (object !== null) lines.unshift(`${verbs} · ${events[0].label}`);
        else if (doing.size <= 6) lines.push(verbs);
      }
      if (doing.has(target)) captions.add([`#${target} ${lines[0] ?? ""}`.trim(), ...lines.slice(1)], own, ink);
    }
    captions.draw();
  }
}
