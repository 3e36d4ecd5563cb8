import { byId, clockText, counted, data, deed, dot, duration, element, paged, spoken, timecode } from "./format.js";
import { Player } from "./player.js";
import { Timeline } from "./timeline.js";
import { showTotals } from "./totals.js";

const FIELDS = ["video", "person", "verb", "object", "label", "start", "end", "score", "zone", "clock", "thumbnail"];
const { videos } = data;
const several = videos.length > 1;
const events = data.events.map((row) => {
  const event = Object.fromEntries(FIELDS.map((field, at) => [field, row[at]]));
  const words = [event.verb, deed(event), event.zone, event.clock, several && videos[event.video].name];
  return { ...event, who: `${event.video}/${event.person}`, words: words.filter(Boolean).join(" ").toLowerCase() };
});
events.sort((a, b) => a.video - b.video || a.start - b.start || !a.label - !b.label || a.person - b.person);

const player = new Player(byId("video"), byId("overlay"), byId("unavailable"));
player.zones = data.zones;
const timeline = new Timeline(byId("timeline"), (time) => player.seek(time), choose);
const state = { shown: events, video: events[0]?.video ?? 0, chosen: null };

function receivePaths(video, paths) {
  videos[video].paths = paths;
  player.draw();
}

function setFilters(values) {
  for (const [id, value] of Object.entries(values)) byId(id).value = value;
  filter();
}

const GROUPINGS = [
  { title: "Verb", key: (one) => one.verb, name: (one) => spoken(one.verb), choose: ({ verb }) => setFilters({ verb }) },
  { title: "Object", key: (one) => one.label, name: (one) => one.label, choose: ({ label }) => setFilters({ label }) },
  {
    title: "Person",
    key: (one) => one.who,
    name: (one) => `Person ${one.person}${several ? ` in ${videos[one.video].name}` : ""}`,
    choose: (one) => setFilters({ search: `#${one.person}`, source: several ? one.video : "" }),
  },
  events.some((one) => one.zone) && { title: "Zone", key: (one) => one.zone, name: (one) => one.zone, choose: ({ zone }) => setFilters({ zone }) },
  several && { title: "Video", key: (one) => one.video, name: (one) => videos[one.video].name, choose: (one) => setFilters({ source: one.video }) },
].filter(Boolean);

function filter() {
  const [search, verb, label, zone, source, shortest] = ["search", "verb", "label", "zone", "source", "shortest"].map((id) => byId(id).value);
  const words = search.toLowerCase().replace(/person\s*(?=\d)/, "#").split(/\s+/).filter(Boolean);
  const withObject = byId("with-object").checked;
  const has = (event, word) => (/^#\d+$/.test(word) ? `#${event.person}` === word : event.words.includes(word));
  state.shown = events.filter(
    (one) =>
      (!verb || one.verb === verb) &&
      (!label || one.label === label) &&
      (!zone || one.zone === zone) &&
      (!source || one.video === Number(source)) &&
      (!withObject || one.label) &&
      one.end - one.start >= Number(shortest) - 1e-6 &&
      words.every((word) => has(one, word)),
  );
  const filtered = Boolean(words.length || verb || label || zone || source || withObject || Number(shortest));
  byId("clear").hidden = !filtered;
  byId("count").textContent = (filtered ? `${state.shown.length.toLocaleString("en")} of ` : "") + counted(events.length, "event");
  showList();
  showTotals(byId("totals"), state.shown, state.grouping);
  const here = state.shown.some((one) => one.video === state.video);
  showVideo(source ? Number(source) : here ? state.video : (state.shown[0]?.video ?? state.video));
}

function showList() {
  const list = byId("events");
  list.replaceChildren();
  list.scrollTop = 0;
  paged(list, state.shown, 60, card, (button) => element("li", {}, button));
  const why = events.length ? "No event matches these filters." : "Nobody was seen doing anything.";
  if (!state.shown.length) list.append(element("li", { className: "empty" }, why));
}

function card(event) {
  const line = (className, ...parts) => element("span", { className }, ...parts);
  const where = [event.zone, several && videos[event.video].name].filter(Boolean).join(" · ");
  const button = element(
    "button",
    { className: "event", title: where, ariaCurrent: String(event === state.chosen), onclick: () => choose(event) },
    event.thumbnail ? element("img", { className: "picture", loading: "lazy", alt: "", src: event.thumbnail }) : line("picture"),
    line("deed", deed(event)),
    line("", dot(event.person), [`Person ${event.person}`, where].filter(Boolean).join(" · ")),
    line("muted", `${timecode(event.start)} – ${timecode(event.end)} · ${duration(event.end - event.start)} · score ${event.score.toFixed(2)}`),
    line("muted", event.clock && clockText(event.clock)),
  );
  return element("li", {}, (event.card = button));
}

function choose(event) {
  for (const [one, current] of [[state.chosen, "false"], [event, "true"]]) if (one?.card) one.card.ariaCurrent = current;
  state.chosen = event;
  if (event.video !== state.video) showVideo(event.video);
  player.seek(event.start);
  byId("stage").scrollIntoView({ block: "nearest" });
}

function showVideo(number) {
  const source = videos[(state.video = number)];
  if (!source) return player.refuse("There are no events, and so no videos to show.");
  player.events = state.shown.filter((one) => one.video === number);
  player.open(source);
  player.draw();
  timeline.show(source, player.events);
  player.onTime(player.time);
  zoom(1);
  byId("playing").textContent = source.name;
  Object.assign(byId("note"), { textContent: source.note ? `${source.name}: ${source.note}` : "", hidden: !source.note || !source.src });
  const facts = [source.model && `Model ${source.model}`, source.sha256 && `Source SHA-256 ${source.sha256}`];
  byId("origin").textContent = ["Events are a model's guesses: watch one before you rely on it", ...facts].filter(Boolean).join(" · ");
}

function zoom(factor) {
  if (factor !== 1) timeline.magnify(factor);
  byId("zoom-out").disabled = timeline.zoom <= 1;
  byId("zoom-in").disabled = timeline.zoom >= timeline.closest || !player.events.length;
}

function fillChoices(id, any, choices) {
  byId(id).append(new Option(any, ""), ...choices.map(([value, text]) => new Option(text, value)));
  byId(id).hidden = !choices.length;
}

function start() {
  const present = (field, named = String) =>
    [...new Set(events.map((one) => one[field]))].filter(Boolean).sort().map((value) => [value, named(value)]);
  fillChoices("verb", "Any verb", present("verb", spoken));
  fillChoices("label", "Any object", present("label"));
  fillChoices("zone", "Any zone", present("zone"));
  fillChoices("source", "Any video", several ? videos.map((one, at) => [at, (one.note ? "⚠ " : "") + one.name]) : []);

  const title = videos.length === 1 ? videos[0].name : counted(videos.length, "video");
  const troubled = several ? videos.filter((one) => one.note).length : 0;
  document.title = `${title} · whodoes`;
  byId("title").textContent = title;
  const masked = `${data.masked === "all" ? "Everyone" : "Bystanders"} masked, no sound`;
  Object.assign(byId("masked"), { textContent: masked, hidden: !data.masked });
  byId("summary").textContent = [
    counted(events.length, "event"),
    counted(new Set(events.map((one) => one.who)).size, "person", "people"),
    `${duration(videos.reduce((sum, one) => sum + one.end - one.start, 0))} of video`,
    troubled && `⚠ ${counted(troubled, "video")} with a problem`,
  ].filter(Boolean).join(" · ");

  const tabs = GROUPINGS.map((grouping) => {
    const onclick = () => {
      showTotals(byId("totals"), state.shown, (state.grouping = grouping));
      tabs.forEach((tab, at) => (tab.ariaPressed = String(GROUPINGS[at] === grouping)));
    };
    return element("button", { type: "button", onclick }, grouping.title);
  });
  byId("groupings").append(...tabs);
  tabs[0].click();

  player.onTime = (time) => {
    timeline.move(time);
    byId("clock").textContent = timecode(time);
  };
  byId("filters").oninput = filter;
  byId("filters").onsubmit = (submitted) => submitted.preventDefault();
  byId("clear").onclick = () => (byId("filters").reset(), filter());
  byId("boxes").onchange = ({ target }) => ((player.boxes = target.checked), player.draw());
  byId("fullscreen").onclick = () => byId("stage").requestFullscreen();
  byId("zoom-in").onclick = () => zoom(2);
  byId("zoom-out").onclick = () => zoom(0.5);
  filter();
}

start();
