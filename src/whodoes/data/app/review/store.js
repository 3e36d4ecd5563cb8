// Sheets on their way from and to the server. An edit is kept until the server has it on disk.
import { call, pause } from "../api.js";

const RETRY_SECONDS = 2;
const CONFLICT = 409;
// Sending the same again does not help with these.
const REFUSALS = [404, 413, 422];

export class Store {
  // `on` hears of a `change`, of a sheet `replaced` elsewhere, of a `conflict`, where it says
  // whether ours stands, and of an edit `dropped` after one.
  constructor(query, on) {
    Object.assign(this, {
      query,
      on,
      versions: new Map(),
      unsaved: new Map(),
      // Why, for each of the unsaved that is held back.
      refused: new Map(),
      acknowledged: 0,
      sending: false,
      problem: null,
    });
    addEventListener("beforeunload", (event) => this.unsaved.size && event.preventDefault());
  }

  // The next edit to send, as [name, sheet].
  get waiting() {
    return [...this.unsaved].find(([name]) => !this.refused.has(name));
  }

  fetch(name, options) {
    return call("review/sheet", { ...this.query, photo: name }, options);
  }

  async read(name, signal) {
    while (!this.unsaved.has(name)) {
      const before = this.acknowledged;
      const { version, sheet } = await this.fetch(name, { signal });
      signal.throwIfAborted();
      // The answer may be older than an edit that was saved meanwhile.
      if (before !== this.acknowledged || this.unsaved.has(name)) continue;
      if (version !== this.versions.get(name)) this.on.replaced(name);
      this.versions.set(name, version);
      return sheet;
    }
    return this.unsaved.get(name);
  }

  write(name, sheet) {
    this.unsaved.set(name, sheet);
    this.refused.delete(name);
    this.flush();
  }

  retry() {
    this.refused.clear();
    this.flush();
  }

  discard(name) {
    this.unsaved.delete(name);
    this.refused.delete(name);
    this.on.change();
  }

  async flush() {
    this.on.change();
    if (this.sending) return;
    for (this.sending = true; this.waiting; this.on.change()) {
      const [name, sheet] = this.waiting;
      this.problem = await this.send(name, sheet).then(
        () => null,
        (error) => this.setAside(name, sheet, error),
      );
      if (this.problem) {
        this.on.change();
        await pause(RETRY_SECONDS);
      }
    }
    this.sending = false;
  }

  // Gives the problem, if it is one that may pass.
  setAside(name, sheet, { status, message }) {
    // To the back, so that one photo that cannot be saved holds up no other.
    const latest = this.unsaved.get(name);
    this.unsaved.delete(name);
    this.unsaved.set(name, latest);
    if (!REFUSALS.includes(status)) return message;
    if (latest === sheet) this.refused.set(name, message);
    return null;
  }

  async send(name, sheet) {
    const body = JSON.stringify({ version: this.versions.get(name), sheet });
    const headers = { "Content-Type": "application/json" };
    try {
      const { version } = await this.fetch(name, { method: "PUT", body, headers });
      this.versions.set(name, version);
      this.acknowledged++;
      if (this.unsaved.get(name) === sheet) this.unsaved.delete(name);
    } catch (error) {
      if (error.status === CONFLICT) return this.settle(name);
      throw error;
    }
  }

  async settle(name) {
    const { version } = await this.fetch(name);
    if (await this.on.conflict(name)) return this.versions.set(name, version);
    this.discard(name);
    this.on.dropped(name);
  }
}
