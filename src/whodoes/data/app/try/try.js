// The files that were dropped, and which one is shown. They outlast a reload of the tab.
import { byId, data, element } from "../../report/format.js";
import { request } from "../api.js";
import { complain, entry, icon, refill, span } from "../ui.js";
import { PhotoView } from "./photo-view.js";
import { Photo } from "./photo.js";
import { question, startQuestion } from "./question.js";
import { VideoView } from "./video-view.js";
import { Video } from "./video.js";

const MAX_FILES = 500;
// Uploads expire an hour after their last use, and an open page is a use.
const KEEP_ALIVE_MINUTES = 20;
const KINDS = { photo: Photo, video: Video };
const state = { files: [], shown: null, views: null, drawing: 0 };
const size = (bytes) => (bytes >= 1e9 ? `${bytes / 1e9} GB` : `${bytes / 1e6} MB`);

// A GIF is taken for a photo, and a name that says nothing goes by the browser's guess.
function kindOf(file) {
  const known = Object.keys(KINDS).find((kind) =>
    data[kind].suffixes.some((end) => file.name.toLowerCase().endsWith(end)),
  );
  return known ?? { image: "photo", video: "video" }[file.type.split("/")[0]];
}

function whyNot(file, kind) {
  if (!kind) return "not a photo or a video. To go through a folder, run whodoes serve FOLDER.";
  if (file.size > data[kind].bytes)
    return `over the limit of ${size(data[kind].bytes)}. Give it to the whodoes command instead.`;
  return state.files.length >= MAX_FILES && `this page holds ${MAX_FILES} files. Remove some, or use whodoes detect.`;
}

function add(files) {
  const [first, refused] = [state.files.length, []];
  for (const file of files) {
    const why = whyNot(file, kindOf(file));
    if (why) refused.push(`${file.name}: ${why}`);
    else state.files.push(new KINDS[kindOf(file)]({ name: file.name }, changed, file));
  }
  complain(refused[0] && refused[0] + (refused.length > 1 ? ` ${refused.length - 1} more were left out.` : ""));
  show(state.files[first] ?? state.shown);
  for (const file of state.files.slice(first)) file.update();
}

function remove(file) {
  const at = state.files.indexOf(file);
  state.files.splice(at, 1);
  file.remove();
  show(file === state.shown ? (state.files[at] ?? state.files.at(-1)) : state.shown);
}

function show(file) {
  state.shown = file;
  file?.update(true);
  changed();
}

function changed() {
  state.drawing ||= setTimeout(draw, 16);
}

function draw() {
  const { files, shown, views } = state;
  state.drawing = 0;
  byId("welcome").hidden = files.length > 0;
  byId("bench").hidden = !files.length;
  refill(byId("files"), (list) => list.append(...files.map(row)));
  for (const kind of Object.keys(views)) if (kind !== shown?.kind) views[kind].hide();
  views[shown?.kind]?.show(shown, files);
  remember();
}

function remember() {
  const { files, shown } = state;
  const kept = files.filter((one) => one.id);
  sessionStorage.try = JSON.stringify({ question, shown: kept.indexOf(shown), files: kept.map((one) => one.memory) });
}

function row(file) {
  const look = file.thumbnail ?? span("thumbnail muted", file.error ? "!" : file.kind === "video" ? "▶" : "");
  const tools = [icon("×", `Remove ${file.name}`, () => remove(file))];
  const options = {
    kind: file.error ? "failed" : "",
    current: file === state.shown,
    title: file.name,
    choose: () => show(file),
    tools,
  };
  return entry(options, look, span("words", file.name, element("small", {}, file.summary)));
}

async function keepAlive() {
  for (const path of state.files.flatMap((file) => file.addresses)) await request(path).catch(() => {});
}

export function startTry() {
  const saved = JSON.parse(sessionStorage.try ?? "{}");
  state.views = { photo: new PhotoView(changed), video: new VideoView() };
  startQuestion(saved.question, () => {
    for (const file of state.files) file.update(file === state.shown);
    changed();
  });
  byId("limits").textContent =
    `Photos up to ${size(data.photo.bytes)}, videos up to ${size(data.video.bytes)}. They go only to the computer that runs whodoes.`;
  const chooser = byId("chooser");
  byId("choose").onclick = byId("add").onclick = () => chooser.click();
  chooser.onchange = () => (add([...chooser.files]), (chooser.value = ""));
  const takes = (transfer) => !byId("try").hidden && transfer.types.includes("Files");
  addEventListener("dragover", ({ dataTransfer }) => (byId("dropping").hidden = !takes(dataTransfer)));
  addEventListener("dragleave", ({ relatedTarget }) => relatedTarget || (byId("dropping").hidden = true));
  addEventListener("drop", ({ dataTransfer }) => {
    byId("dropping").hidden = true;
    if (takes(dataTransfer)) add([...dataTransfer.files]);
  });
  addEventListener("paste", ({ clipboardData }) => takes(clipboardData) && add([...clipboardData.files]));
  addEventListener("beforeunload", (event) => {
    remember();
    if (state.files.some((file) => !file.id && !file.error)) event.preventDefault();
  });
  setInterval(keepAlive, 60_000 * KEEP_ALIVE_MINUTES);
  state.files = (saved.files ?? []).map((memory) => new KINDS[memory.kind](memory, changed));
  show(state.files[saved.shown] ?? state.files[0]);
  for (const file of state.files) file.update();
}
