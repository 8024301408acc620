// The File screen, which uploads a file unchanged and then opens the screen of its job.

import { get, Problem, request } from "./api.js";
import { cancelFile } from "./batches.js";
import { byId, element, fill, queryOf } from "./dom.js";
import { openFileJobs } from "./job.js";
import { Latest } from "./tasks.js";
import { count } from "./words.js";

export function showFile(screen) {
  const sending = new Latest(screen, byId("trouble"), "This file could not be read");
  const [drop, chooser, flags, note, stop] = ["drop", "file", "flags", "sending", "stop"].map(byId);

  function send(file) {
    // A retry reuses its Idempotency-Key, so it adds only the batches that were not yet accepted.
    const keys = new Map();
    stop.onclick = () =>
      sending.run(async (signal) => {
        // The key is also the ID of the first batch.
        for (const key of keys.values()) await cancelFile(key, signal);
        fill(note, `${file.name} was stopped. What was not yet judged is cancelled.`);
        chooser.focus();
        stop.hidden = true;
      });
    sending.repeat(async (signal) => {
      stop.hidden = false;
      // `include=job` keeps the boards, so that the problems can be drawn.
      const query = queryOf(flags, ["name", file.name], ["include", "job"]);
      if (!keys.has(query)) keys.set(query, randomId());
      const headers = { "Idempotency-Key": keys.get(query) };
      fill(note, `Sending and reading ${file.name} `, element("progress", { ariaHidden: true }));
      try {
        await checkIsReadable(file);
        await checkFits(file, signal);
        openFileJobs(await request("POST", `v1/files?${query}`, { body: file, headers, signal }));
        return true;
      } catch (error) {
        if (signal.aborted) throw error;
        fill(note, error.willPass && "Stay on this screen until the whole file is in.");
        stop.hidden = !error.willPass;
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
  // Many answers to one puzzle are no duplicates.
  byId("extract").oninput = ({ target }) => (byId("duplicates").checked &&= !target.checked);
  remember(flags);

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
    stop.hidden = true;
    fill(note, "Drop one file at a time.");
  }
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, drag, { signal: screen });
  }
}

/** Keep the form's choices for this tab, so that a file is checked again in the same way. */
function remember(form) {
  const fields = [...form.querySelectorAll("[name]")];
  const property = (field) => (field.type === "checkbox" ? "checked" : "value");
  const idOf = (field) => field.name + (field.getAttribute("value") ?? "");
  const stored = JSON.parse(sessionStorage.getItem("choices")) ?? {};
  for (const field of fields) field[property(field)] = stored[idOf(field)] ?? field[property(field)];
  byId("reading").open = [...byId("reading").querySelectorAll("[name]")].some((each) => each.value);
  form.oninput = () => {
    const choices = fields.map((field) => [idOf(field), field[property(field)]]);
    sessionStorage.setItem("choices", JSON.stringify(Object.fromEntries(choices)));
  };
  form.onreset = () => sessionStorage.removeItem("choices");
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

/** Throw if the file is too large. Firefox hides a refusal that comes while it is still sending. */
async function checkFits(file, signal) {
  const { max_body } = await get("v1/limits", signal);
  if (file.size <= max_body) return;
  const detail = `it is over the limit of ${count(max_body)} bytes. Split it, or gzip it.`;
  throw new Problem({ status: 413, detail });
}
