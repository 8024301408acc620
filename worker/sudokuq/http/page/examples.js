// The example jobs of the Board screen.

const CLASSIC = "2......1...81.2..961.349..2.5.7.8.....6...1.....5.6.9.1..234.563..6.74...6......7";
const LINES = "...3716.....2..5..........9.586.....1.......7.....985.8..........7..5.....2983...";
const JIGSAW = "6...1.......352......253.......1...2";

/** Convert "12 34", meaning r1c2 and r3c4, into zero-based [row, column] pairs. */
const cells = (names) => names.split(" ").map(([row, column]) => [row - 1, column - 1]);
const cage = (sum, names) => ({ sum, cells: cells(names) });
const thermo = (names) => ({ type: "thermo", cells: cells(names) });
const arrow = (circle, names) => ({ type: "arrow", circle: cells(circle), cells: cells(names) });

export const EXAMPLES = {
  Classic: { board: CLASSIC, puzzle: CLASSIC },
  "A player's slip": { board: `2498756137381.2..961.3495${CLASSIC.slice(25)}`, puzzle: CLASSIC },
  "A setter's draft": { board: `${CLASSIC.slice(0, 17)}.${CLASSIC.slice(18)}` },
  Thermometers: {
    board: `5493716..3${LINES.slice(10)}`,
    puzzle: LINES,
    rules: {
      constraints: [
        thermo("31 21 11 12 13"),
        thermo("79 89 99 98 97"),
        thermo("64 55 46 36"),
        arrow("28", "38 48 57"),
        arrow("82", "72 62 53"),
      ],
    },
  },
  Killer: {
    board: ".".repeat(36),
    puzzle: ".".repeat(36),
    rules: {
      cages: [
        cage(8, "11 12 21"),
        cage(6, "13 14 24"),
        cage(15, "15 16 26"),
        cage(15, "22 32 42"),
        cage(7, "23 33"),
        cage(11, "25 34 35"),
        cage(7, "31 41"),
        cage(10, "36 46 56"),
        cage(9, "43 44"),
        cage(7, "45 55"),
        cage(11, "51 61 62"),
        cage(5, "52 53"),
        cage(11, "54 63 64"),
        cage(4, "65 66"),
      ],
    },
  },
  Jigsaw: {
    board: JIGSAW,
    puzzle: JIGSAW,
    rules: { regions: "aaaabb acabbb ccccdb ecdddd eeefdf eeffff" },
  },
};
