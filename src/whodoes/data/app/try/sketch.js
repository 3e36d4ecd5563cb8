// Drawing a zone or a box over the video, with a pointer or with the keys.
import { cleared, cornersOf, fitted, stroke } from "../../report/canvas.js";
import { byId } from "../../report/format.js";
import { ARROWS, boxBetween } from "../picture.js";

const HINTS = {
  zone: "Click each corner, then Finish. Keys: arrows move, Space marks, Enter finishes.",
  box: "Drag a box around the target. Keys: arrows move, Space marks two corners.",
};
// On the screen: a point this near another is the same one.
const NEAR = 8;
const INK = "#ffd23f";

export class Sketch {
  constructor(canvas) {
    this.canvas = canvas;
    const pointed = (event) => (this.cursor = this.view.pointed(event));
    canvas.onpointerdown = (event) => (canvas.setPointerCapture(event.pointerId), this.mark(pointed(event)));
    canvas.onpointermove = (event) => (pointed(event), this.draw());
    canvas.onpointerup = (event) => this.shape === "box" && this.mark(pointed(event));
    canvas.ondblclick = byId("sketch-done").onclick = () => this.finish();
    canvas.onkeydown = (event) => this.onKey(event);
    byId("sketch-cancel").onclick = () => this.end(null);
    new ResizeObserver(() => this.draw()).observe(canvas);
  }

  // Gives a zone's corners or a box, in the video's pixels, or null if it is called off.
  ask(shape, source) {
    Object.assign(this, { shape, source, points: [], cursor: [source.width / 2, source.height / 2] });
    byId("sketch-hint").textContent = HINTS[shape];
    byId("sketch-done").hidden = shape === "box";
    this.reveal(true);
    this.canvas.focus();
    this.draw();
    return new Promise((resolve) => (this.resolve = resolve));
  }

  get view() {
    return fitted(this.canvas, this.source);
  }

  reveal(shown) {
    this.canvas.hidden = byId("sketch-tools").hidden = !shown;
    byId("video-tools").hidden = shown;
    byId("video").controls = !shown;
  }

  end(result) {
    if (!this.shape) return;
    this.shape = null;
    this.reveal(false);
    this.resolve(result);
  }

  finish() {
    if (this.points.length >= 3) this.end(this.points);
  }

  mark(exact) {
    const [point, { points }, { scale }] = [exact.map(Math.round), this, this.view];
    const near = (other) => other && Math.hypot(point[0] - other[0], point[1] - other[1]) * scale < NEAR;
    if (near(points[0]) || near(points.at(-1))) return near(points[0]) && this.finish();
    if (this.shape === "zone" || !points.length) points.push(point);
    else if (point[0] !== points[0][0] && point[1] !== points[0][1]) this.end(boxBetween(points[0], point));
    this.draw();
  }

  onKey(event) {
    const size = [this.source.width, this.source.height];
    const step = Math.max(...size) / (event.shiftKey ? 320 : 40);
    const move = (way) =>
      (this.cursor = this.cursor.map((value, at) => Math.max(0, Math.min(size[at], value + way[at] * step))));
    const acts = {
      " ": () => this.mark(this.cursor),
      Enter: () => this.finish(),
      Escape: () => this.end(null),
      Backspace: () => this.points.pop(),
    };
    const act = ARROWS[event.key] ? () => move(ARROWS[event.key]) : acts[event.key];
    if (!act) return;
    event.preventDefault();
    act();
    this.draw();
  }

  draw() {
    if (!this.shape) return;
    const [pen, { onScreen }, { points, cursor }] = [cleared(this.canvas), this.view, this];
    const [x, y] = onScreen(cursor);
    byId("sketch-done").disabled = points.length < 3;
    stroke(pen, "#fff", 1, [
      [x - 10, y],
      [x + 10, y],
    ]);
    stroke(pen, "#fff", 1, [
      [x, y - 10],
      [x, y + 10],
    ]);
    if (!points.length) return;
    const outline = this.shape === "box" ? cornersOf(boxBetween(points[0], cursor)) : [...points, cursor, points[0]];
    stroke(pen, INK, 2, outline.map(onScreen));
    Object.assign(pen, { fillStyle: `${INK}30` }).fill();
  }
}
