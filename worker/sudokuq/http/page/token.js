// The bearer token: asked for when the gateway refuses a request, and kept for this tab.

import { byId } from "./dom.js";

const [dialog, field, forget] = ["token-dialog", "token", "forget-token"].map(byId);
let asking = null;
let isPutOff = false; // Or each keystroke on the board would ask again.

export const currentToken = () => sessionStorage.getItem("token");

export const allowAsking = () => (isPutOff = false);

/** Whether there is now a token to try in place of the `refused` one. */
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
