// The screen of one job. If the job is one of the batches of a file, it shows them all together.

import { Problem, request } from "./api.js";
import { cancelFile, lookUpFile, PART, summaryOf } from "./batches.js";
import { byId, element, fill, setTitle, terms } from "./dom.js";
import { Rows } from "./rows.js";
import { showCountsSoFar, showSummary } from "./summary.js";
import { Latest, notice } from "./tasks.js";
import { count, hasEnded, moment, plural, total, withControls } from "./words.js";

const POLL_SECONDS = 0.5;
// The state shown for several batches is the first in this list that any of them has.
const STATES = ["running", "queued", "failed", "cancelled", "done"];
const BYTE_ORDER_MARK = "\ufeff"; // Without it, Excel does not read a CSV file as UTF-8.

/** Open the job screen for an uploaded file, given the reply to POST /v1/files. */
export function openFileJobs({ jobs, readings, error }) {
  sessionStorage.setItem("upload", JSON.stringify({ id: jobs[0].id, readings, error }));
  location.hash = `#/jobs/${jobs[0].id}`;
}

export function showJob(screen, id) {
  const stored = JSON.parse(sessionStorage.getItem("upload"));
  const upload = stored?.id === id ? stored : { readings: [] };
  const watching = new Latest(screen, byId("trouble"), "The job could not be read");
  const acting = new Latest(screen, byId("action-trouble"), "That did not work");
  const rows = new Rows(screen);
  let jobs = []; // The statuses of those of the file's batches that exist.

  async function refresh(signal) {
    const answers = await lookUpFile(id, signal);
    const refOf = ({ ref }) => (answers.length > 1 ? ref?.replace(PART, "") : ref);
    jobs = answers.filter((job) => job.state).map((job) => ({ ...job, ref: refOf(job) }));
    byId("job").hidden = !jobs.length;
    if (!jobs.length) throw new Problem({ status: 404, detail: answers[0].error.message });
    const missing = answers.length - jobs.length;
    showProgress(jobs, answers.length);
    showFaults(jobs, missing, upload.error);
    rows.follow(jobs);
    if (!jobs.every(hasEnded)) showCountsSoFar(jobs);
    else if (jobs[0].counts) showSummary(await summaryOf(jobs, signal));
    // A missing batch may still be on its way, unless the file was cancelled.
    const isAwaited = missing && jobs.every((job) => job.state === "done");
    return jobs.every(hasEnded) && !isAwaited;
  }

  byId("cancel").onclick = () =>
    acting.run(async (signal) => {
      await cancelFile(id, signal);
      byId("state").focus();
    });
  for (const choice of byId("downloads").querySelectorAll("button")) {
    choice.onclick = () => acting.run((signal) => download(jobs, choice.value, signal));
  }
  showReadings(upload.readings);
  watching.repeat(refresh, POLL_SECONDS);
}

/** Return the name of the jobs' file, without that of a sheet, or else the first job's ref. */
const nameOf = (jobs) => (jobs.length > 1 ? jobs[0].ref?.replace(/\[[^[]*\]$/, "") : jobs[0].ref);

function showProgress(jobs, batches) {
  const [first] = jobs;
  const state = STATES.find((each) => jobs.some((job) => job.state === each));
  const done = total(jobs, (job) => job.progress?.done ?? Number(job.state === "done"));
  const boards = total(jobs, (job) => job.progress?.total ?? 1);
  const isOver = jobs.every(hasEnded);
  const badge = element("span", { className: `state ${state}` }, state);

  setTitle(nameOf(jobs) || "Job");
  fill(byId("state"), badge, ` ${count(done)} of ${plural(boards, "board")} judged`);
  Object.assign(byId("progress"), { max: boards, value: done, hidden: isOver });
  const facts = [
    ["ID", first.id],
    batches > 1 && ["Batches", count(batches)],
    ["Submitted", moment(first.submitted_at)],
    first.expires_at && ["Kept until", moment(first.expires_at)],
  ];
  fill(byId("facts"), ...terms(facts));
  byId("cancel").parentElement.hidden = isOver;
  byId("downloads").hidden = !isOver;
}

function showFaults(jobs, missing, cut) {
  const failure = jobs.find((job) => job.error)?.error;
  const gone = `${count(missing)} of its batches have expired, or have not been sent.`;
  fill(
    byId("faults"),
    cut && notice("The file could not be read to its end", withControls(cut.message)),
    missing && notice("This is only part of the file", gone),
    failure && notice("The job failed", failure.message),
  );
}

function showReadings(readings) {
  const sentence = ({ form, sheet, choices }) =>
    `${sheet ? `${sheet}: ` : ""}${[form, ...Object.values(choices)].join("; ")}`;
  byId("reading").hidden = !readings.length;
  fill(byId("readings"), ...readings.map((reading) => element("li", {}, sentence(reading))));
}

/** Fetch a report and save it. A plain link would have to expose the token in its URL. */
async function download(jobs, format, signal) {
  const ids = jobs.map((job) => job.id);
  const name = nameOf(jobs)?.replace(/(\.\w+)?(\.gz)?(\[.*\])?$/, "") || ids[0];
  const note = byId("downloading");
  fill(note, "Downloading…");
  try {
    const options = { body: JSON.stringify({ ids }), signal, as: "blob" };
    const report = await request("POST", `v1/reports?format=${format}`, options);
    const parts = format === "csv" ? [BYTE_ORDER_MARK, report] : [report];
    const href = URL.createObjectURL(new Blob(parts, { type: report.type }));
    element("a", { href, download: `${name}-checked.${format}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } finally {
    if (!signal.aborted) fill(note);
  }
}
