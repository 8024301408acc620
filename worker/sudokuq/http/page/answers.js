// Shows the verdict on the board: at each change the rule check, and otherwise a question's answer.

import { post } from "./api.js";
import { showCurl } from "./curl.js";
import { button, byId, element, fill, link } from "./dom.js";
import { caption } from "./drawing.js";
import { jobOf } from "./game.js";
import { answered, drawingOf, jobAsking, suggestions } from "./questions.js";
import { Latest, pause } from "./tasks.js";

const TYPING_SECONDS = 0.04;

export class Answers {
  /** `onAccept` gets the layer and the cells of a suggestion that the person takes. */
  constructor(screen, grid, onAccept) {
    Object.assign(this, { grid, onAccept });
    this.judging = new Latest(screen, byId("trouble"), "This board could not be judged");
  }

  check(state) {
    const job = jobOf(state);
    this.#show(job, async (signal) => {
      await pause(TYPING_SECONDS);
      return [await post("v1/drawings", job, signal), []];
    });
  }

  ask(state, include) {
    const job = jobAsking(jobOf(state), include);
    this.#show(job, async (signal) => {
      const id = await answered(job, signal, showWaiting);
      if (include.includes("steps")) return this.#step(job, id, 0, signal);
      const drawn = await drawingOf(id, undefined, signal);
      if (!include.length && drawn.row.solution) return this.#solution(drawn, state);
      const offer = ([name, ...change]) => button(name, () => this.onAccept(...change));
      return [drawn, suggestions(drawn.row, state).map(offer)];
    });
  }

  #solution(drawn, state) {
    const sentences = ["This is the puzzle's only solution. Your entries are kept."];
    const hide = button("Hide it", () => this.check(state));
    return [{ ...drawn, headline: "the solution", sentences, isAside: true }, [hide]];
  }

  async #step(job, id, index, signal) {
    const drawn = await drawingOf(id, index, signal);
    const count = drawn.row.steps?.length;
    const goTo = (name, other) => {
      const isThere = other >= 0 && other < count;
      const go = () => isThere && this.#show(job, (next) => this.#step(job, id, other, next));
      return Object.assign(button(name, go), { ariaDisabled: !isThere });
    };
    if (!count) return [drawn, []];
    const buttons = [goTo("Previous step", index - 1), goTo("Next step", index + 1)];
    return [{ ...drawn, isAside: true }, buttons];
  }

  /** `fetchAnswer` returns a drawn row, and the buttons that go with it. */
  #show(job, fetchAnswer) {
    const [verdict, actions] = [byId("verdict"), byId("actions")];
    const focused = [...actions.children].indexOf(document.activeElement);
    showCurl(job);
    actions.inert = true; // Its buttons belong to the last answer.
    this.judging.run(async (signal) => {
      verdict.ariaBusy = true;
      let [said, buttons] = [[], []]; // After an error, the old verdict is for another board.
      try {
        const [drawn, offered] = await fetchAnswer(signal);
        this.grid.show(drawn);
        showCurl(job); // A token may have been given meanwhile.
        [said, buttons] = [caption(drawn), offered];
      } finally {
        if (!signal.aborted) {
          fill(verdict, ...said);
          actions.replaceChildren(...buttons);
          verdict.ariaBusy = actions.inert = false;
          const hasLostFocus = focused >= 0 && document.activeElement === document.body;
          if (hasLostFocus) (buttons[focused] ?? byId("answer")).focus({ preventScroll: true });
        }
      }
    });
  }
}

function showWaiting(id) {
  const places = [link(`#/jobs/${id}`, "the job"), " or ", link("#/queue", "the queue")];
  fill(byId("verdict"), element("p", {}, "Waiting for a worker. See ", ...places, "."));
  byId("verdict").ariaBusy = false;
}
