// The Jobs screen, which lists the latest jobs and opens any job by its ID.

import { get } from "./api.js";
import { batchesWith, lookUpFile, summaryOf } from "./batches.js";
import { byId, element, fill, link } from "./dom.js";
import { headlineOf } from "./summary.js";
import { Latest } from "./tasks.js";
import { count, hasEnded, idInAddress, moment, plural } from "./words.js";

const PAGE = 25;

export function showJobs(screen, query) {
  const listing = new Latest(screen, byId("trouble"), "The jobs could not be listed");
  const list = byId("jobs");
  const awaitingSummary = new Map(); // From an item of the list to its job.

  function show(cursor) {
    listing.run(async (signal) => {
      const given = Object.entries({ limit: PAGE, state: byId("state").value, cursor });
      const search = new URLSearchParams(given.filter(([, value]) => value));
      const { jobs, next } = await get(`v1/jobs?${search}`, signal);
      const items = jobs.map(item);
      if (!cursor) awaitingSummary.clear();
      jobs.forEach((job, at) => hasEnded(job) && awaitingSummary.set(items[at], job));
      if (cursor) {
        list.append(...items);
        (items[0]?.querySelector("a") ?? byId("latest")).focus();
      } else list.replaceChildren(...items);
      byId("no-jobs").hidden = Boolean(list.firstChild || next);
      Object.assign(byId("older"), { hidden: !next, onclick: () => show(next) });
      for (const [listed, job] of awaitingSummary) {
        await addSummary(listed.querySelector(".outcome"), job, signal);
        awaitingSummary.delete(listed);
      }
    });
  }

  byId("find").onsubmit = (event) => {
    event.preventDefault();
    const text = byId("job-id").value.trim();
    location.hash = `#/jobs/${idInAddress(text) ?? encodeURIComponent(text)}`;
  };
  byId("state").value = query.get("state") ?? "";
  byId("state").onchange = byId("refresh").onclick = () => show();
  show();
}

function item(job) {
  const ref = job.ref && element("bdi", {}, job.ref);
  return element(
    "li",
    {},
    element("span", { className: `state ${job.state}` }, job.state),
    element("span", { className: "names" }, ref, link(`#/jobs/${job.id}`, job.id)),
    element("div", { className: "outcome" }, progressOf(job)),
    element("time", { className: "quiet", dateTime: job.submitted_at }, moment(job.submitted_at)),
  );
}

function progressOf({ progress }) {
  if (!progress) return "1 board";
  const done = progress.done < progress.total ? `${count(progress.done)} of ` : "";
  return done + plural(progress.total, "board");
}

/** Show the headline of an ended job's summary, which for a batch covers its whole file. */
async function addSummary(outcome, job, signal) {
  try {
    const answers = batchesWith(job).length > 1 ? await lookUpFile(job.id, signal) : [job];
    const jobs = answers.filter((each) => each.state);
    if (!jobs.length || !jobs.every(hasEnded)) return;
    fill(outcome, headlineOf(await summaryOf(jobs, signal)));
  } catch (error) {
    if (error.status !== 404) throw error; // A job may expire just after it was listed.
  }
}
