// The photo on show: its interactions, and where the model looked for the chosen one.
import { byId, counted, dot, element } from "../../report/format.js";
import { latest, picture, request } from "../api.js";
import { Picture, deedOf, nameOf } from "../picture.js";
import { entry, sentence, showState, span } from "../ui.js";
import { question } from "./question.js";
import { showDownloads, showResults, stemOf } from "./results.js";

export class PhotoView {
  constructor(changed) {
    Object.assign(this, { changed, picture: new Picture(byId("photo")), nextImage: latest(), nextMaps: latest() });
    byId("why-close").onclick = () => this.choose(undefined);
  }

  hide() {
    byId("photo-view").hidden = true;
    this.drawn = null;
  }

  show(photo, files) {
    byId("photo-view").hidden = false;
    if (photo.id !== this.id) this.loadImage(photo.id);
    if (photo !== this.photo || photo.record !== this.record) this.choose(undefined);
    Object.assign(this, { photo, record: photo.record });
    const ids = files.filter((one) => one.kind === "photo" && one.id).map((one) => one.id);
    // Other photos' progress must not disturb the list under the pointer.
    const facts = [photo, photo.record, photo.current, this.image, this.link, ids.length];
    if (facts.every((fact, at) => this.drawn && fact === this.drawn[at])) return;
    this.drawn = facts;
    this.picture.show(this.image, photo.record, { link: this.link });
    const waiting = question.ask.length ? "Looking for what you asked…" : "Looking at the photo…";
    if (photo.current && photo.error) showState(byId("photo-state"), photo.error, () => photo.retry());
    else showState(byId("photo-state"), !photo.current && waiting);
    this.showList(photo.record);
    const all = {
      title: counted(ids.length, "photo"),
      stem: "results",
      path: "photos/results",
      query: { ...question, photo: ids },
    };
    const drawing = {
      title: "Drawing",
      stem: `${stemOf(photo.name)}-drawn`,
      path: `photos/${photo.id}/drawing`,
      query: question,
      formats: ["jpg"],
    };
    showDownloads(photo.current && photo.record ? [all, drawing] : []);
  }

  showList(record) {
    if (!record) return showResults("Interactions");
    const links = [...record.interactions.entries()].sort(([, a], [, b]) => a.person - b.person);
    const row = ([at, link]) => {
      const choose = () => this.choose(at === this.link ? undefined : at);
      const words = span("words", deedOf(record, link), element("small", {}, nameOf(record, link.person)));
      return entry(
        { current: at === this.link, title: deedOf(record, link), choose },
        dot(link.person),
        words,
        span("muted", link.score.toFixed(2)),
      );
    };
    const people = record.boxes.some((one) => one.label === "person");
    const whyNone = people
      ? "Nothing reaches the minimum score. Lower it to see less certain guesses."
      : "Nobody was found in this photo.";
    showResults(counted(links.length, "interaction"), links, row, whyNone);
    if (links.length && !question.ask.length) byId("count").append(span("muted small", " · choose one to see why"));
  }

  async loadImage(id) {
    const signal = this.nextImage();
    Object.assign(this, { id, image: null });
    // The photo's record says why, if it cannot be read.
    const image = id && (await picture(`photos/${id}/picture`, {}, { signal }).catch(() => null));
    if (!signal.aborted) this.image = image;
    this.changed();
  }

  async choose(link) {
    const [signal, maps] = [this.nextMaps(), byId("why-maps")];
    this.link = link;
    this.changed();
    byId("why").hidden = link === undefined || question.ask.length > 0 || !this.photo.current;
    if (byId("why").hidden) return;
    byId("why-title").textContent =
      `Where the model looked for “${deedOf(this.record, this.record.interactions[link])}”`;
    maps.replaceChildren(span("muted", "Working it out…"));
    try {
      const answer = await request(`photos/${this.id}/explanation`, { ...question, interaction: link }, { signal });
      const src = URL.createObjectURL(await answer.blob());
      const alt = "The pair's attention map, and the verb's activation map. Bright parts count most.";
      maps.replaceChildren(element("img", { src, alt, title: alt, onload: () => URL.revokeObjectURL(src) }));
    } catch (error) {
      if (!signal.aborted) maps.replaceChildren(span("muted", sentence(error.message)));
    }
  }
}
