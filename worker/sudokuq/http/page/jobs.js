// The Jobs screen, which lists the latest jobs and opens any job by its ID.

import { get } from "./api.js";
import { byId, element, link } from "./dom.js";
import { Latest } from "./tasks.js";
import { count, moment, plural } from "./words.js";

const PAGE = 25;

export function showJobs(screen) {
  const listing = new Latest(screen, byId("trouble"), "The jobs could not be listed");
  const list = byId("jobs");

  function show(cursor) {
    listing.run(async (signal) => {
      const given = Object.entries({ limit: PAGE, state: byId("state").value, cursor });
      const query = new URLSearchParams(given.filter(([, value]) => value));
      const { jobs, next } = await get(`v1/jobs?${query}`, signal);
      const items = jobs.map(item);
      if (cursor) {
        list.append(...items);
        (items[0]?.querySelector("a") ?? byId("latest")).focus();
      } else list.replaceChildren(...items);
      byId("no-jobs").hidden = Boolean(list.firstChild || next);
      Object.assign(byId("older"), { hidden: !next, onclick: () => show(next) });
    });
  }

  byId("find").onsubmit = (event) => {
    event.preventDefault();
    location.hash = `#/jobs/${encodeURIComponent(byId("job-id").value.trim())}`;
  };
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
    element("span", {}, outcome(job)),
    element("time", { className: "quiet", dateTime: job.submitted_at }, moment(job.submitted_at)),
  );
}

function outcome({ result, progress, counts }) {
  if (result) return result.solved ? "solved" : result.valid ? "valid" : "invalid";
  if (!progress) return "1 board";
  const faults = ["invalid", "malformed", "failed"].filter((name) => counts[name]);
  const each = faults.map((name) => `${count(counts[name])} ${name}`);
  return [plural(progress.total, "board"), ...each].join(", ");
}
