// The editable board: an input field for each cell, laid over the gateway's drawing. A field shows
// its value until the next drawing arrives, so typing never waits for the gateway.

import { element } from "./dom.js";
import { picture } from "./drawing.js";

const CELL = 40; // The width of a cell, in the SVG's units.
const STEPS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

export class Grid {
  cursor = 0;
  #size = 0;
  #layer = element("div", { className: "cells", role: "group", ariaLabel: "Cells" });
  #fields = [];

  /** `on` has the callbacks `type(text)`, `erase()`, `backspace()` and `move()`. */
  constructor(frame, on) {
    Object.assign(this, { frame, on });
    this.#layer.setAttribute("aria-describedby", "keys");
    frame.append(this.#layer);
  }

  nameOf(at) {
    return `r${Math.floor(at / this.#size) + 1}c${(at % this.#size) + 1}`;
  }

  /** Show each cell's value. `locked` says for each whether it is a given that must stay. */
  setCells(values, locked, marks) {
    if (values.length !== this.#fields.length) this.#rebuild(values.length);
    this.#fields.forEach((field, at) => {
      if (field.defaultValue !== values[at]) field.classList.add("undrawn");
      field.value = field.defaultValue = values[at];
      field.ariaReadOnly = locked[at];
      field.title = marks[at] && !values[at] ? `Marks: ${[...marks[at]].join(" ")}` : "";
    });
  }

  moveBy(cells) {
    this.moveTo(this.cursor + cells);
  }

  /** Move the cursor, and the focus too if that is in the grid. */
  moveTo(at) {
    this.cursor = Math.max(0, Math.min(at, this.#fields.length - 1));
    this.#fields.forEach((field, each) => (field.tabIndex = each === this.cursor ? 0 : -1));
    if (this.#layer.contains(document.activeElement)) this.#fields[this.cursor].focus();
  }

  show({ svg, row }) {
    const drawing = picture(svg);
    const { x, width } = drawing.viewBox.baseVal;
    this.frame.style.setProperty("--margin", -x / width);
    this.frame.style.setProperty("--cell", CELL / width);
    drawing.ariaHidden = true; // Screen readers get the same facts from the fields and verdict.
    this.frame.querySelector("svg")?.remove();
    this.frame.prepend(drawing);

    const faults = [...row.conflicts.flatMap((each) => each.cells), ...(row.mistakes ?? [])];
    const wrong = new Set(faults.map(([r, c]) => r * this.#size + c));
    this.#fields.forEach((field, at) => {
      field.classList.remove("undrawn");
      field.ariaInvalid = wrong.has(at);
    });
  }

  #rebuild(cells) {
    const hadFocus = this.#layer.contains(document.activeElement);
    this.#size = Math.sqrt(cells);
    this.#fields = Array.from({ length: cells }, (_, at) => this.#field(at));
    this.#layer.replaceChildren(...this.#fields);
    this.moveTo(0);
    if (hadFocus) this.#fields[0].focus();
    this.frame.querySelector("svg")?.remove();
    this.frame.style.setProperty("--size", this.#size);
  }

  #field(at) {
    const field = element("input", {
      ariaLabel: this.nameOf(at),
      inputMode: "none", // A phone's own keyboard would cover the keypad and the verdict.
      autocomplete: "off",
      spellcheck: false,
    });
    field.onfocus = () => {
      field.select();
      if (at === this.cursor) return;
      this.moveTo(at);
      this.on.move();
    };
    field.onkeydown = (event) => this.#press(event);
    field.oninput = ({ data, inputType }) => {
      field.value = field.defaultValue;
      if (inputType.startsWith("delete")) this.on.erase();
      else if (data) this.on.type(data);
    };
    return field;
  }

  #press(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const [size, { key }] = [this.#size, event];
    const step = STEPS[key] ?? { Home: [0, -size], End: [0, size] }[key];
    if (step) {
      const within = (line) => Math.max(0, Math.min(line, size - 1));
      const [row, column] = [Math.floor(this.cursor / size), this.cursor % size];
      this.moveTo(within(row + step[0]) * size + within(column + step[1]));
      this.on.move();
    } else if (key === "Backspace") this.on.backspace();
    else if (key === "Delete") this.on.erase();
    else return;
    event.preventDefault();
  }
}
