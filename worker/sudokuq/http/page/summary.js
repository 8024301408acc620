// Shows a job's counts while it runs, and the gateway's summary once it has ended.

import { byId, element, fill, terms } from "./dom.js";
import { count, total, withControls } from "./words.js";

const COUNTS = { invalid: "Invalid", malformed: "Malformed", failed: "Failed" };
const SOLUTIONS = { none: "No solution", many: "Many solutions", unknown: "Out of budget" };

export function showCountsSoFar(jobs) {
  showTiles(faultsIn(jobs.map((job) => job.counts)));
}

export function showSummary(summary) {
  const { problems, counts, duplicates, with_mistakes, lines, table } = summary;
  fill(byId("summary"), headlineOf(summary));
  showTiles([
    ["Problems", problems],
    ...faultsIn([counts]),
    ["With mistakes", with_mistakes],
    ["Duplicates", duplicates],
    ["Solved", counts.solved],
  ]);
  fill(byId("details"), ...lines.map((line) => element("li", {}, withControls(line))));
  fill(byId("groups"), table && tableOf(table));
  byId("see-duplicates").hidden = !duplicates;
}

export function headlineOf({ headline, problems, complete }) {
  const tone = problems ? "is-problem" : complete ? "is-fine" : "";
  return element("p", { className: `headline ${tone}` }, headline);
}

function faultsIn(allCounts) {
  const sums = (titles, pick) =>
    Object.entries(titles).map(([name, title]) => [
      title,
      total(allCounts, (counts) => pick(counts)?.[name] ?? 0),
    ]);
  return [...sums(COUNTS, (counts) => counts), ...sums(SOLUTIONS, (counts) => counts?.solutions)];
}

function showTiles(pairs) {
  const shown = pairs.filter(([, number]) => number);
  fill(byId("counts"), ...terms(shown.map(([title, number]) => [title, count(number)])));
}

function tableOf([header, ...rows]) {
  const heading = (scope) => (text) => element("th", { scope }, text);
  const rowOf = ([name, ...cells]) =>
    element("tr", {}, heading("row")(name), ...cells.map((cell) => element("td", {}, cell)));
  const head = element("thead", {}, element("tr", {}, ...header.map(heading("col"))));
  return element("table", {}, head, element("tbody", {}, ...rows.map(rowOf)));
}
