// Submit a board over HTTP and wait for its verdict. Needs Node 18 or later, and no packages.
//   node examples/producer.mjs [BOARD]

import { randomUUID } from "node:crypto";

const gateway = process.env.SUDOKUQ_URL ?? "http://127.0.0.1:8000";
const token = process.env.SUDOKUQ_API_TOKEN;
const board = process.argv[2] ?? "1..1 .... .... ....";

/** POST `body` to the gateway, or GET if there is none, and return the reply. Retry after a 503. */
async function call(path, body) {
  for (let tries = 1; ; tries++) {
    const response = await fetch(gateway + path, {
      method: body ? "POST" : "GET",
      headers: {
        "Content-Type": "application/json",
        ...(token && { Authorization: `Bearer ${token}` }),
      },
      body: body && JSON.stringify(body),
    });
    const reply = await response.json();
    if (response.ok) return reply;
    if (response.status !== 503 || tries === 5) throw new Error(reply.detail);
    const seconds = Number(response.headers.get("Retry-After"));
    await new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
  }
}

// The producer chooses the job's ID, so that a retry cannot create a second job.
let job = await call("/v1/jobs", { id: randomUUID(), board });
while (job.state === "queued" || job.state === "running") {
  job = await call(`/v1/jobs/${job.id}?wait=30`);
}

if (job.state !== "done") throw new Error(job.error?.message ?? job.state);
console.log(`${job.id}: ${job.result.valid ? "valid" : "invalid"}`);
for (const { rule, value, cells } of job.result.conflicts) {
  console.log(`${rule}: ${value} at ${cells.map(([r, c]) => `r${r + 1}c${c + 1}`).join(", ")}`);
}
