// What a typed character, or a press on the keypad, does to the game.

import { hasUsualSymbols, valuesOf } from "./game.js";

export class Typing {
  isMarking = false;
  // The last key, until something else happens: its `cell`, its `symbol`, whether it `wasWritten`,
  // and whether it `awaitsDigit` because it may be the first of a value such as 12.
  #last = null;

  /** `grid` has the cursor. `say` gets a sentence about a key that needs explaining. */
  constructor(game, grid, say) {
    Object.assign(this, { game, grid, say });
  }

  /** Forget the last key, because something else has happened since. */
  interrupt() {
    this.#last = null;
  }

  /** Type a character at the cursor, and move on. Return false if it means nothing here. */
  type(key) {
    const { symbols, mode } = this.game.state;
    const spellings = [key, key.toUpperCase(), key.toLowerCase()];
    const symbol = spellings.find((each) => symbols.includes(each));
    if (!symbol && !" .0".includes(key)) {
      this.say(`${key} is not one of ${symbols.join(" ")}.`);
      return false;
    }
    if (this.#last?.awaitsDigit && this.#endNumber(key)) return true;

    // While solving, a blank is typed to skip a cell, and must not cost the entry that is there.
    if (symbol || mode === "setting") this.#enter(symbol ?? "");
    else this.#last = { cell: this.grid.cursor };
    if (this.isMarking && symbol) return true;
    if (this.#mayStartNumber(symbol)) {
      this.#last.awaitsDigit = true;
      this.say(`Type a second digit for ${symbol}0 and up, or a space to go on.`);
    } else this.grid.moveBy(1);
    return true;
  }

  /** Take a key of the keypad. A player picks cells by hand, so only a setter's cursor moves on. */
  press(symbol) {
    this.#enter(symbol);
    if (this.game.state.mode === "setting") this.grid.moveBy(1);
  }

  erase() {
    this.interrupt();
    this.#write("");
  }

  /** Take back the last key. With none, erase the cursor's cell or, if that is empty, the last. */
  backspace() {
    const [last, { state }, at] = [this.#last, this.game, this.grid.cursor];
    this.interrupt();
    if (last) {
      this.grid.moveTo(last.cell);
      if (last.wasWritten && last.symbol) this.#write(this.isMarking ? last.symbol : "");
      return;
    }
    const hasMarks = state.marks[at] && !valuesOf(state)[at];
    const isFilled = state.mode === "setting" ? state.givens[at] : state.entries[at] || hasMarks;
    if (!isFilled) this.grid.moveBy(-1);
    this.#write("");
  }

  #mayStartNumber(symbol) {
    const { state } = this.game;
    const isTens = ["1", "2"].includes(symbol) && Number(symbol) * 10 <= state.symbols.length;
    return isTens && hasUsualSymbols(state);
  }

  /** End the value whose first digit was just typed, and move on. Return whether `key` is used. */
  #endNumber(key) {
    const joined = /\d/.test(key) && this.game.state.symbols[Number(this.#last.symbol + key) - 1];
    this.#last.awaitsDigit = false;
    if (joined) this.#enter(joined);
    this.grid.moveBy(1);
    return Boolean(joined) || key === " ";
  }

  #enter(symbol) {
    this.#last = { cell: this.grid.cursor, symbol, wasWritten: this.#write(symbol) };
  }

  /** Write a value or a blank at the cursor, or switch a mark. Return whether that is allowed. */
  #write(symbol) {
    const { mode, symbols, givens, entries, marks } = this.game.state;
    const at = this.grid.cursor;
    const set = (layer, text) => this.game.write(layer, [[at, text]]);
    if (mode === "setting") set("givens", symbol);
    else if (givens[at]) {
      // Only an entry that covers the given can be changed, and only by taking it away.
      if (entries[at] && ["", givens[at]].includes(symbol)) set("entries", "");
      else if (symbol !== givens[at]) this.#refuse("is a given. Change it in “Set the puzzle”.");
      return false;
    } else if (this.isMarking && symbol) {
      if (entries[at]) return this.#refuse("has an entry. Clear it to add marks.");
      const isMarked = (each) => marks[at].includes(each) !== (each === symbol);
      set("marks", symbols.filter(isMarked).join(""));
    } else set(symbol || entries[at] ? "entries" : "marks", symbol);
    return true;
  }

  #refuse(reason) {
    this.say(`${this.grid.nameOf(this.grid.cursor)} ${reason}`);
    return false;
  }
}
