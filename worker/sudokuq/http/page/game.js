// The work on the Board screen, with its history. The puzzle's givens, the player's entries and the
// pencil marks are separate layers, and a change to one never touches another.
//
// A state is never changed in place. It has `symbols`, `rules`, a `mode` ("setting" or "solving"),
// and the three layers, each with a string for every cell.

const SYMBOLS = "123456789ABCDEFGHIJKLMNOP";
const ERASED = " "; // The entry of a pasted answer that has a blank in place of a given.
const MAX_STATES = 1000;
const MAX_STORED_STATES = 100;

export class Game {
  #states;
  #at;

  /** Go on with this tab's work, or else with the work that any tab changed last. */
  constructor() {
    const stored = sessionStorage.getItem("game") ?? localStorage.getItem("game");
    const { states, at } = JSON.parse(stored) ?? { states: [emptyState(9)], at: 0 };
    [this.#states, this.#at] = [states, at];
  }

  get state() {
    return this.#states[this.#at];
  }

  get canUndo() {
    return this.#at > 0;
  }

  get canRedo() {
    return this.#at < this.#states.length - 1;
  }

  /** Change some fields of the state, as one step of the history. */
  change(fields) {
    const next = { ...this.state, ...fields };
    if (JSON.stringify(next) === JSON.stringify(this.state)) return;
    this.#states = [...this.#states.slice(0, this.#at + 1), next].slice(-MAX_STATES);
    this.#moveTo(this.#states.length - 1);
  }

  /** Switch modes. That is no step, so it leaves what can be redone. */
  setMode(mode) {
    this.#states[this.#at] = { ...this.state, mode };
    this.#save(sessionStorage);
  }

  /** Set some cells of one layer, given as [cell, text] pairs. */
  write(layer, pairs) {
    const cells = [...this.state[layer]];
    for (const [at, text] of pairs) cells[at] = text;
    this.change({ [layer]: cells });
  }

  undo() {
    if (this.canUndo) this.#moveTo(this.#at - 1);
  }

  redo() {
    if (this.canRedo) this.#moveTo(this.#at + 1);
  }

  #moveTo(at) {
    this.#at = at;
    this.#save(sessionStorage);
    this.#save(localStorage);
  }

  #save(storage) {
    const first = Math.max(0, this.#at - MAX_STORED_STATES);
    const states = this.#states.slice(first, this.#at + MAX_STORED_STATES);
    try {
      storage.setItem("game", JSON.stringify({ states, at: this.#at - first }));
    } catch {
      // The history of a large board can exceed the browser's quota.
      storage.setItem("game", JSON.stringify({ states: [this.state], at: 0 }));
    }
  }
}

export const emptyState = (size) => stateOf({ board: Array(size * size).fill(0) });

/** Convert a job into a state. Its boards are text, or lists of numbers. */
export function stateOf({ board, puzzle, marks, rules, symbols }) {
  const cellsOf = (grid) => [...grid].flat();
  const alphabet = [...(symbols ?? SYMBOLS.slice(0, Math.sqrt(cellsOf(board).length)))];
  const symbolOf = (cell) => (typeof cell === "string" ? cell.replace(".", "") : alphabet[cell - 1]);
  const layerOf = (grid) => cellsOf(grid).map((cell) => symbolOf(cell) ?? "");
  const givens = layerOf(puzzle ?? board);
  const entries = layerOf(board).map((value, at) => (value === givens[at] ? "" : value || ERASED));
  const isPuzzle = givens.includes("") && (givens.some(Boolean) || rules);
  return {
    symbols: alphabet,
    rules,
    mode: isPuzzle || entries.some(Boolean) ? "solving" : "setting",
    givens,
    entries,
    marks: marks?.flat().map((values) => values.map(symbolOf).join("")) ?? givens.map(() => ""),
  };
}

/** Return what each cell shows. An entry lies over a given, where it shows as a conflict. */
export const valuesOf = ({ mode, givens, entries }) =>
  mode === "setting" ? givens : givens.map((given, at) => (entries[at] || given).trim());

/** Return a state as a job. While the puzzle is being set, the player's layers are left out. */
export function jobOf(state) {
  const { symbols, rules, mode, givens, marks } = state;
  const size = symbols.length;
  const blank = [..."._*0"].find((mark) => !symbols.includes(mark));
  const text = (cells) => cells.map((value) => value || blank).join("");
  const numbers = marks.map((each) => [...each].map((symbol) => symbols.indexOf(symbol) + 1));
  const rows = symbols.map((_, row) => numbers.slice(row * size, (row + 1) * size));
  const isSolving = mode === "solving";
  return {
    board: text(valuesOf(state)),
    puzzle: isSolving ? text(givens) : undefined,
    marks: isSolving && marks.some(Boolean) ? rows : undefined,
    // Above 9×9 the job names its symbols, so that the gateway does not have to guess them.
    symbols: size > 9 || !hasUsualSymbols(state) ? symbols.join("") : undefined,
    rules,
  };
}

export const hasUsualSymbols = ({ symbols }) => SYMBOLS.startsWith(symbols.join(""));
