// One job, or the batches of one file, which are ID, ID.2 and so on: #/jobs/ID?batches=2.

import { jobPath, post, Problem, request } from "./api.js";
import { byId, element, fill, setTitle, terms } from "./dom.js";
import { Rows } from "./rows.js";
import { Latest, notice } from "./tasks.js";
import { count, hasEnded, moment, plural, total } from "./words.js";

const MOST_BATCHES = 10_000;
const POLL_SECONDS = 0.5;
const STATES = ["running", "queued", "failed", "cancelled", "done"]; // The first speaks for all.
const SOLUTIONS = {
  one: "One solution",
  many: "Many solutions",
  none: "No solution",
  unknown: "Out of budget",
};

/** It takes the reply to POST /v1/files. A shared address must say if the file broke off. */
export function openFileJobs({ jobs, readings, error }) {
  const query = [jobs.length > 1 && `batches=${jobs.length}`, error && "cut"].filter(Boolean);
  sessionStorage.setItem("upload", JSON.stringify({ id: jobs[0].id, readings, error }));
  location.hash = `#/jobs/${jobs[0].id}${query.length ? "?" : ""}${query.join("&")}`;
}

export function showJob(screen, id, query) {
  const length = Math.min(Math.max(parseInt(query.get("batches")) || 1, 1), MOST_BATCHES);
  const ids = Array.from({ length }, (_, at) => (at ? `${id}.${at + 1}` : id));
  const stored = JSON.parse(sessionStorage.getItem("upload"));
  const upload = stored?.id === id ? stored : { readings: [] };
  const watching = new Latest(screen, byId("trouble"), "The job could not be read");
  const acting = new Latest(screen, byId("action-trouble"), "That did not work");
  const rows = new Rows(screen);
  const known = new Map();
  const openIds = () => ids.filter((each) => !known.has(each) || !hasEnded(known.get(each)));

  async function refresh(signal) {
    const answers = (await post("v1/jobs/lookup", { ids: openIds() }, signal)).jobs;
    for (const answer of answers) known.set(answer.id, answer);
    const jobs = ids.map((each) => known.get(each)).filter((job) => job?.state);
    byId("job").hidden = !jobs.length;
    if (!jobs.length) throw new Problem({ status: 404, detail: answers[0].error.message });
    showProgress(jobs);
    showFaults(jobs, ids.length - jobs.length, query.has("cut"), upload.error);
    rows.follow(jobs);
    return jobs.every(hasEnded);
  }

  byId("cancel").onclick = () =>
    acting.run(async (signal) => {
      for (const each of openIds()) await request("DELETE", jobPath(each), { signal });
      byId("state").focus();
    });
  for (const choice of byId("downloads").querySelectorAll("button")) {
    const found = () => ids.filter((each) => known.get(each).state);
    choice.onclick = () => acting.run((signal) => download(found(), choice.value, signal));
  }
  showReadings(upload.readings);
  watching.repeat(refresh, POLL_SECONDS);
}

function showProgress(jobs) {
  const [first] = jobs;
  const state = STATES.find((each) => jobs.some((job) => job.state === each));
  const done = total(jobs, (job) => job.progress?.done ?? Number(job.state === "done"));
  const boards = total(jobs, (job) => job.progress?.total ?? 1);
  const isOver = jobs.every(hasEnded);
  const badge = element("span", { className: `state ${state}` }, state);

  setTitle(first.ref || "Job");
  fill(byId("state"), badge, ` ${count(done)} of ${plural(boards, "board")} judged`);
  Object.assign(byId("progress"), { max: boards, value: done, hidden: isOver });
  fill(byId("counts"), ...terms(first.counts ? countsOf(jobs) : []));
  const facts = [
    ["ID", first.id],
    jobs.length > 1 && ["Batches", count(jobs.length)],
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

function showFaults(jobs, missing, isCut, cause) {
  const failure = jobs.find((job) => job.error)?.error;
  const cut = `Only the boards before that are checked. ${cause?.message ?? ""}`;
  const gone = `${count(missing)} of the file's batches, and their boards, are left out.`;
  fill(
    byId("faults"),
    isCut && notice("The file could not be read to its end", cut),
    missing && notice("Some results have expired", gone),
    failure && notice("The job failed", failure.message),
  );
}

function showReadings(readings) {
  const sentence = ({ form, sheet, choices }) =>
    `${sheet ? `${sheet}: ` : ""}${[form, ...Object.values(choices)].join("; ")}`;
  byId("reading").hidden = !readings.length;
  fill(byId("readings"), ...readings.map((reading) => element("li", {}, sentence(reading))));
}

/** Fetched and then saved, since a plain link could carry a token only in its address. */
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
