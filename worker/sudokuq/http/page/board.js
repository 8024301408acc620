// The Board screen, which connects the game, the grid, the keypad and the answers.

import { Answers } from "./answers.js";
import { request } from "./api.js";
import { copyCurl } from "./curl.js";
import { button, byId, element, fill, queryOf } from "./dom.js";
import { EXAMPLES } from "./examples.js";
import { emptyState, Game, stateOf, valuesOf } from "./game.js";
import { Grid } from "./grid.js";
import { showKeypad } from "./keypad.js";
import { FOR_PLAYERS, FOR_SETTERS } from "./questions.js";
import { Latest } from "./tasks.js";
import { Typing } from "./typing.js";
import { idInAddress, plural } from "./words.js";

export function showBoard(screen) {
  const game = new Game();
  const grid = new Grid(byId("grid"), {
    type: (text) => edit(() => [...text].every((key) => typing.type(key))),
    erase: () => edit(() => typing.erase()),
    backspace: () => edit(() => typing.backspace()),
    move: () => typing.interrupt(),
  });
  const typing = new Typing(game, grid, (sentence) => (remark = sentence));
  const answers = new Answers(screen, grid, (layer, cells) => act(() => game.write(layer, cells)));
  const reading = new Latest(screen, byId("paste-trouble"), "No board could be read from that");
  let [remark, shown] = ["", null];

  /** Run `change`, and show what has come of it. */
  function edit(change) {
    remark = "";
    change();
    const { state } = game;
    const isSolving = state.mode === "solving";
    typing.isMarking &&= isSolving;
    const locked = state.givens.map((given) => isSolving && Boolean(given));
    grid.setCells(valuesOf(state), locked, isSolving ? state.marks : []);
    showKeypad(byId("keypad"), state, typing.isMarking, { put: press, switchMarking });
    byId("modes").querySelector(`[value=${state.mode}]`).checked = true;
    byId("undo").ariaDisabled = !game.canUndo;
    byId("redo").ariaDisabled = !game.canRedo;
    fill(byId("keys"), remark || helpFor(state, typing.isMarking));
    if (state !== shown) answers.check(state);
    shown = state;
  }

  /** Like `edit`, for a change that is not typed. */
  function act(change) {
    typing.interrupt();
    edit(change);
  }

  function press(symbol) {
    edit(() => typing.press(symbol));
  }

  function switchMarking() {
    act(() => (typing.isMarking = !typing.isMarking));
  }

  function load(state) {
    reading.stop();
    fill(byId("paste-note"));
    fill(byId("verdict"));
    shown = null;
    act(() => {
      const hadWork = [...game.state.givens, ...game.state.entries].some(Boolean);
      game.change(state);
      if (hadWork) remark = "Undo brings the last board back.";
    });
    revealGrid();
  }

  async function read(signal) {
    const body = byId("pasted").value;
    const id = idInAddress(body);
    if (id) return void (location.hash = `#/jobs/${id}`);
    const notes = [byId("paste-note"), byId("keys")];
    for (const note of notes) fill(note, "Reading… ", element("progress", { ariaHidden: true }));
    try {
      const path = `v1/files/preview?${queryOf(byId("paste"))}`;
      const { first, boards } = await request("POST", path, { body, signal });
      load(stateOf(first));
      fill(notes[0], boards > 1 && `This is the first of ${plural(boards, "board")}.`);
    } catch (error) {
      if (signal.aborted) throw error;
      byId("alphabet").open ||= /--(blanks|symbols|ignore)/.test(error.message);
      const needsFileScreen = /--(?!blanks|symbols|ignore)[a-z]/.test(error.message);
      if (needsFileScreen) error.message += ". For that, use the File screen.";
      fill(notes[0]);
      fill(notes[1], "No board could be read from that. The reason is under “Another board”.");
      throw error;
    }
  }

  function paste(event) {
    const text = event.clipboardData.getData("text");
    if (event.target !== byId("pasted") && text.trim().length < 2) return;
    event.preventDefault();
    byId("pasted").value = text;
    reading.run(read);
  }

  function ask(include, mode = game.state.mode) {
    act(() => game.setMode(mode));
    answers.ask(game.state, include);
    revealGrid();
  }

  const buttons = (choices, choose) =>
    Object.entries(choices).map(([name, choice]) => button(name, () => choose(choice)));
  byId("examples").append(...buttons(EXAMPLES, (job) => load(stateOf(job))));
  byId("for-players").append(...buttons(FOR_PLAYERS, (include) => ask(include, "solving")));
  byId("for-setters").append(...buttons(FOR_SETTERS, ask));
  byId("clear").onclick = () => load(emptyState(Number(byId("size").value)));
  byId("modes").onchange = ({ target }) => act(() => game.setMode(target.value));
  byId("undo").onclick = () => act(() => game.undo());
  byId("redo").onclick = () => act(() => game.redo());
  byId("desk").onkeydown = (event) => {
    const key = (event.ctrlKey || event.metaKey) && event.key.toLowerCase();
    if (key !== "z" && key !== "y") return;
    event.preventDefault();
    act(() => (key === "y" || event.shiftKey ? game.redo() : game.undo()));
  };
  byId("grid").onpaste = byId("pasted").onpaste = paste;
  byId("paste").onsubmit = (event) => {
    event.preventDefault();
    reading.run(read);
  };
  byId("copy").onclick = copyCurl;
  edit(() => {});
}

/** Scroll back if the top of the grid is out of sight, as it can be on a phone. */
function revealGrid() {
  if (byId("grid").getBoundingClientRect().top < 0) byId("desk").scrollIntoView();
}

function helpFor({ mode, entries }, isMarking) {
  if (isMarking) return "A value switches its pencil mark on or off.";
  if (mode === "solving") return "What you type is your entry. The givens stay as they are.";
  const kept = entries.some(Boolean) ? " Your entries are kept for “Solve it”." : "";
  return `What you type is a given, and a space is a blank.${kept}`;
}
