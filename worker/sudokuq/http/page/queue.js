// The Queue screen, which polls the service's status and shows its queues, tenants and workers.

import { get } from "./api.js";
import { byId, element, fill, terms } from "./dom.js";
import { Latest, notice } from "./tasks.js";
import { count, duration, moment, total } from "./words.js";

const POLL_SECONDS = 2;
const SAMPLES = 6; // Throughput is averaged over this many polls.

export function showQueue(screen) {
  let samples = [];

  function throughput(boards) {
    const now = performance.now() / 1000;
    // The count starts again if Redis is emptied.
    samples = [...samples.filter((each) => each.boards <= boards), { now, boards }].slice(-SAMPLES);
    const [first] = samples;
    return samples.length > 1 ? count((boards - first.boards) / (now - first.now)) : "…";
  }

  async function refresh(signal) {
    const status = await get("v1/status", signal);
    const { queues, workers, totals } = status;
    const glance = [
      ["Boards waiting", count(total(queues, (queue) => queue.boards))],
      ["Oldest job", age(Math.max(0, ...queues.map((queue) => queue.oldest_age)))],
      ["Boards a second", throughput(totals.boards)],
      ["Workers", count(workers.length)],
      ["Boards judged", count(totals.boards)],
      ["Failed jobs", count(totals.jobs.failed ?? 0)],
    ];
    fill(byId("glance"), ...terms(glance));
    fill(byId("updated"), `As of ${moment(Date.now())}`);
    showWarnings(status);
    showTables(status);
    byId("figures").hidden = false;
  }

  new Latest(screen, byId("trouble"), "The queue could not be read").repeat(refresh, POLL_SECONDS);
}

const age = (seconds) => (seconds ? duration(seconds) : "none");

function showWarnings({ accepting, warnings, workers, set_aside }) {
  const title = (at) => (accepting || at ? "Warning" : "Jobs are not being accepted");
  const aside = `No worker could read some messages. The latest: ${set_aside[0]?.reason}`;
  fill(
    byId("warnings"),
    ...warnings.map((warning, at) => notice(title(at), warning)),
    !workers.length && notice("There is no worker", "Jobs wait until one runs: sudokuq worker"),
    set_aside.length && notice("Set aside", aside),
  );
}

function showTables({ queues, tenants, workers }) {
  table("queues", queues, (queue) => [count(queue.boards), age(queue.oldest_age)]);
  table("tenants", tenants, (tenant) => [
    count(tenant.boards),
    tenant.queue_limit ? count(tenant.queue_limit) : "none",
    age(tenant.oldest_age),
    count(tenant.boards_judged),
    duration(tenant.worker_seconds),
  ]);
  table("workers", workers, (worker) => [count(worker.processes), worker.queues.join(", ")]);
}

function table(id, entries, valuesOf) {
  const row = (entry) => [
    element("th", { scope: "row" }, entry.name),
    ...valuesOf(entry).map((value) => element("td", {}, value)),
  ];
  const rows = entries.length ? entries.map(row) : [[element("td", { colSpan: 9 }, "None")]];
  fill(byId(id), ...rows.map((cells) => element("tr", {}, ...cells)));
}
