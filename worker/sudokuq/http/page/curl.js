// Shows the board's job as a command for a terminal.

import { byId, fill } from "./dom.js";
import { currentToken } from "./token.js";

export function showCurl(job) {
  const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  const token = currentToken() ? ' -H "Authorization: Bearer $SUDOKUQ_API_TOKEN"' : "";
  const address = new URL("v1/jobs?wait=30", location.href).href;
  byId("curl").value = `curl -s ${quoted(address)}${token} -d ${quoted(JSON.stringify(job))}`;
  fill(byId("copied"));
}

export async function copyCurl() {
  const [line, note] = [byId("curl"), byId("copied")];
  try {
    await navigator.clipboard.writeText(line.value);
    fill(note, "Copied.");
  } catch {
    // Over plain HTTP, a browser allows clipboard access only to a page on loopback.
    line.focus();
    line.select();
    fill(note, "It is selected: press Ctrl+C or ⌘C.");
  }
}
