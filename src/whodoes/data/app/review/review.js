// Puts the review together.
import { byId, data } from "../../report/format.js";
import { call } from "../api.js";
import { Desk } from "./desk.js";
import { bindKeys } from "./keys.js";
import { Pointer } from "./pointer.js";

export async function startReview() {
  byId("no-folder").hidden = data.reviewing;
  if (!data.reviewing) return;
  const desk = new Desk(await call("review"));
  const { actions, queue } = desk;
  byId("desk").hidden = false;
  bindKeys(desk);
  // While the next photo loads, the last one is still on the screen.
  const loaded =
    (act) =>
    (...values) =>
      desk.sheet && act(...values);
  new Pointer(desk.picture, {
    choose: loaded((box) => desk.choose({ box })),
    draw: loaded((corners) => actions.addBox(undefined, corners)),
    move: loaded((box, corners) => actions.moveBox(box, corners)),
    link: loaded((person, object) => actions.link(person, object)),
  });
  addEventListener("focus", () => desk.refresh());
  desk.open(queue.byName.get(sessionStorage.reviewing) ?? queue.upcoming(1)[0] ?? queue.photos[0]);
  if (sessionStorage.ranked) queue.rank(true, true);
}
