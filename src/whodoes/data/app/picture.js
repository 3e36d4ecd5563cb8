// A photo with its boxes and interactions. `chosen` is { box } or { link }, by its place, or a
// link that is only `planned`.
import { Captions, centreOf, cleared, cornersOf, fitted, stroke } from "../report/canvas.js";
import { colourOf, grouped, spoken } from "../report/format.js";

const MAX_ZOOM = 16;
// With more people than this, only the chosen one's verbs are written out.
const CROWD = 4;

export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
export const isPerson = (box) => box.person ?? box.label === "person";
// Someone whose actions cannot be told shows no guesses about them.
export const isHidden = (scene, link) => link.suggested && scene.boxes[link.person].unlabelled;
export const nameOf = (scene, at) => `${scene.boxes[at].label === "person" ? "Person" : scene.boxes[at].label} ${at}`;
export const deedOf = (scene, link) =>
  spoken(link.verb) + (link.object === null ? "" : ` · ${nameOf(scene, link.object)}`);
export const boxBetween = ([x1, y1], [x2, y2]) => [
  Math.min(x1, x2),
  Math.min(y1, y2),
  Math.max(x1, x2),
  Math.max(y1, y2),
];

export class Picture {
  constructor(canvas) {
    Object.assign(this, { canvas, image: null, scene: null, chosen: {}, zoom: 1, decorate: () => {} });
    new ResizeObserver(() => this.draw()).observe(canvas);
    canvas.addEventListener("wheel", (event) => this.onWheel(event), { passive: false });
  }

  show(image, scene, chosen = {}) {
    if (image !== this.image) Object.assign(this, { zoom: 1, centre: undefined });
    Object.assign(this, { image, scene, chosen });
    this.draw();
  }

  get view() {
    return fitted(this.canvas, this.scene ?? this.image, this.zoom, this.centre);
  }

  magnify(factor, centre = this.centre) {
    Object.assign(this, { zoom: Math.max(1, Math.min(MAX_ZOOM, this.zoom * factor)), centre });
    this.draw();
  }

  // The point under the pointer stays there.
  onWheel(event) {
    if (!this.scene) return;
    event.preventDefault();
    const point = this.view.pointed(event);
    this.zoom = Math.max(1, Math.min(MAX_ZOOM, this.zoom * Math.exp(-event.deltaY / 400)));
    const offset = [event.offsetX - this.canvas.clientWidth / 2, event.offsetY - this.canvas.clientHeight / 2];
    this.magnify(
      1,
      point.map((value, at) => value - offset[at] / this.view.scale),
    );
  }

  // The smallest box at a point, since a large one can be reached elsewhere.
  boxAt([x, y], allowed = () => true) {
    const area = ([, { box }]) => (box[2] - box[0]) * (box[3] - box[1]);
    const under = [...this.scene.boxes.entries()].filter(
      ([at, { box }]) => allowed(at) && box[0] <= x && x <= box[2] && box[1] <= y && y <= box[3],
    );
    return under.sort((a, b) => area(a) - area(b))[0]?.[0];
  }

  draw() {
    const pen = cleared(this.canvas);
    if (!this.image) return;
    const { onScreen } = this.view;
    const { width, height } = this.scene ?? this.image;
    const [left, top, right, bottom] = onScreen([0, 0, width, height]);
    pen.imageSmoothingQuality = "high";
    pen.drawImage(this.image, left, top, right - left, bottom - top);
    if (!this.scene) return;
    this.drawScene(pen, onScreen);
    this.decorate(pen, onScreen);
  }

  drawScene(pen, onScreen) {
    const { boxes, interactions } = this.scene;
    const { box, link, planned } = this.chosen;
    const everything = box === undefined && link === undefined && !planned;
    const links = planned
      ? [planned]
      : interactions
          .filter((one, at) => everything || at === link || one.person === box || one.object === box)
          .filter((one) => !isHidden(this.scene, one));
    const inks = new Map(links.map((one) => [one.object, colourOf(one.person)]));
    const doing = grouped(links, (one) => one.person);
    const captions = new Captions(pen, this.canvas.clientWidth);
    for (const [at, one] of boxes.entries()) {
      const [own, involved] = [onScreen(one.box), at === box || inks.has(at) || doing.has(at)];
      const ink = isPerson(one) ? colourOf(at) : (inks.get(at) ?? "#ffffff");
      pen.globalAlpha = involved || everything ? 1 : 0.45;
      stroke(pen, ink, involved ? 2.5 : 1.25, cornersOf(own), one.suggested);
      pen.globalAlpha = 1;
      const verbs =
        doing.size > CROWD ? [] : [...new Set((doing.get(at) ?? []).map((deed) => spoken(deed.verb)))].filter(Boolean);
      const lines = [nameOf(this.scene, at), ...(verbs.length ? [verbs.join(", ")] : [])];
      // An object is often on its person, whom a name above it would cover.
      const under = [own[0], Math.min(own[3] + 22, this.canvas.clientHeight)];
      const inSight = own[2] > 0 && own[3] > 0 && own[0] < this.canvas.clientWidth;
      if (inSight && (involved || (everything && boxes.length <= 3 * CROWD)))
        captions.add(lines, isPerson(one) ? own : under, ink);
    }
    for (const { person, object, suggested } of links.filter((one) => one.object !== null)) {
      stroke(
        pen,
        colourOf(person),
        2,
        [person, object].map((at) => centreOf(onScreen(boxes[at].box))),
        suggested,
      );
    }
    captions.draw();
  }
}
