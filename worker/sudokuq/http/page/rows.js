// Shows the result rows of a job, or of all of a file's batches, one page of drawings at a time.

import { get, jobPath } from "./api.js";
import { byId, element, fill } from "./dom.js";
import { caption, picture } from "./drawing.js";
import { Latest } from "./tasks.js";
import { count, hasEnded } from "./words.js";

const PAGE = 12;
const FIRST = { batch: 0, offset: 0 };

export class Rows {
  #jobs = [];
  #starts = [FIRST]; // Where each page starts, from the first page to the one shown.
  #next = null;
  #isLoading = false;
  #shownAt = ""; // The jobs' progress when the page was read.

  constructor(screen) {
    this.loading = new Latest(screen, byId("rows-trouble"), "The rows could not be read");
    byId("every").onchange = () => this.#startOver();
    byId("next").onclick = () => this.#turnTo([...this.#starts, this.#next]);
    byId("previous").onclick = () => this.#turnTo(this.#starts.slice(0, -1));
  }

  /** Take the jobs' latest statuses. If they have progressed, reload a page that is not full. */
  follow(jobs) {
    // Page starts refer to batches by index, so they are wrong once a batch has expired.
    const hasLostOne = jobs.length < this.#jobs.length;
    this.#jobs = jobs;
    if (hasLostOne) this.#startOver();
    const [{ counts, state }] = jobs;
    byId("rows").hidden = !counts && state !== "done";
    byId("every").parentElement.hidden = !counts;
    if (!byId("rows").hidden && !this.#isLoading) this.#catchUp();
  }

  get #progress() {
    return this.#jobs.map((job) => `${job.state} ${job.progress?.done}`).join();
  }

  #catchUp() {
    if (!this.#next && this.#shownAt !== this.#progress) this.#load(this.#starts);
  }

  #startOver() {
    [this.#starts, this.#next] = [[FIRST], null];
    byId("previous").hidden = byId("next").hidden = true;
    fill(byId("drawings"));
    this.#load(this.#starts);
  }

  #turnTo(starts) {
    byId("rows-title").focus();
    this.#load(starts);
  }

  #load(starts) {
    this.loading.run(async (signal) => {
      const isBatch = Boolean(this.#jobs[0].counts);
      const onlyProblems = isBatch && !byId("every").checked;
      [this.#isLoading, this.#shownAt] = [true, this.#progress];
      if (!byId("drawings").firstChild && this.#jobs.every(hasEnded)) {
        fill(byId("rows-note"), "Looking…");
      }
      try {
        const found = await rowsFrom(this.#jobs, starts.at(-1), onlyProblems, signal);
        [this.#starts, this.#next] = [starts, found[PAGE]?.place];
        this.#show(found.slice(0, PAGE), onlyProblems, isBatch);
      } finally {
        if (!signal.aborted) this.#isLoading = false;
      }
      this.#catchUp();
    });
  }

  #show(found, onlyProblems, isBatch) {
    const before = (this.#starts.length - 1) * PAGE;
    // Rows can be read only in order, so the counts may be ahead of them.
    const none = !this.#jobs.every(hasEnded)
      ? "Boards will be shown here in order, as they are judged."
      : onlyProblems
        ? "No board that was judged has a problem on its own."
        : "No boards were judged.";
    const range = `Showing ${count(before + 1)} to ${count(before + found.length)}`;
    const notes = [
      isBatch && (found.length ? `${range}${this.#next ? "; there are more" : ""}.` : none),
      found.some(({ svg, row }) => !svg && !row.error) &&
        'Boards are drawn only for a job with include: ["job"].',
    ];
    const hasManyRefs = this.#jobs.some((job) => job.ref !== this.#jobs[0].ref);
    const sourceOf = ({ place }) => hasManyRefs && this.#jobs[place.batch].ref;

    fill(byId("rows-title"), onlyProblems ? "Problems" : isBatch ? "Boards" : "Verdict");
    fill(byId("rows-note"), notes.filter(Boolean).join(" "));
    fill(byId("drawings"), ...found.map((each) => card(each, sourceOf(each), isBatch)));
    byId("advice").hidden = !found.some(({ row }) => row.error?.message.includes(" --"));
    byId("previous").hidden = !before;
    byId("next").hidden = !this.#next;
  }
}

/** Fetch a page of rows from `start`, and one more row that shows where the next page starts. */
async function rowsFrom(jobs, start, onlyProblems, signal) {
  const found = [];
  let { batch, offset } = start;
  while (batch < jobs.length && found.length <= PAGE) {
    const job = jobs[batch];
    const query = new URLSearchParams({ offset, limit: PAGE + 1 - found.length });
    query.set("submitted_at", job.submitted_at); // The ID may since have gone to another job.
    if (onlyProblems) query.set("only", "problems");
    const { drawings, next } =
      onlyProblems && isFlawless(job)
        ? { drawings: [], next: null }
        : await get(`${jobPath(job.id)}/drawings?${query}`, signal);
    found.push(...drawings.map((each) => ({ ...each, place: { batch, offset: each.row.index } })));
    if (next === offset) break; // The rows from here on are not ready.
    [batch, offset] = next === null ? [batch + 1, 0] : [batch, next];
  }
  return found;
}

const isFlawless = (job) =>
  hasEnded(job) && job.counts?.valid === job.progress?.total && !job.counts?.solutions;

function card(drawn, source, isBatch) {
  const { line, index, ref } = drawn.row;
  // With more boards than lines, as in compact JSON, a line does not tell them apart.
  const place = line > index ? `Line ${count(line)}` : `Board ${count(index + 1)}`;
  const title = [source, place, ref].filter(Boolean).join(" · ");
  const parts = [isBatch && element("h3", {}, title), drawn.svg && picture(drawn.svg)];
  return element("article", { className: "card" }, ...parts, ...caption(drawn));
}
