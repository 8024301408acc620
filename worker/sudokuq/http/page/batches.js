// A large file is split into several batches, which the page treats as one job.

import { jobPath, post, request } from "./api.js";
import { hasEnded } from "./words.js";

// The refs of a file's batches end like " (part 2 of 3)". A file has at most 10,000 batches.
export const PART = / \(part (\d+) of ([1-9]\d{0,3}|10000)\)$/;

/** Return the IDs of all batches from the same file as this job: ID, ID.2 and so on. */
export function batchesWith({ id, ref }) {
  const [, number, length] = ref?.match(PART) ?? [];
  const suffix = number === "1" ? "" : `.${number}`;
  if (!number || !id.endsWith(suffix) || Number(number) > Number(length)) return [id];
  const first = id.slice(0, id.length - suffix.length);
  return Array.from({ length }, (_, at) => (at ? `${first}.${at + 1}` : first));
}

/** Return the answer for each batch of the job's file. One that is not found has no `state`. */
export async function lookUpFile(id, signal) {
  const lookUp = async (ids) => (await post("v1/jobs/lookup", { ids }, signal)).jobs;
  const answers = await lookUp([id]);
  const ids = batchesWith(answers[0]);
  return ids.length > 1 ? lookUp(ids) : answers;
}

export async function cancelFile(id, signal) {
  for (const job of await lookUpFile(id, signal)) {
    if (job.state && !hasEnded(job)) await request("DELETE", jobPath(job.id), { signal });
  }
}

export const summaryOf = (jobs, signal) =>
  post("v1/summaries", { ids: jobs.map((job) => job.id) }, signal);
