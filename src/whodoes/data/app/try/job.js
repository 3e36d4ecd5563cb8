// One job on the server, from its start to what it found. With an `id`, it is taken up again.
import { call, discard } from "../api.js";

const POLL_SECONDS = 0.4;

export class Job {
  constructor({ path, query, id }, changed) {
    Object.assign(this, {
      path,
      query,
      id,
      changed,
      status: { state: "queued", ahead: 0 },
      overlay: null,
      dropped: false,
    });
    this.ended = this.follow().catch(
      (error) => (this.status = { ...this.status, state: "failed", error: error.message }),
    );
    this.ended.then(changed);
  }

  get memory() {
    return { path: this.path, query: this.query, id: this.id };
  }

  get active() {
    return this.status.state === "queued" || this.status.state === "running";
  }

  // From 0 to 1, or null if the video does not say how long it is.
  get share() {
    return this.status.seconds ? Math.min(1, this.status.seconds_done / this.status.seconds) : null;
  }

  async follow() {
    this.id ??= (await call(this.path, this.query, { method: "POST", patient: false })).id;
    if (this.cancelled) this.cancel();
    while (this.active && !this.dropped) {
      const status = await call(`jobs/${this.id}`, { wait: POLL_SECONDS });
      if (status.state !== "queued" && status.state !== "running") this.overlay = await call(`jobs/${this.id}/overlay`);
      this.status = status;
      this.changed();
    }
    if (this.dropped) this.drop();
  }

  cancel() {
    this.cancelled = true;
    if (this.id) call(`jobs/${this.id}/cancel`, {}, { method: "POST" });
  }

  drop() {
    if (this.id && !this.discarded) this.discarded = discard(`jobs/${this.id}`);
    this.dropped = true;
  }
}
