// Small parts that both sections are made of.
import { byId, element } from "../report/format.js";

export const button = (className, onclick, ...children) =>
  element("button", { type: "button", className, onclick }, ...children);
export const span = (className, ...children) => element("span", { className }, ...children);
export const key = (name) => element("kbd", { ariaHidden: "true" }, name);
export const sentence = (text) => (/^[a-z]+ /.test(text) ? text[0].toUpperCase() + text.slice(1) : text);

export const icon = (sign, title, onclick, more = {}) =>
  Object.assign(button("icon", onclick, sign), { title, ariaLabel: title }, more);

export const chip = (text, remove) =>
  Object.assign(button("tag", remove, `${text} ×`), { ariaLabel: `Remove ${text}` });

// A row of a list: a button across it, and then any small `tools`.
export function entry({ tag = "li", kind = "", current = false, title = "", choose, tools = [] }, ...children) {
  const main = Object.assign(button("main", choose, ...children), { title });
  return element(tag, { className: `entry ${kind}`, ariaCurrent: String(current) }, main, ...tools);
}

// Draws a list again, with the keyboard's focus and the scroll position where they were.
export function refill(box, fill) {
  const controls = () => [...box.querySelectorAll("button, a")];
  const [focused, { scrollTop }] = [controls().indexOf(document.activeElement), box];
  box.replaceChildren();
  fill(box);
  box.scrollTop = scrollTop;
  if (focused >= 0) (controls()[focused] ?? controls().at(-1))?.focus({ preventScroll: true });
}

// Over a picture: nothing, or `text` as a wait or, with `retry`, as a failure.
export function showState(box, text, retry) {
  Object.assign(box, { hidden: !text, className: `state ${retry ? "" : "waiting"}`, role: retry ? "alert" : "status" });
  box.replaceChildren(...(text ? [sentence(text)] : []), ...(retry ? [button("button", retry, "Try again")] : []));
}

// Across the top of the page, until it is dismissed or `complain()` has nothing to say.
export function complain(text) {
  byId("trouble").hidden = !text;
  byId("trouble").replaceChildren(
    ...(text ? [span("", sentence(text)), button("button push", () => complain(), "Dismiss")] : []),
  );
}

// Gives the place of the choice that was made, or -1 after Escape.
export function decide(title, content, choices) {
  const dialog = byId("message");
  const buttons = choices.map((text, at) => button("button", () => dialog.close(at), text));
  const heading = element("h2", { id: "message-title", tabIndex: -1, style: { outline: "none" } }, title);
  dialog.replaceChildren(heading, content, element("div", { className: "line" }, ...buttons));
  dialog.returnValue = "-1";
  dialog.showModal();
  // On no button, so that an Enter meant for the page chooses nothing.
  heading.focus();
  return new Promise((resolve) => (dialog.onclose = () => resolve(Number(dialog.returnValue))));
}
