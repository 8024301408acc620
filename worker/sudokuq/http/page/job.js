// The screen of one job. If the job is one of the batches of a file, it shows them all together.

import { jobPath, post, Problem, request } from "./api.js";
import { byId, element, fill, setTitle, terms } from "./dom.js";
import { Rows } from "./rows.js";
import { Latest, notice } from "./tasks.js";
import { count, hasEnded, moment, plural, total } from "./words.js";

// The refs of a file's batches end like " (part 2 of 3)". A file has at most 10,000 batches.
const PART = / \(part (\d+) of ([1-9]\d{0,3}|10000)\)$/;
const POLL_SECONDS = 0.5;
// The state shown for several batches is the first in this list that any of them has.
const STATES = ["running", "queued", "failed", "cancelled", "done"];
const SOLUTIONS = {
  one: "One solution",
  many: "Many solutions",
  none: "No solution",
  unknown: "Out of budget",
};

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
  let ids = [id];
  let jobs = []; // The statuses of the jobs in `ids` that exist.

  async function refresh(signal) {
    const lookUp = async () => (await post("v1/jobs/lookup", { ids }, signal)).jobs;
    let answers = await lookUp();
    if (ids.length === 1) {
      ids = batchesWith(answers[0]);
      if (ids.length > 1) answers = await lookUp();
    }
    const nameOf = ({ ref }) => (ids.length > 1 ? ref?.replace(PART, "") : ref);
    jobs = answers.filter((job) => job.state).map((job) => ({ ...job, ref: nameOf(job) }));
    byId("job").hidden = !jobs.length;
    if (!jobs.length) throw new Problem({ status: 404, detail: answers[0].error.message });
    showProgress(jobs, ids.length);
    showFaults(jobs, ids.length - jobs.length, upload.error);
    rows.follow(jobs);
    return jobs.every(hasEnded);
  }

  byId("cancel").onclick = () =>
    acting.run(async (signal) => {
      for (const job of jobs) {
        if (!hasEnded(job)) await request("DELETE", jobPath(job.id), { signal });
      }
      byId("state").focus();
    });
  for (const choice of byId("downloads").querySelectorAll("button")) {
    const found = () => jobs.map((job) => job.id);
    choice.onclick = () => acting.run((signal) => download(found(), choice.value, signal));
  }
  showReadings(upload.readings);
  watching.repeat(refresh, POLL_SECONDS);
}

/** Return the IDs of all batches from the same file as this job: ID, ID.2 and so on. */
function batchesWith({ id, ref }) {
  const [, number, length] = ref?.match(PART) ?? [];
  const suffix = number === "1" ? "" : `.${number}`;
  if (!number || !id.endsWith(suffix) || Number(number) > Number(length)) return [id];
  const first = id.slice(0, id.length - suffix.length);
  return Array.from({ length }, (_, at) => (at ? `${first}.${at + 1}` : first));
}

function showProgress(jobs, batches) {
  const [first] = jobs;
  const state = STATES.find((each) => jobs.some((job) => job.state === each));
  const done = total(jobs, (job) => job.progress?.done ?? Number(job.state === "done"));
  const boards = total(jobs, (job) => job.progress?.total ?? 1);
  const isOver = jobs.every(hasEnded);
  const badge = element("span", { className: `state ${state}` }, state);

  setTitle((batches > 1 ? first.ref?.replace(/(\[[^[]*\])?$/, "") : first.ref) || "Job");
  fill(byId("state"), badge, ` ${count(done)} of ${plural(boards, "board")} judged`);
  Object.assign(byId("progress"), { max: boards, value: done, hidden: isOver });
  fill(byId("counts"), ...terms(first.counts ? countsOf(jobs) : []));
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

function countsOf(jobs) {
  const sum = (name) => total(jobs, ({ counts }) => counts?.[name] ?? 0);
  const solved = (name) => total(jobs, ({ counts }) => counts?.solutions?.[name] ?? 0);
  const always = [["Valid", sum("valid")], ["Invalid", sum("invalid")]];
  const others = [
    ["Malformed", sum("malformed")],
    ["Failed", sum("failed")],
    ["Solved", sum("solved")],
    ...Object.entries(SOLUTIONS).map(([name, title]) => [title, solved(name)]),
  ];
  const shown = [...always, ...others.filter(([, number]) => number)];
  return shown.map(([title, number]) => [title, count(number)]);
}

function showFaults(jobs, missing, cut) {
  const failure = jobs.find((job) => job.error)?.error;
  const gone = `${count(missing)} of its batches have expired, or were never accepted.`;
  fill(
    byId("faults"),
    cut && notice("The file could not be read to its end", cut.message),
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
async function download(ids, format, signal) {
  const note = byId("downloading");
  fill(note, "Downloading…");
  try {
    const options = { body: JSON.stringify({ ids }), signal, as: "blob" };
    const href = URL.createObjectURL(await request("POST", `v1/reports?format=${format}`, options));
    element("a", { href, download: `sudokuq-${ids[0]}.${format}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } finally {
    if (!signal.aborted) fill(note);
  }
}
