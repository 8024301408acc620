// The Board screen. The gateway checks the board's rules at each keystroke. Each question button,
// such as Hint, submits a job for a worker.

import { get, jobPath, post, Problem, request } from "./api.js";
import { button, byId, element, fill, link, queryOf } from "./dom.js";
import { caption } from "./drawing.js";
import { EXAMPLES } from "./examples.js";
import { Grid } from "./grid.js";
import { Latest, pause } from "./tasks.js";
import { currentToken } from "./token.js";
import { hasEnded, plural } from "./words.js";

const SYMBOLS = "123456789ABCDEFGHIJKLMNOP";
const TYPING_SECONDS = 0.04;
const QUESTIONS = {
  "Count solutions": { check: "solutions" },
  Mistakes: { include: ["mistakes"] },
  "Ambiguous cells": { include: ["ambiguity"] },
  Difficulty: { include: ["difficulty"] },
  Hint: { include: ["hint"] },
  Culprits: { include: ["culprits"] },
  "Redundant givens": { include: ["redundant"] },
};

export function showBoard(screen) {
  const judging = new Latest(screen, byId("trouble"), "This board could not be judged");
  const reading = new Latest(screen, byId("paste-trouble"), "No board could be read from that");
  const keys = byId("keys").textContent;
  const grid = new Grid(byId("grid"), (board) => edit({ board }), (why) => fill(byId("keys"), why));
  let job;

  function load(next) {
    job = next;
    grid.load(job.board, job.symbols ?? SYMBOLS.slice(0, Math.sqrt(job.board.length)));
    fill(byId("verdict"));
    edit({});
  }

  function edit(fields) {
    job = { ...job, ...fields };
    sessionStorage.setItem("board", JSON.stringify(job));
    grid.lock(job.puzzle);
    byId("lock").checked = Boolean(job.puzzle);
    fill(byId("keys"), keys);
    fill(byId("paste-note"));
    reading.stop();
    judge(job, async (signal) => {
      await pause(TYPING_SECONDS);
      return post("v1/drawings", job, signal);
    });
  }

  function ask(question) {
    const asked = { ...job, ...question };
    const needsGivens = question.include?.includes("mistakes") && !job.puzzle;
    const advice = "With no givens locked, every value counts as one. Lock them, then type on.";
    judge(asked, (signal) => answerTo(asked, signal), needsGivens && advice);
  }

  function judge(asked, drawingFor, advice) {
    const verdict = byId("verdict");
    byId("curl").value = curlFor(asked);
    fill(byId("copied"));
    judging.run(async (signal) => {
      verdict.ariaBusy = true;
      try {
        const drawn = await drawingFor(signal);
        grid.show(drawn);
        byId("curl").value = curlFor(asked); // A token may have been given meanwhile.
        fill(verdict, ...caption(drawn), advice && element("p", { className: "quiet" }, advice));
      } catch (error) {
        if (!signal.aborted) fill(verdict); // The old verdict is for another board or question.
        throw error;
      } finally {
        if (!signal.aborted) verdict.ariaBusy = false;
      }
    });
  }

  async function read(signal) {
    const body = byId("pasted").value;
    const path = `v1/files/preview?${queryOf(byId("paste"))}`;
    const { first, boards } = await request("POST", path, { body, signal }).catch((error) => {
      byId("alphabet").open ||= /--blanks|--symbols/.test(error.message);
      throw error;
    });
    load(spelt(first));
    fill(byId("paste-note"), boards > 1 && `This is the first of ${plural(boards, "board")}.`);
  }

  function paste(event) {
    const text = event.clipboardData.getData("text");
    if (event.target !== byId("pasted") && text.trim().length < 2) return;
    event.preventDefault();
    byId("pasted").value = text;
    reading.run(read);
  }

  const buttons = (choices, choose) =>
    Object.entries(choices).map(([name, choice]) => button(name, () => choose(choice)));
  byId("examples").append(...buttons(EXAMPLES, load));
  byId("questions").append(...buttons(QUESTIONS, ask));
  byId("questions").firstChild.className = "primary";
  byId("clear").onclick = () => load(emptyBoard(Number(byId("size").value)));
  byId("lock").onchange = ({ target }) => edit({ puzzle: target.checked ? job.board : undefined });
  byId("grid").onpaste = byId("pasted").onpaste = paste;
  byId("paste").onsubmit = (event) => {
    event.preventDefault();
    reading.run(read);
  };
  byId("copy").onclick = copyCurl;
  load(JSON.parse(sessionStorage.getItem("board")) ?? emptyBoard(9));
}

const emptyBoard = (size) => spelt({ board: Array(size).fill(Array(size).fill(0)) });

/**
 * Convert a job whose boards are rows of numbers into one whose boards are strings. Above 9×9 the
 * job names its symbols, so that the gateway does not have to guess them.
 */
function spelt({ board, puzzle, rules, symbols }) {
  const usual = SYMBOLS.slice(0, board.length);
  const letters = [".", ...(symbols ?? usual)];
  const text = (rows) => rows?.flat().map((value) => letters[value]).join("");
  symbols ??= board.length > 9 ? usual : undefined;
  return { board: text(board), puzzle: text(puzzle), symbols, rules };
}

async function answerTo(job, signal) {
  const include = [...(job.include ?? []), "job"];
  let status = await post("v1/jobs?wait=1", { ...job, include }, signal);
  while (!hasEnded(status)) {
    const places = [link(`#/jobs/${status.id}`, "the job"), " or ", link("#/queue", "the queue")];
    fill(byId("verdict"), element("p", {}, "Waiting for a worker. See ", ...places, "."));
    byId("verdict").ariaBusy = false;
    status = await get(`${jobPath(status.id)}?wait=20`, signal);
  }
  if (status.state !== "done") {
    throw new Problem({ status: 422, detail: status.error?.message ?? "The job was cancelled." });
  }
  return (await get(`${jobPath(status.id)}/drawings`, signal)).drawings[0];
}

function curlFor(job) {
  const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  const token = currentToken() ? ' -H "Authorization: Bearer $SUDOKUQ_API_TOKEN"' : "";
  const address = new URL("v1/jobs?wait=30", location.href).href;
  return `curl -s ${quoted(address)}${token} -d ${quoted(JSON.stringify(job))}`;
}

async function copyCurl() {
  const [line, note] = [byId("curl"), byId("copied")];
  try {
    await navigator.clipboard.writeText(line.value);
    fill(note, "Copied.");
  } catch {
    // Over plain HTTP, a browser allows clipboard access only to a page on loopback.
    line.focus();
    line.select();
    fill(note, "It is selected: press Ctrl+C or ⌘C.");
  }
}
