// The editable board: an input field for each cell, laid over the gateway's drawing. A field shows
// what was typed until the next drawing arrives, so typing never waits for the gateway.

import { element } from "./dom.js";
import { picture } from "./drawing.js";

const CELL = 40; // The width of a cell, in the SVG's units.
const BLANKS = " .0";
const STEPS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

export class Grid {
  #layer = element("div", { className: "cells", role: "group", ariaLabel: "Cells" });
  #fields = [];
  #givens = [];

  /** `onEdit` gets the board as text, and `onRefusal` a sentence about a key that did nothing. */
  constructor(frame, onEdit, onRefusal) {
    Object.assign(this, { frame, onEdit, onRefusal });
    this.#layer.setAttribute("aria-describedby", "keys");
    frame.append(this.#layer);
  }

  load(board, symbols) {
    this.symbols = [...symbols];
    this.size = this.symbols.length;
    this.#fields = [...board].map((value, at) => this.#field(value, at));
    this.#fields[0].tabIndex = 0;
    const hadFocus = this.#layer.contains(document.activeElement);
    this.#layer.replaceChildren(...this.#fields);
    if (hadFocus) this.#fields[0].focus();
    this.frame.querySelector("svg")?.remove();
    this.frame.style.setProperty("--size", this.size);
  }

  lock(puzzle = "") {
    this.#givens = [...puzzle].map((value) => (value === "." ? "" : value));
    this.#fields.forEach((field, at) => (field.ariaReadOnly = Boolean(this.#givens[at])));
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
    const wrong = new Set(faults.map(([r, c]) => r * this.size + c));
    this.#fields.forEach((field, at) => {
      field.classList.remove("undrawn");
      field.ariaInvalid = wrong.has(at);
    });
  }

  #field(value, at) {
    const field = element("input", {
      ariaLabel: `r${Math.floor(at / this.size) + 1}c${(at % this.size) + 1}`,
      defaultValue: value === "." ? "" : value,
      inputMode: this.symbols.every((symbol) => /\d/.test(symbol)) ? "numeric" : "text",
      autocomplete: "off",
      spellcheck: false,
      tabIndex: -1,
    });
    field.onfocus = () => {
      for (const each of this.#fields) each.tabIndex = each === field ? 0 : -1;
      field.select();
    };
    field.onkeydown = (event) => this.#press(event, at);
    field.oninput = (event) => this.#type(event, at);
    return field;
  }

  #press(event, at) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const { key } = event;
    const [row, column] = [Math.floor(at / this.size), at % this.size];
    const step = STEPS[key] ?? { Home: [0, -this.size], End: [0, this.size] }[key];
    if (step) {
      const within = (line) => Math.max(0, Math.min(line, this.size - 1));
      this.#fields[within(row + step[0]) * this.size + within(column + step[1])].focus();
    } else if (key === "Backspace" || key === "Delete") {
      const hasEntry = this.#fields[at].value && !this.#givens[at];
      const target = key === "Delete" || hasEntry ? at : Math.max(at - 1, 0);
      this.#fields[target].focus();
      this.#write(target, "");
    } else return;
    event.preventDefault();
  }

  /** Write typed text into the cells. This uses `input` because phones report no key on keydown. */
  #type({ data, inputType }, start) {
    this.#fields[start].value = this.#fields[start].defaultValue;
    if (inputType.startsWith("delete")) this.#write(start, "");
    for (const [after, key] of [...(data ?? "")].slice(0, this.size ** 2 - start).entries()) {
      const spellings = [key, key.toUpperCase(), key.toLowerCase()];
      const symbol = spellings.find((each) => this.symbols.includes(each));
      if (!symbol && !BLANKS.includes(key)) {
        this.onRefusal(`${key} is not one of ${this.symbols.join(" ")}.`);
        return;
      }
      this.#write(start + after, symbol ?? "");
      this.#fields[start + after + 1]?.focus();
    }
  }

  #write(at, value) {
    const field = this.#fields[at];
    if (value === field.defaultValue) return;
    if (this.#givens[at] && this.#givens[at] !== value) {
      this.onRefusal(`${field.ariaLabel} is a given. To change it, unlock the givens.`);
      return;
    }
    field.value = field.defaultValue = value;
    field.classList.add("undrawn");
    this.onEdit(this.#fields.map((each) => each.value || ".").join(""));
  }
}
