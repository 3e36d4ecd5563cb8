// The video on show, in the report's own player and timeline, and how far its job has come.
import { byId, counted, deed, dot, duration, element, timecode } from "../../report/format.js";
import { Player } from "../../report/player.js";
import { Timeline } from "../../report/timeline.js";
import { address } from "../api.js";
import { chip, entry, sentence, span } from "../ui.js";
import { showDownloads, showResults, stemOf } from "./results.js";
import { Sketch } from "./sketch.js";

const percent = (share) => (share === null ? "" : ` ${Math.floor(100 * share)}%`);

// Each unbroken sight of a tracked box is shown as an event of its own.
function shownAs({ events, paths }, mode) {
  if (mode === "events") return { paths, events: events.map((one) => ({ ...one, label: one.object_label })) };
  const sight = ({ target, points }) => ({
    person: target,
    verb: "in sight",
    object: null,
    start: points[0][0],
    end: points.at(-1)[0] + 0.02,
  });
  return { paths: paths.map((one) => ({ ...one, person: true })), events: paths.map(sight) };
}

// A line, the share that is done (null if unknown, undefined if nothing runs), and a button.
function progressOf(video, job) {
  const again = ["Try again", () => video.retry()];
  if (video.error) return { text: video.error, failed: true, action: again };
  if (!job)
    return {
      text: `Uploading${percent(video.sent)}`,
      share: video.sent,
      action: ["Cancel", () => video.removal.abort()],
    };
  const { state, ahead, error, seconds_done: reached, records } = job.status;
  const cancel = ["Cancel", () => job.cancel()];
  if (state === "queued")
    return { text: ahead ? `Waiting for ${counted(ahead, "other job")}` : "Starting", share: null, action: cancel };
  const doing =
    video.mode === "track"
      ? `Tracking${percent(job.share)}`
      : `Watching${percent(job.share)} · ${counted(records, "event")}`;
  if (state === "running") return { text: doing, share: job.share, action: cancel };
  if (state === "failed") return { text: error, failed: true, action: again };
  return state === "cancelled"
    ? { text: `Cancelled after ${duration(reached)} of video`, action: ["Run again", again[1]] }
    : null;
}

function whyUnseen({ about, error, jobs: { playback } }) {
  if (!about) return error ? "it cannot be shown." : "uploading…";
  return playback?.status.error ?? `preparing it for the browser${percent(playback?.share ?? null)}`;
}

export class VideoView {
  constructor() {
    const player = new Player(byId("video"), byId("overlay"), byId("unavailable"));
    const timeline = new Timeline(
      byId("timeline"),
      (time) => player.seek(time),
      (event) => player.seek(event.start),
    );
    Object.assign(this, { player, timeline, sketch: new Sketch(byId("sketch")) });
    player.whyUnplayable = "Its upload has expired, or this browser lacks its format.";
    player.onTime = (time) => {
      timeline.move(time);
      byId("clock").textContent = timecode(time);
    };
    byId("zoom-in").onclick = () => timeline.magnify(2);
    byId("zoom-out").onclick = () => timeline.magnify(0.5);
    byId("draw-zone").onclick = () => this.drawZone();
    byId("draw-target").onclick = () => this.drawTarget();
    for (const mode of ["events", "track"])
      byId(`show-${mode}`).onclick = () => ((this.video.mode = mode), this.video.changed());
  }

  hide() {
    byId("video-view").hidden = byId("job").hidden = true;
    byId("video").pause();
    this.sketch.end(null);
    this.job = undefined;
  }

  show(video) {
    byId("video-view").hidden = false;
    const job = video.jobs[video.mode] ?? null;
    const fresh = video !== this.video || video.about !== this.about;
    if (fresh) this.open(video);
    if (!video.about?.playable) this.player.refuse(`${video.name}: ${whyUnseen(video)}`);
    byId("draw-zone").disabled = byId("draw-target").disabled = !video.about?.playable;
    this.showProgress(progressOf(video, job));
    if (fresh || job !== this.job || job?.overlay !== this.overlay || job?.active !== this.active)
      this.showFindings(job);
  }

  open(video) {
    const { about } = video;
    this.sketch.end(null);
    const src = about?.playable && address(`videos/${video.id}/playback`);
    Object.assign(this, {
      video,
      about,
      source: { ...about, name: video.name, src, start: 0, end: about?.duration ?? 0 },
    });
    this.player.open(this.source);
    this.player.onTime(0);
  }

  showProgress(progress) {
    const bar = byId("job-progress");
    Object.assign(byId("job"), {
      hidden: !progress,
      className: progress?.failed ? "job failed" : "job",
      role: progress?.failed ? "alert" : null,
    });
    if (!progress) return;
    byId("job-text").textContent = sentence(progress.text);
    Object.assign(byId("job-button"), { textContent: progress.action[0], onclick: progress.action[1] });
    bar.hidden = progress.share === undefined;
    if (progress.share) bar.value = progress.share;
    else bar.removeAttribute("value");
  }

  showFindings(job) {
    const { video, player, timeline, source } = this;
    const tracking = video.mode === "track";
    Object.assign(this, { job, overlay: job?.overlay, active: job?.active });
    const { events, paths } = shownAs(job?.overlay ?? { events: [], paths: [] }, video.mode);
    events.sort((a, b) => a.start - b.start || !a.label - !b.label || a.person - b.person);
    Object.assign(source, { paths, end: events.reduce((end, one) => Math.max(end, one.end), source.end) });
    Object.assign(player, { events, zones: tracking ? [] : video.zones }).draw();
    timeline.subject = tracking ? "Target" : "Person";
    timeline.show(source, events);
    if (!job?.overlay)
      byId("timeline").firstChild.textContent = "The timeline appears when the video has been watched.";
    byId("zoom-in").disabled = byId("zoom-out").disabled = !events.length;
    byId("modes").hidden = !video.jobs.track;
    for (const mode of ["events", "track"]) byId(`show-${mode}`).ariaPressed = String(mode === video.mode);
    const without = (zone) => () => video.setZones(video.zones.filter((one) => one !== zone));
    byId("zones").replaceChildren(...video.zones.map((zone) => chip(zone.name, without(zone))));
    const targets = tracking && job ? job.query.box : [];
    byId("targets").replaceChildren(...targets.map((_, at) => chip(`target ${at}`, () => video.untrack(at))));

    const row = (event) => {
      const facts = [
        `${timeline.subject} ${event.person}`,
        `${timecode(event.start)} – ${timecode(event.end)}`,
        event.zone,
      ];
      const words = span("words", deed(event), element("small", {}, facts.filter(Boolean).join(" · ")));
      return entry(
        { title: deed(event), choose: () => player.seek(event.start) },
        dot(event.person),
        words,
        span("muted", event.score?.toFixed(2)),
      );
    };
    const noun = tracking ? ["stretch in sight", "stretches in sight"] : ["event"];
    const whyNone =
      job?.status.state === "done" && "Nothing reaches the minimum score. Lower it to see less certain guesses.";
    showResults(job?.overlay ? counted(events.length, ...noun) : "Events", events, row, whyNone);
    const offer = (title, what) => ({
      title,
      stem: `${stemOf(video.name)}-${title.toLowerCase()}`,
      path: `jobs/${job.id}/${what}`,
    });
    const offers = () =>
      tracking ? [offer("Track", "results")] : [offer("Events", "results"), offer("Tracks", "tracks")];
    showDownloads(job?.overlay ? offers() : []);
  }

  async drawn(shape, opener) {
    byId("video").pause();
    const result = await this.sketch.ask(shape, this.source);
    byId(opener).focus();
    return result;
  }

  async drawZone() {
    const { video } = this;
    const corners = await this.drawn("zone", "draw-zone");
    let number = 1;
    while (video.zones.some(({ name }) => name === `zone ${number}`)) number++;
    if (corners) video.setZones([...video.zones, { name: `zone ${number}`, corners }]);
  }

  async drawTarget() {
    const { video, player } = this;
    const box = await this.drawn("box", "draw-target");
    if (box) video.track(box, Number(Math.max(0, player.frameTime ?? player.time).toFixed(4)));
  }
}
