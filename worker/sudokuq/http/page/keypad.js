// The keypad under the board, which has all that a phone needs.

import { button } from "./dom.js";

/** Fill `place` with the keys. `on` has the callbacks `put(symbol)` and `switchMarking()`. */
export function showKeypad(place, { symbols, mode }, isMarking, on) {
  if (place.dataset.symbols !== symbols.join("")) {
    const values = symbols.map((symbol) => button(symbol, () => on.put(symbol)));
    const others = [button("Blank", () => on.put("")), button("Marks", on.switchMarking)];
    for (const key of others) key.className = "wide";
    place.replaceChildren(...values, ...others);
    place.dataset.symbols = symbols.join("");
    place.onmousedown = (event) => event.preventDefault(); // The focus stays on the board.
  }
  Object.assign(place.lastChild, { disabled: mode === "setting", ariaPressed: isMarking });
}
