// Turns the gateway's SVG and description of a board into elements. The page draws nothing itself.

import { element } from "./dom.js";
import { withControls } from "./words.js";

// The Content Security Policy lets markup in only through this Trusted Types policy. It is used
// only for the gateway's SVG, in which all text is escaped.
const trusted = { createHTML: (svg) => svg };
const policy = window.trustedTypes?.createPolicy("drawing", trusted) ?? trusted;

export function picture(svg) {
  return new DOMParser().parseFromString(policy.createHTML(svg), "image/svg+xml").documentElement;
}

/** `isAside` says that this is no verdict on the board, but a step or the solution. */
export function caption({ headline, sentences, is_problem, row, isAside }) {
  // A board can break no rule and still be wrong, so a tick needs more than that.
  const areEntriesRight = row.mistakes || !row.job?.puzzle;
  const isFine = !isAside && (row.solved || (row.solutions === "one" && areEntriesRight));
  const tone = is_problem ? "is-problem" : isFine ? "is-fine" : "";
  const items = sentences.map((sentence) => element("li", {}, withControls(sentence)));
  const list = items.length && element("ul", {}, ...items);
  return [element("p", { className: `headline ${tone}` }, headline), list];
}
