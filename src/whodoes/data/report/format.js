// Names come from users' files, so they only ever become text nodes.
export function element(tag, properties = {}, ...children) {
  const { style, ...rest } = properties;
  const made = Object.assign(document.createElement(tag), rest);
  Object.assign(made.style, style);
  made.append(...children.filter((child) => child != null));
  return made;
}

export const byId = (id) => document.getElementById(id);
export const data = JSON.parse(byId("data").textContent);
export const colourOf = (person) => data.colours.at(person % data.colours.length);
export const dot = (person) => element("i", { className: "dot", style: { background: colourOf(person) } });
export const spoken = (verb) => verb.replaceAll("_", " ");
export const deed = (event) => spoken(event.verb) + (event.label ? ` · ${event.label}` : "");
export const counted = (count, one, many = `${one}s`) =>
  `${count.toLocaleString("en")} ${count === 1 ? one : many}`;

export function timecode(seconds, digits = 1) {
  const rounded = Number(seconds.toFixed(digits));
  const minutes = Math.floor(rounded / 60);
  const rest = (rounded % 60).toFixed(digits).padStart(digits ? 3 + digits : 2, "0");
  if (minutes < 60) return `${minutes}:${rest}`;
  return `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}:${rest}`;
}

export function duration(seconds) {
  if (seconds < 59.95) return `${seconds.toFixed(1)} s`;
  const whole = Math.round(seconds);
  const minutes = Math.floor(whole / 60);
  return minutes < 60 ? `${minutes} min ${whole % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

// In the recording's own zone, whatever the reader's is.
export function clockText(iso) {
  const offset = iso.slice(19);
  return `${iso.slice(0, 10)} ${iso.slice(11, 19)} UTC${offset === "+00:00" ? "" : offset}`;
}

export function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

// Shows the first page of many items, and a button that adds the next.
export function paged(parent, items, size, render, wrap = (button) => button, from = 0) {
  parent.append(...items.slice(from, from + size).map(render));
  const left = items.length - from - size;
  if (left <= 0) return;
  const more = wrap(element("button", { className: "more" }, `Show more (${left.toLocaleString("en")} left)`));
  more.onclick = () => {
    const last = more.previousElementSibling;
    more.remove();
    paged(parent, items, size, render, wrap, from + size);
    last.nextElementSibling.querySelector("button")?.focus({ preventScroll: true });
  };
  parent.append(more);
}
