// Shows the screen that the address names, such as #/jobs/ID.

import { showBoard } from "./board.js";
import { byId, setTitle } from "./dom.js";
import { showFile } from "./file.js";
import { showJob } from "./job.js";
import { showJobs } from "./jobs.js";
import { showQueue } from "./queue.js";

const SCREENS = { board: showBoard, file: showFile, jobs: showJobs, queue: showQueue };
let shown = new AbortController();

function show() {
  const [, asked, id, query] = location.hash.match(/^#\/(\w+)\/?([^?]*)(.*)/) ?? [];
  const name = Object.hasOwn(SCREENS, asked) ? asked : "board";
  const isOneJob = name === "jobs" && id;
  shown.abort();
  shown = new AbortController();

  const template = byId(`${isOneJob ? "job" : name}-screen`);
  document.querySelector("main").replaceChildren(template.content.cloneNode(true));
  for (const tab of document.querySelectorAll("nav a")) {
    tab.ariaCurrent = tab.hash === `#/${name}` ? "page" : null;
  }
  const heading = document.querySelector("h1");
  heading.tabIndex = -1;
  setTitle(heading.textContent);

  if (isOneJob) showJob(shown.signal, id.replace(/%3A/gi, ":"));
  else SCREENS[name](shown.signal, new URLSearchParams(query));
  return heading;
}

addEventListener("hashchange", () => show().focus());
show();
