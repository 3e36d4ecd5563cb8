// The video, with the boxes of its events drawn over it. Times are the source's.
class Player {
  constructor(video, canvas, notice) {
    Object.assign(this, { video, canvas, notice, source: null, events: [], boxes: true, time: 0 });
    this.onTime = () => {};
    video.onloadedmetadata = () => this.check();
    video.onerror = () =>
      this.refuse(`${this.source.name} cannot be played. It has moved or is gone since this report was made, or this browser lacks its format.`);
    video.onseeked = video.onloadeddata = () => this.show(video.currentTime);
    // The frame's own time keeps the boxes on the frame that is on screen.
    if (video.requestVideoFrameCallback) {
      const onFrame = (_, frame) => {
        if (!video.paused) this.show(frame.mediaTime);
        video.requestVideoFrameCallback(onFrame);
      };
      video.requestVideoFrameCallback(onFrame);
    } else video.ontimeupdate = video.onseeked;
    new ResizeObserver(() => this.draw()).observe(canvas);
  }

  open(source) {
    if (source === this.source) return;
    Object.assign(this, { source, ready: false, time: source.start });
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
    const [width, height] = [canvas.clientWidth, canvas.clientHeight];
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    if (!this.ready || !this.boxes) return;
    const pen = canvas.getContext("2d");
    const scale = Math.min(width / source.width, height / source.height);
    const origin = [(width - source.width * scale) / 2, (height - source.height * scale) / 2];
    const onScreen = (values) => values.map((value, at) => origin[at % 2] + value * scale);
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "600 12px system-ui, sans-serif";
    pen.textBaseline = "middle";
    const captions = new Captions(pen, width);
    for (const { name, corners } of data.zones) {
      pen.setLineDash([7, 5]);
      stroke(pen, "#fff", 1.5, [...corners, corners[0]].map(onScreen));
      pen.setLineDash([]);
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

const cornersOf = ([x1, y1, x2, y2]) => [[x1, y1], [x2, y1], [x2, y2], [x1, y2], [x1, y1]];
const centreOf = ([x1, y1, x2, y2]) => [(x1 + x2) / 2, (y1 + y2) / 2];

function stroke(pen, ink, width, points) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
  for (const [strokeStyle, lineWidth] of [["#0007", width + 2], [ink, width]]) {
    Object.assign(pen, { strokeStyle, lineWidth, lineJoin: "round" }).stroke();
  }
}

// Drawn last, each above its box, or lower where another is in the way.
class Captions {
  constructor(pen, width) {
    Object.assign(this, { pen, width, placed: [] });
  }

  add(lines, [x, y], ink) {
    const width = Math.max(...lines.map((line) => this.pen.measureText(line).width)) + 10;
    const height = 16 * lines.length + 4;
    const left = Math.max(0, Math.min(x - 1, this.width - width));
    let top = Math.max(0, y - height);
    for (const other of [...this.placed].sort((a, b) => a.top - b.top)) {
      const beside = left >= other.left + other.width || other.left >= left + width;
      if (!beside && top < other.top + other.height && other.top < top + height) top = other.top + other.height + 1;
    }
    this.placed.push({ lines, ink, left, top, width, height });
  }

  draw() {
    const { pen } = this;
    for (const { lines, ink, left, top, width, height } of this.placed) {
      pen.fillStyle = ink;
      pen.beginPath();
      pen.roundRect(left, top, width, height, 4);
      pen.fill();
      pen.fillStyle = "#111";
      lines.forEach((line, at) => pen.fillText(line, left + 5, top + 11 + 16 * at));
    }
  }
}
