// Runs the page's asynchronous tasks, which call the gateway. A new task cancels the previous one,
// and a failure is shown with buttons or links for what to do next.

import { Problem } from "./api.js";
import { button, element, fill, link } from "./dom.js";
import { allowAsking } from "./token.js";
import { withControls } from "./words.js";

const RETRY_SECONDS = 2;
const TITLES = {
  0: "The gateway cannot be reached",
  401: "A token is needed",
  403: "This gateway does not allow that",
  404: "The job has expired, or never existed",
  409: "The file was not sent in full",
  429: "Your team's share of the queue is full",
  503: "The service cannot do this just now",
};

export function notice(title, text, ...waysOn) {
  const ways = waysOn.length && element("p", { className: "row" }, ...waysOn);
  const heading = element("strong", {}, title);
  return element("div", { className: "notice" }, heading, element("p", {}, text), ways);
}

export const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, 1000 * seconds));

/** Runs one task at a time. Starting another task, or leaving the screen, aborts the current one. */
export class Latest {
  #running = new AbortController();

  /**
   * `screen` is a signal that aborts when the user leaves the screen. A failure is shown in the
   * element `place`, under `title` unless TITLES has one for its status.
   */
  constructor(screen, place, title) {
    Object.assign(this, { screen, place, title });
    place.role = "alert";
  }

  /** Run `task` once, passing it an AbortSignal. */
  run(task) {
    this.#attempt(task, this.#supersede(), () => this.run(task));
  }

  /** Run `task` every `seconds` until it returns true. Show a transient error, and keep trying. */
  async repeat(task, seconds = 0) {
    const signal = this.#supersede();
    let isOver = false;
    const once = async () => (isOver = await task(signal));
    while (!isOver && !signal.aborted) {
      const began = performance.now();
      const error = await this.#attempt(once, signal, () => this.repeat(task, seconds), true);
      if (error && !error.willPass) return;
      if (!error) this.place.replaceChildren();
      const took = (performance.now() - began) / 1000;
      await pause(Math.max(error ? RETRY_SECONDS : seconds, took));
    }
  }

  stop() {
    this.#running.abort();
    this.place.replaceChildren();
  }

  #supersede() {
    this.stop();
    this.#running = new AbortController();
    return AbortSignal.any([this.screen, this.#running.signal]);
  }

  async #attempt(task, signal, again, isRepeated = false) {
    try {
      await task(signal);
    } catch (error) {
      if (signal.aborted) return error;
      if (!(error instanceof Problem)) throw error;
      const title = TITLES[error.status] ?? this.title;
      const ways = waysOn(error, again, isRepeated);
      fill(this.place, notice(title, withControls(error.message), ...ways));
      return error;
    }
  }
}

function waysOn(problem, again, isRepeated) {
  if (problem.status === 404) {
    return [link("#/file", "Check the file again"), link("#/jobs", "See the latest jobs")];
  }
  if ([403, 409].includes(problem.status)) return [];
  const retry = () => {
    // Move the focus off the button, which is about to be removed.
    document.querySelector("h1").focus({ preventScroll: true });
    allowAsking();
    again();
  };
  const ways = [button(problem.status === 401 ? "Enter a token" : "Try again", retry)];
  if (problem.willPass && isRepeated) ways.push("The page keeps trying by itself.");
  else if (problem.willPass && problem.status) ways.push(link("#/queue", "See the queue"));
  return ways;
}
