// Making and finding elements. Text only ever goes in as text, so none of it can become markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

export const link = (href, text) => element("a", { href }, text);

export const button = (text, onclick) => element("button", { type: "button", onclick }, text);

/** What has not changed is left alone, so it keeps its selection and is not read out again. */
export function fill(parent, ...children) {
  const next = parent.cloneNode();
  next.append(...children.filter(Boolean));
  next.normalize();
  parent.normalize();
  if (!next.isEqualNode(parent)) parent.replaceChildren(...next.childNodes);
}

/** The entries of a <dl>, from pairs of a name and a value. */
export function terms(pairs) {
  const term = ([name, value]) =>
    element("div", {}, element("dt", {}, name), element("dd", {}, value));
  return pairs.filter(Boolean).map(term);
}

/** A form's fields that are filled in, as parameters. */
export function queryOf(form, ...more) {
  const given = [...new FormData(form)].filter(([, value]) => value.trim());
  return new URLSearchParams([...more, ...given]).toString();
}

export function setTitle(title) {
  fill(document.querySelector("h1"), title);
  document.title = `${title} · sudokuq`;
}
