// Check a file: send it as it is, and go to its job.

import { Problem, request } from "./api.js";
import { byId, element, fill, queryOf } from "./dom.js";
import { openFileJobs } from "./job.js";
import { Latest } from "./tasks.js";

export function showFile(screen) {
  const sending = new Latest(screen, byId("trouble"), "This file could not be read");
  const [drop, chooser, flags, note] = ["drop", "file", "flags", "sending"].map(byId);

  function send(file) {
    // Under the same key, a retry adds only the batches that are not in yet.
    const keys = new Map();
    sending.repeat(async (signal) => {
      // `include=job` keeps the boards, so that the problems can be drawn.
      const query = queryOf(flags, ["name", file.name], ["include", "job"]);
      if (!keys.has(query)) keys.set(query, randomId());
      const headers = { "Idempotency-Key": keys.get(query) };
      fill(note, `Sending and reading ${file.name} `, element("progress", { ariaHidden: true }));
      try {
        await checkIsReadable(file);
        openFileJobs(await request("POST", `v1/files?${query}`, { body: file, headers, signal }));
        return true;
      } catch (error) {
        if (signal.aborted) throw error;
        fill(note);
        byId("reading").open ||= error.status === 422;
        error.message = `${file.name}: ${error.message}`;
        throw error;
      }
    });
  }

  chooser.onchange = () => {
    if (chooser.files.length) send(chooser.files[0]);
    chooser.value = ""; // So that the same file can be chosen again, once it is mended.
  };
  flags.onsubmit = (event) => event.preventDefault();

  // A file that misses the mark would otherwise replace the page.
  function drag(event) {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    drop.classList.toggle("is-under", event.type === "dragover");
    if (event.type !== "drop") return;
    const { files } = event.dataTransfer;
    if (files.length === 1) return send(files[0]);
    sending.stop();
    fill(note, "Drop one file at a time.");
  }
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, drag, { signal: screen });
  }
}

function randomId() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** Or the upload would fail as if the gateway were away. */
async function checkIsReadable(file) {
  try {
    await file.slice(0, 1).arrayBuffer();
  } catch {
    const detail = "it is a folder, or has changed since it was chosen. Choose the file again.";
    throw new Problem({ status: 400, detail });
  }
}
