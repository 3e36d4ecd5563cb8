// Dragging on the photo: drawing, moving and resizing boxes, and pulling a link from a person.
import { centreOf, cornersOf, stroke } from "../../report/canvas.js";
import { boxBetween } from "../picture.js";

// On the screen: how near a handle must be, and how far a press must travel to be a drag.
const GRIP = 9;
const TRAVEL = 4;

// A box moved as a whole, which stops at the picture's edges.
export function shifted(box, by, { width, height }) {
  const room = (at, side) => Math.max(Math.min(0, -box[at]), Math.min(Math.max(0, side - box[at + 2]), by[at]));
  return box.map((corner, at) => corner + [room(0, width), room(1, height)][at % 2]);
}

export class Pointer {
  // `on` has `choose(box)`, `draw(corners)`, `move(box, corners)` and `link(person, object)`.
  constructor(picture, on) {
    Object.assign(this, { picture, on, drag: null });
    const { canvas } = picture;
    picture.decorate = (pen, onScreen) => this.decorate(pen, onScreen);
    canvas.onpointerdown = (event) => {
      if (event.button || !picture.scene) return;
      canvas.setPointerCapture(event.pointerId);
      const from = picture.view.pointed(event);
      this.drag = { ...this.gripAt(from), from, to: from, scene: picture.scene, moved: false };
    };
    canvas.onpointermove = (event) => picture.scene && this.moveTo(picture.view.pointed(event));
    canvas.onpointerup = () => this.release();
    canvas.onpointercancel = () => ((this.drag = null), picture.draw());
  }

  // The chosen box's corners resize it, its inside moves it, and a person's knob links.
  gripAt(point) {
    const { chosen, scene, view } = this.picture;
    const found = scene.boxes[chosen.box];
    if (!found) return { does: "draw", cursor: "crosshair" };
    const near = ([x, y]) => Math.hypot(x - point[0], y - point[1]) * view.scale <= GRIP;
    const corners = cornersOf(found.box);
    const corner = corners.findIndex(near);
    if (corner >= 0)
      return { does: "resize", anchor: corners[(corner + 2) % 4], cursor: corner % 2 ? "nesw-resize" : "nwse-resize" };
    if (found.person && near(centreOf(found.box))) return { does: "link", cursor: "grab" };
    const inside = this.picture.boxAt(point, (at) => at === chosen.box) !== undefined;
    return inside ? { does: "move", cursor: "move" } : { does: "draw", cursor: "crosshair" };
  }

  moveTo(point) {
    const { drag, picture } = this;
    picture.canvas.style.cursor = (drag ?? this.gripAt(point)).cursor;
    if (!drag) return;
    drag.to = point;
    drag.moved ||= Math.hypot(point[0] - drag.from[0], point[1] - drag.from[1]) * picture.view.scale > TRAVEL;
    picture.draw();
  }

  get outline() {
    const { does, from, to, anchor, scene } = this.drag;
    if (does !== "move") return boxBetween(anchor ?? from, to);
    return shifted(scene.boxes[this.picture.chosen.box].box, [to[0] - from[0], to[1] - from[1]], scene);
  }

  release() {
    const { drag, picture, on } = this;
    const outline = drag?.scene === picture.scene && this.outline;
    this.drag = null;
    picture.draw();
    if (!outline) return;
    const { box } = picture.chosen;
    if (!drag.moved) return on.choose(picture.boxAt(drag.to, (at) => at !== box));
    if (drag.does === "link") return on.link(box, picture.boxAt(drag.to, (at) => at !== box) ?? null);
    if (Math.min(outline[2] - outline[0], outline[3] - outline[1]) < 1) return;
    if (drag.does === "draw") on.draw(outline);
    else on.move(box, outline);
  }

  decorate(pen, onScreen) {
    const { drag, picture } = this;
    const found = picture.scene.boxes[picture.chosen.box];
    if (drag?.moved && drag.scene === picture.scene) {
      stroke(pen, "#fff", 2, (drag.does === "link" ? [drag.from, drag.to] : cornersOf(this.outline)).map(onScreen));
    }
    if (picture.chosen.outline) stroke(pen, "#fff", 2, cornersOf(onScreen(picture.chosen.outline)));
    if (!found) return;
    const own = onScreen(found.box);
    pen.fillStyle = "#fff";
    for (const [x, y] of cornersOf(own)) pen.fillRect(x - 4, y - 4, 8, 8);
    if (!found.person) return;
    const [x, y] = centreOf(own);
    pen.beginPath();
    pen.arc(x, y, GRIP, 0, 2 * Math.PI);
    pen.fill();
    Object.assign(pen, { fillStyle: "#111", textAlign: "center" }).fillText("→", x, y);
  }
}
