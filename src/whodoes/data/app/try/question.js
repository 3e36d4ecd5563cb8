// The phrases and the minimum score, which hold for every file.
import { byId, data } from "../../report/format.js";
import { chip } from "../ui.js";

// In milliseconds: the slider is taken at its word once it has rested this long.
const SETTLING = 150;

export const question = { ask: [], min_score: data.minScore };

export function startQuestion(saved, onChange) {
  const [phrase, slider] = [byId("phrase"), byId("threshold")];
  const showScore = () => (byId("threshold-value").value = Number(slider.value).toFixed(2));
  const showPhrases = () => byId("phrases").replaceChildren(...question.ask.map((one) => chip(one, () => forget(one))));
  const change = (values) => {
    Object.assign(question, values);
    showPhrases();
    onChange();
  };
  const forget = (unwanted) => {
    change({ ask: question.ask.filter((one) => one !== unwanted) });
    phrase.focus();
  };

  Object.assign(question, saved, data.asks ? {} : { ask: [] });
  slider.value = question.min_score;
  showScore();
  showPhrases();
  if (!data.asks) {
    phrase.disabled = byId("ask").disabled = true;
    phrase.placeholder = "This model takes no phrases";
  }
  let timer;
  slider.oninput = () => {
    showScore();
    clearTimeout(timer);
    timer = setTimeout(() => change({ min_score: Number(slider.value) }), SETTLING);
  };
  byId("question").onsubmit = (event) => {
    event.preventDefault();
    if (phrase.value.trim()) change({ ask: [...new Set([...question.ask, phrase.value.trim()])] });
    phrase.value = "";
  };
}
