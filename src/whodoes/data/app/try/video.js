// A dropped video: its upload, its zones, and its jobs. `mode` names the job on show.
import { counted } from "../../report/format.js";
import { call, discard, upload } from "../api.js";
import { Job } from "./job.js";
import { question } from "./question.js";

export class Video {
  kind = "video";

  constructor({ id, name, zones = [], mode = "events", jobs = {} }, changed, file) {
    Object.assign(this, {
      id,
      name,
      zones,
      mode,
      changed,
      file,
      about: null,
      error: null,
      sent: 0,
      removal: new AbortController(),
    });
    this.jobs = Object.fromEntries(Object.entries(jobs).map(([kind, memory]) => [kind, new Job(memory, changed)]));
  }

  get memory() {
    const jobs = Object.entries(this.jobs)
      .filter(([, job]) => job.id)
      .map(([kind, job]) => [kind, job.memory]);
    return {
      kind: this.kind,
      id: this.id,
      name: this.name,
      zones: this.zones,
      mode: this.mode,
      jobs: Object.fromEntries(jobs),
    };
  }

  get summary() {
    const job = this.jobs.events;
    if (this.error || (job?.status.error && !job.status.records)) return "Failed";
    if (!this.about) return `Uploading ${Math.floor(100 * this.sent)}%`;
    if (!job) return "Ready";
    return job.active ? `Watching ${Math.floor(100 * job.share)}%` : counted(job.status.records, "event");
  }

  // Only the video on show is watched, since that is long work.
  async update(shown = false) {
    await (this.arriving ??= this.arrive());
    if (!shown || !this.about || this.removal.signal.aborted) return;
    if (!this.about.playable && !this.converting) this.convert();
    const query = { ...question, zone: this.zones.map(({ name, corners }) => `${name}=${corners.join(" ")}`) };
    if (JSON.stringify(query) !== JSON.stringify(this.jobs.events?.query)) this.start("events", query);
  }

  async arrive() {
    const onShare = (sent) => ((this.sent = sent), this.changed());
    try {
      this.about = await (this.id
        ? call(`videos/${this.id}`)
        : upload("videos", this.file, this.removal.signal, onShare));
      this.id = this.about.id;
    } catch (error) {
      this.error = error.name === "AbortError" ? "The upload was cancelled." : error.message;
    }
    this.changed();
  }

  async convert() {
    this.converting = true;
    await (this.jobs.playback ??= new Job({ path: `videos/${this.id}/playback` }, this.changed)).ended;
    this.about = await call(`videos/${this.id}`).catch(() => this.about);
    this.changed();
  }

  start(kind, query) {
    this.jobs[kind]?.drop();
    this.jobs[kind] = new Job({ path: `videos/${this.id}/${kind}`, query: structuredClone(query) }, this.changed);
    this.mode = kind;
    this.changed();
  }

  // Runs the job on show again, after sending the file again if the server has lost it.
  async retry() {
    const kept =
      this.about &&
      (await call(`videos/${this.id}`).then(
        () => true,
        () => false,
      ));
    if (!this.jobs.playback?.active) {
      delete this.jobs.playback;
      this.converting = false;
    }
    if (kept) this.start(this.mode, this.jobs[this.mode].query);
    else {
      const id = this.file ? undefined : this.id;
      Object.assign(this, {
        id,
        about: null,
        error: null,
        sent: 0,
        jobs: {},
        mode: "events",
        arriving: null,
        removal: new AbortController(),
      });
    }
    this.changed();
    this.update(true);
  }

  setZones(zones) {
    this.zones = zones;
    this.update(true);
  }

  // Boxes that are drawn on one frame are followed together.
  track(box, start) {
    const earlier = this.jobs.track?.query;
    this.start("track", { start, box: [...(earlier?.start === start ? earlier.box : []), box.join(",")] });
  }

  untrack(at) {
    const { start, box } = this.jobs.track.query;
    if (box.length > 1) return this.start("track", { start, box: box.toSpliced(at, 1) });
    this.jobs.track.drop();
    delete this.jobs.track;
    this.mode = "events";
    this.changed();
  }

  get addresses() {
    const jobs = Object.values(this.jobs).filter((job) => job.id);
    return this.id ? [`videos/${this.id}`, ...jobs.map((job) => `jobs/${job.id}`)] : [];
  }

  remove() {
    this.removal.abort();
    for (const job of Object.values(this.jobs)) job.drop();
    if (this.id) discard(`videos/${this.id}`);
  }
}
