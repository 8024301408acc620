// The questions that the Board screen can ask a worker, and what a person can do with an answer.

import { get, jobPath, post, Problem } from "./api.js";
import { hasEnded } from "./words.js";

// These are about the player's entries, so asking one switches to solving.
export const FOR_PLAYERS = {
  Hint: ["hint", "mistakes"],
  Mistakes: ["mistakes"],
  Candidates: ["candidates"],
  Steps: ["steps", "mistakes"],
};
export const FOR_SETTERS = {
  "Count solutions": ["culprits"],
  Difficulty: ["difficulty"],
  "Ambiguous cells": ["ambiguity"],
  "Redundant givens": ["redundant"],
  Symmetry: ["symmetry"],
  Solution: [],
};

/** Return the job that asks for the answers in `include`. With none, it asks for the solution. */
export function jobAsking(job, include) {
  const { puzzle, symbols, rules } = job;
  if (!include.length) return { board: puzzle ?? job.board, symbols, rules, check: "solutions" };
  // An answer must not call a board fine without having looked at its entries and marks.
  const checksEntries = puzzle && puzzle !== job.board && !include.includes("candidates");
  const checksMarks = job.marks && include.includes("mistakes");
  const all = [...include, checksEntries && "mistakes", checksMarks && "wrong_marks"];
  return { ...job, include: [...new Set(all.filter(Boolean))] };
}

/** Submit a job, wait for it and return its ID. `onWait` gets the ID if no worker is free. */
export async function answered(job, signal, onWait) {
  const include = [...(job.include ?? []), "job"];
  let status = await post("v1/jobs?wait=1", { ...job, include, priority: "high" }, signal);
  while (!hasEnded(status)) {
    onWait(status.id);
    status = await get(`${jobPath(status.id)}?wait=20`, signal);
  }
  if (status.state !== "done") {
    throw new Problem({ status: 422, detail: status.error?.message ?? "The job was cancelled." });
  }
  return status.id;
}

export async function drawingOf(id, step, signal) {
  const query = step === undefined ? "" : `?step=${step}`;
  return (await get(`${jobPath(id)}/drawings${query}`, signal)).drawings[0];
}

/** Return the changes that a verdict suggests, each as [name, layer, [cell, text] pairs]. */
export function suggestions({ hint, ambiguity, candidates }, { symbols }) {
  const symbolOf = (value) => symbols[value - 1];
  const indexOf = ([row, column]) => row * symbols.length + column;
  const pairOf = ({ cell, value }) => [indexOf(cell), symbolOf(value)];
  const marks = candidates?.flat().map((values, at) => [at, values.map(symbolOf).join("")]);
  return [
    hint && ["Place it", "entries", [pairOf(hint)]],
    ambiguity && ["Add these givens", "givens", ambiguity.repair.map(pairOf)],
    marks && ["Use as my marks", "marks", marks.filter(([, text]) => text)],
  ].filter(Boolean);
}
