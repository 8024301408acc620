// Calls the gateway's public API. Paths are relative, so that a proxy may serve it under a prefix.

import { currentToken, replaceToken } from "./token.js";

/** An error from the gateway (an RFC 9457 problem document). Its status is 0 if no reply came. */
export class Problem extends Error {
  constructor({ status, detail }) {
    super(detail);
    this.status = status;
  }

  /** Whether the error is transient, so that a retry may succeed. */
  get willPass() {
    return [0, 408, 429].includes(this.status) || this.status >= 500;
  }
}

export const get = (path, signal) => request("GET", path, { signal });

export const post = (path, document, signal) =>
  request("POST", path, { body: JSON.stringify(document), signal });

export const jobPath = (id) => `v1/jobs/${encodeURIComponent(id)}`;

/**
 * Send a request and return the reply's body, read `as` "json" or "blob". After a 401, ask the user
 * for a token and retry. Throw a Problem for any other failure, or the abort reason of `signal`.
 */
export async function request(method, path, { body, headers, signal, as = "json" }) {
  const token = currentToken();
  const options = { method, body, signal, cache: "no-store", headers: { ...headers } };
  if (token) options.headers.Authorization = `Bearer ${token}`;
  let problem;
  try {
    const response = await fetch(path, options);
    if (response.ok) return await response[as]();
    problem = await problemIn(response);
  } catch {
    const detail = "No whole reply came. See that the gateway is running, and that you are online.";
    problem = new Problem({ status: 0, detail });
  } finally {
    signal.throwIfAborted();
  }
  if (problem.status !== 401) throw problem;
  if (!(await replaceToken(token))) {
    throw new Problem({ status: 401, detail: "This gateway answers only those who have one." });
  }
  return request(method, path, { body, headers, signal, as });
}

async function problemIn(response) {
  const { status, statusText, headers } = response;
  const isOurs = headers.get("Content-Type") === "application/problem+json";
  const detail = `A proxy answered ${status} ${statusText}`;
  return new Problem(isOurs ? await response.json() : { status, detail });
}
