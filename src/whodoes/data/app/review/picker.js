// Choosing from a list by typing a little of it.
import { byId, element, spoken } from "../../report/format.js";

const plain = (text) => spoken(text).toLowerCase();

// Each option has a `text` and a `value`. With `invent`, which words the offer, a new name can be
// typed. `onPoint` hears which value is highlighted. Gives the value, or undefined after Escape.
export function pick(title, options, { invent, onPoint = () => {} } = {}) {
  const [dialog, input, list] = ["picker", "picker-text", "picker-options"].map(byId);
  let shown, at, finish;

  function point(place) {
    at = Math.max(0, Math.min(shown.length - 1, place));
    for (const [k, row] of [...list.children].entries()) row.ariaSelected = String(k === at);
    list.children[at]?.scrollIntoView({ block: "nearest" });
    input.setAttribute("aria-activedescendant", `option-${at}`);
    onPoint(shown[at]?.value);
  }

  function filter() {
    const typed = input.value.trim().replace(/\s+/g, " ").normalize("NFC").toWellFormed();
    const fit = ({ text }) =>
      [plain(text) === plain(typed), plain(text).startsWith(plain(typed)), plain(text).includes(plain(typed))].indexOf(
        true,
      );
    shown = options.filter((one) => fit(one) >= 0).sort((a, b) => fit(a) - fit(b));
    if (invent && typed && !shown.some((one) => fit(one) === 0)) shown.push({ text: invent(typed), value: typed });
    list.replaceChildren(
      ...shown.map((one, k) =>
        element("li", { id: `option-${k}`, role: "option", onclick: () => finish(one.value) }, one.text),
      ),
    );
    point(0);
  }

  input.oninput = filter;
  input.onkeydown = (event) => {
    const acts = {
      ArrowDown: () => point(at + 1),
      ArrowUp: () => point(at - 1),
      Enter: () => shown[at] && finish(shown[at].value),
    };
    if (!acts[event.key] || event.isComposing) return;
    event.preventDefault();
    acts[event.key]();
  };
  dialog.oncancel = () => finish(undefined);
  dialog.onpointerdown = ({ offsetX: x, offsetY: y, target }) =>
    target === dialog && (x < 0 || y < 0 || x > dialog.offsetWidth || y > dialog.offsetHeight) && finish(undefined);
  byId("picker-title").textContent = title;
  Object.assign(input, { value: "", placeholder: invent ? "Type to find or to add one" : "Type to find one" });
  dialog.showModal();
  filter();
  return new Promise((resolve) => {
    finish = (value) => {
      dialog.close();
      // Left in the closed dialog, the focus would take the next key for typing.
      input.blur();
      resolve(value);
    };
  });
}
