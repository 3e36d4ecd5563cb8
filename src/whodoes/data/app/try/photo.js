// A dropped photo: its upload, and its record for the current question.
import { counted, element } from "../../report/format.js";
import { address, call, discard, upload } from "../api.js";
import { question } from "./question.js";

// A browser opens only six connections, and the photo on show must not wait for one.
const AT_ONCE = 2;
const waiting = new Set();
let running = 0;
// Photos go up one after another, ahead of their turn, since only an upload outlasts a reload.
let uploads = Promise.resolve();

async function work() {
  for (running++; waiting.size;) {
    const [photo] = waiting;
    await photo.load();
  }
  running--;
}

export class Photo {
  kind = "photo";

  constructor({ id, name }, changed, file) {
    Object.assign(this, {
      id,
      name,
      changed,
      file,
      record: null,
      error: null,
      answered: null,
      removal: new AbortController(),
    });
    // A failure shows at its turn, when it is sent again.
    if (file) uploads = uploads.then(() => this.send()).catch(() => {});
  }

  get memory() {
    return { kind: this.kind, id: this.id, name: this.name };
  }

  get current() {
    return this.answered === JSON.stringify(question);
  }

  get summary() {
    if (!this.current) return "Waiting…";
    return this.error ? "Failed" : counted(this.record.interactions.length, "interaction");
  }

  update(urgent = false) {
    if (urgent) return this.load();
    waiting.add(this);
    if (running < AT_ONCE) work();
  }

  retry() {
    this.answered = null;
    this.changed();
    this.load();
  }

  async send() {
    if (this.id) return;
    this.sending ??= upload("photos", this.file, this.removal.signal).finally(() => (this.sending = null));
    this.id = (await this.sending).id;
    this.changed();
  }

  async load() {
    waiting.delete(this);
    const { signal } = this.removal;
    if (this.loading) return;
    for (this.loading = true; !this.current && !signal.aborted; this.changed()) {
      const asked = structuredClone(question);
      try {
        await this.send();
        Object.assign(this, { record: await call(`photos/${this.id}`, asked, { signal }), error: null });
        this.thumbnail ??= element("img", {
          className: "thumbnail",
          alt: "",
          loading: "lazy",
          src: address(`photos/${this.id}/picture`, { small: true }),
        });
      } catch (error) {
        // An upload that has expired is sent again, if the page still has the file.
        if (error.status === 404 && this.file && this.id) {
          this.id = this.thumbnail = undefined;
          continue;
        }
        Object.assign(this, { record: null, error: error.message });
      }
      this.answered = JSON.stringify(asked);
    }
    this.loading = false;
  }

  get addresses() {
    return this.record ? [`photos/${this.id}`] : [];
  }

  remove() {
    waiting.delete(this);
    this.removal.abort();
    if (this.id) discard(`photos/${this.id}`);
  }
}
