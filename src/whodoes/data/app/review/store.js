// Sheets on their way from and to the server. An edit is kept until the server has it on disk.
import { call, pause } from "../api.js";

const RETRY_SECONDS = 2;
const CONFLICT = 409;

export class Store {
  // `on` hears of a `change`, of a sheet `replaced` elsewhere, of a `conflict`, where it says
  // whether ours stands, and of an edit `dropped` after one.
  constructor(on) {
    Object.assign(this, {
      on,
      versions: new Map(),
      unsaved: new Map(),
      acknowledged: 0,
      sending: false,
      problem: null,
    });
    addEventListener("beforeunload", (event) => this.unsaved.size && event.preventDefault());
  }

  async read(name, signal) {
    while (!this.unsaved.has(name)) {
      const before = this.acknowledged;
      const { version, sheet } = await call("review/sheet", { photo: name }, { signal });
      signal.throwIfAborted();
      // The answer may be older than an edit that was saved meanwhile.
      if (before !== this.acknowledged || this.unsaved.has(name)) continue;
      if (version !== this.versions.get(name)) this.on.replaced(name);
      this.versions.set(name, version);
      return sheet;
    }
    return this.unsaved.get(name);
  }

  async write(name, sheet) {
    this.unsaved.set(name, sheet);
    this.on.change();
    if (this.sending) return;
    for (this.sending = true; this.unsaved.size; this.on.change()) {
      this.problem = await this.send(...this.unsaved.entries().next().value).then(
        () => null,
        (error) => error.message,
      );
      if (this.problem) {
        this.on.change();
        await pause(RETRY_SECONDS);
      }
    }
    this.sending = false;
  }

  async send(name, sheet) {
    const body = JSON.stringify({ version: this.versions.get(name), sheet });
    try {
      const { version } = await call(
        "review/sheet",
        { photo: name },
        { method: "PUT", body, headers: { "Content-Type": "application/json" } },
      );
      this.versions.set(name, version);
      this.acknowledged++;
      if (this.unsaved.get(name) === sheet) this.unsaved.delete(name);
    } catch (error) {
      if (error.status === CONFLICT) return this.settle(name);
      // To the back, so that one photo that cannot be saved holds up no other.
      const waiting = this.unsaved.get(name);
      this.unsaved.delete(name);
      this.unsaved.set(name, waiting);
      throw error;
    }
  }

  async settle(name) {
    const { version } = await call("review/sheet", { photo: name });
    if (await this.on.conflict(name)) return this.versions.set(name, version);
    this.unsaved.delete(name);
    this.on.dropped(name);
  }
}
