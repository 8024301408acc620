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

/** Return the job's ID if the text is the address of its screen, or of its status in the API. */
export const idInAddress = (text) =>
  text.trim().match(/^\S*(?:#|\/v1)\/jobs\/([^\s/?]+)\S*$/)?.[1];

/** Replace the command's flags in a message with the labels of the File screen's controls. */
export function withControls(message) {
  const { content } = document.getElementById("file-screen");
  const labelOf = (name) => content.querySelector(`[name="${name}"]`)?.parentElement;
  // Several flags in a row become a list.
  const listed = message.replace(/(?<=--[a-z-]+(?:[= ][^\s-]\S*)?)(?<!,) (?=--)/g, ", ");
  return listed.replace(/(?<![\w-])--([a-z-]+)=?/g, (flag, name) => {
    const words = [...(labelOf(name)?.childNodes ?? [])].filter((node) => node.data?.trim());
    const isOneControl = words.length && name !== "include";
    return isOneControl ? `“${words[0].data.trim()}”${flag.endsWith("=") ? " " : ""}` : flag;
  });
}
