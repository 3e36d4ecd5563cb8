// The keys, with the buttons and the help that are made from the same table.
import { byId, element } from "../../report/format.js";
import { ARROWS } from "../picture.js";
import { button, decide, key } from "../ui.js";

// `always` works without a loaded photo, `held` repeats, and `tool` gets a button.
function commands(desk, actions) {
  const arrows = (modifier) => Object.keys(ARROWS).map((name) => `${modifier}+${name}`);
  const all = [
    { keys: ["Enter"], help: "Confirm the photo and go on", run: () => actions.confirm() },
    {
      keys: ["ArrowLeft", "ArrowRight"],
      shown: "← →",
      help: "Previous or next photo",
      always: true,
      held: true,
      run: (name) => desk.step(ARROWS[name][0]),
    },
    {
      keys: ["ArrowUp", "ArrowDown"],
      shown: "↑ ↓",
      help: "Choose a row",
      held: true,
      run: (name) => actions.step(ARROWS[name][1]),
    },
    { keys: ["A"], help: "Accept the row", run: () => actions.accept() },
    { keys: ["X", "Delete", "Backspace"], help: "Reject the row", run: () => actions.remove() },
    { keys: ["V"], help: "Change its verb or label, or type a new one", run: () => actions.rename() },
    {
      keys: ["L"],
      tool: "Link",
      help: "Link a person to an object. Or drag the chosen person's knob.",
      run: () => actions.link(),
    },
    {
      keys: ["P"],
      tool: "Person",
      help: "A new box for a person. Or drag on the photo.",
      run: () => actions.addBox("person"),
    },
    {
      keys: ["O"],
      tool: "Object",
      help: "A new box for an object. Or drag on the photo.",
      run: () => actions.addBox(),
    },
    {
      keys: arrows("Shift"),
      shown: "Shift + arrows",
      help: "Move the chosen box",
      held: true,
      run: (name) => actions.nudge(ARROWS[name], false),
    },
    {
      keys: arrows("Alt"),
      shown: "Alt + arrows",
      help: "Resize the chosen box",
      held: true,
      run: (name) => actions.nudge(ARROWS[name], true),
    },
    {
      keys: ["U"],
      tool: "Unsure",
      help: "What the chosen person does cannot be told",
      run: () => actions.toggleUnsure(),
    },
    {
      keys: ["C"],
      help: "Mark a confirmed photo as checked for newer verbs",
      run: () => actions.checkVerbs(),
    },
    { keys: ["Z", "Ctrl+Z"], tool: "Undo", help: "Undo, also in earlier photos", always: true, run: () => desk.undo() },
    { keys: ["Y", "Ctrl+Y", "Shift+Z", "Ctrl+Shift+Z"], help: "Redo", always: true, run: () => desk.redo() },
    {
      keys: ["+", "=", "-"],
      shown: "+ −",
      help: "Zoom. Or turn the wheel.",
      held: true,
      run: (name) => actions.magnify(name === "-" ? 1 / 1.5 : 1.5),
    },
    { keys: ["Escape"], shown: "Esc", help: "Choose nothing, and leave any control", run: () => desk.choose({}) },
    { keys: ["?"], tool: "Keys", help: "This list", always: true, run: () => showHelp(all) },
  ];
  return all;
}

function showHelp(all) {
  const rows = all.flatMap(({ keys, shown, help }) => [
    element("dt", {}, element("kbd", {}, shown ?? keys[0])),
    element("dd", {}, help),
  ]);
  decide("Keys", element("dl", { className: "keys" }, ...rows), ["Close"]);
}

// Shift counts only where it does not make the sign itself.
function spelt({ key: name, ctrlKey, metaKey, altKey, shiftKey }) {
  const shifted = shiftKey && /^[a-z]/i.test(name);
  return [
    (ctrlKey || metaKey) && "Ctrl",
    altKey && "Alt",
    shifted && "Shift",
    name.length === 1 ? name.toUpperCase() : name,
  ]
    .filter(Boolean)
    .join("+");
}

export function bindKeys(desk) {
  const all = commands(desk, desk.actions);
  const run = (command, name) => (command.always || desk.sheet) && command.run(name);
  const tool = (command) =>
    Object.assign(
      button("", () => run(command), `${command.tool} `, key(command.keys[0])),
      { title: command.help },
    );
  byId("tools").append(...all.filter((one) => one.tool).map(tool));
  byId("tools").lastChild.className = "push";
  byId("previous").onclick = () => desk.step(-1);
  byId("next").onclick = () => desk.step(1);
  // After a click, Enter must confirm the photo and not press that button again.
  for (const part of [byId("desk"), byId("to-review")]) {
    part.addEventListener(
      "click",
      ({ detail, target }) => detail && target.closest("a, button, [type=checkbox]")?.blur(),
      true,
    );
  }
  addEventListener("keydown", (event) => {
    const { target } = event;
    if (byId("review").hidden || document.querySelector("dialog[open]")) return;
    if (event.key === "Escape") target.blur();
    if (event.key === "Enter" && target.matches("[type=checkbox]")) return event.repeat || target.click();
    const command = all.find((one) => one.keys.includes(spelt(event)));
    const typing =
      target.matches("[type=search], [type=text]") || (event.key === "Enter" && target.matches("button, a"));
    if (!command || typing) return;
    event.preventDefault();
    if (command.held || !event.repeat) run(command, event.key);
  });
}
