// The File screen, which uploads a file unchanged and then opens the screen of its job.

import { Problem, request } from "./api.js";
import { byId, element, fill, queryOf } from "./dom.js";
import { openFileJobs } from "./job.js";
import { Latest } from "./tasks.js";

export function showFile(screen) {
  const sending = new Latest(screen, byId("trouble"), "This file could not be read");
  const [drop, chooser, flags, note] = ["drop", "file", "flags", "sending"].map(byId);

  function send(file) {
    // A retry reuses its Idempotency-Key, so it adds only the batches that were not yet accepted.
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
    chooser.value = ""; // So that the same file can be chosen again, once it is fixed.
  };
  flags.onsubmit = (event) => event.preventDefault();

  // The whole document accepts drops. Otherwise the browser would leave the page to open a file
  // that was dropped outside the drop zone.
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

/** Throw if the file cannot be read. Uploading it would fail as if the gateway were unreachable. */
async function checkIsReadable(file) {
  try {
    await file.slice(0, 1).arrayBuffer();
  } catch {
    const detail = "it is a folder, or has changed since it was chosen. Choose the file again.";
    throw new Problem({ status: 400, detail });
  }
}
