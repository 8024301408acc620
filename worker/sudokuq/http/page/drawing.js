// Turns the gateway's SVG and description of a board into elements. The page draws nothing itself.

import { element } from "./dom.js";

// The Content Security Policy lets markup in only through this Trusted Types policy. It is used
// only for the gateway's SVG, in which all text is escaped.
const trusted = { createHTML: (svg) => svg };
const policy = window.trustedTypes?.createPolicy("drawing", trusted) ?? trusted;

export function picture(svg) {
  return new DOMParser().parseFromString(policy.createHTML(svg), "image/svg+xml").documentElement;
}

export function caption({ headline, sentences, is_problem }) {
  const className = `headline ${is_problem ? "is-problem" : "is-fine"}`;
  const items = sentences.map((sentence) => element("li", {}, sentence));
  return [element("p", { className }, headline), items.length && element("ul", {}, ...items)];
}
