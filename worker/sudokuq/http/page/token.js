// Asks the user for a bearer token when the gateway refuses a request, and keeps it for this tab.

import { byId } from "./dom.js";

const [dialog, field, forget] = ["token-dialog", "token", "forget-token"].map(byId);
let asking = null;
// Whether the user dismissed the dialog. Without this, each keystroke on the board would reopen it.
let isPutOff = false;

export const currentToken = () => sessionStorage.getItem("token");

export const allowAsking = () => (isPutOff = false);

/** Get a token to replace the `refused` one, asking if need be. Return whether there is one. */
export async function replaceToken(refused) {
  if (currentToken() && currentToken() !== refused) return true;
  if (isPutOff) return false;
  asking ??= ask(Boolean(refused)).finally(() => (asking = null));
  return asking;
}

async function ask(wasWrong) {
  keep(null);
  byId("token-refused").hidden = !wasWrong;
  dialog.returnValue = "";
  dialog.showModal();
  await new Promise((resolve) => (dialog.onclose = resolve));
  if (dialog.returnValue) keep(field.value.trim().replace(/^bearer +/i, ""));
  field.value = "";
  isPutOff = !dialog.returnValue;
  return !isPutOff;
}

function keep(token) {
  if (token) sessionStorage.setItem("token", token);
  else sessionStorage.removeItem("token");
  forget.hidden = !token;
}

forget.hidden = !currentToken();
forget.onclick = () => {
  keep(null);
  location.reload();
};
