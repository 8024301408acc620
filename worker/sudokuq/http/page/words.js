// Formats numbers and times for display, and has small helpers for job statuses.

export const count = (number) => Math.round(number).toLocaleString("en");

export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

export const moment = (time) =>
  new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });

export function duration(seconds) {
  if (seconds < 100) return `${seconds.toFixed(1)} s`;
  return seconds < 6000 ? `${count(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

export const hasEnded = (job) => !["queued", "running"].includes(job.state);

export const total = (items, amountOf) => items.reduce((sum, item) => sum + amountOf(item), 0);
