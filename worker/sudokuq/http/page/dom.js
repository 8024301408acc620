// Helpers that create and find elements. Strings are inserted as text nodes, never as markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

export const link = (href, text) => element("a", { href }, text);

export const button = (text, onclick) => element("button", { type: "button", onclick }, text);

/**
 * Replace the children of `parent`, skipping falsy ones. If nothing would change, do nothing, so
 * that selected text stays selected and screen readers do not announce it again.
 */
export function fill(parent, ...children) {
  const next = parent.cloneNode();
  next.append(...children.filter(Boolean));
  next.normalize();
  parent.normalize();
  if (!next.isEqualNode(parent)) parent.replaceChildren(...next.childNodes);
}

/** Return the entries of a <dl>, from pairs of a name and a value. */
export function terms(pairs) {
  const term = ([name, value]) =>
    element("div", {}, element("dt", {}, name), element("dd", {}, value));
  return pairs.filter(Boolean).map(term);
}

/** Return a query string of the form's non-empty fields and the [name, value] pairs in `more`. */
export function queryOf(form, ...more) {
  const given = [...new FormData(form)].filter(([, value]) => value.trim());
  return new URLSearchParams([...more, ...given]).toString();
}

export function setTitle(title) {
  fill(document.querySelector("h1"), title);
  document.title = `${title} · sudokuq`;
}
