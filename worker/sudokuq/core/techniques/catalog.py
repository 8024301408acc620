"""The techniques, the order in which they are tried, and their ratings.

Ratings are on the scale of Sudoku Explainer, with the additions of its successor Sukaku Explainer.
In this package they are counted in tenths.
"""

from typing import Literal, NamedTuple, TypeAlias, get_args

from sudokuq.core.rules import RuleSet

Technique: TypeAlias = Literal[
    "single",
    "locked_candidates",
    "pair",
    "x_wing",
    "triple",
    "swordfish",
    "xy_wing",
    "xyz_wing",
    "quad",
    "jellyfish",
    "turbot_fish",
    "unique_rectangle",
    "unique_loop",
    "als_wing",
    "bivalue_grave",
    "x_chain",
    "y_chain",
    "forcing_chain",
    "nishio",
    "cell_forcing_chain",
    "region_forcing_chain",
    "dynamic_forcing_chain",
    "beyond",  # None of the others makes progress.
]
TECHNIQUES: tuple[Technique, ...] = get_args(Technique)
TECHNIQUE_NAMES: dict[Technique, str] = {  # As they are written in the middle of a sentence.
    **{technique: technique.replace("_", " ") for technique in TECHNIQUES},
    "x_wing": "X-wing",
    "xy_wing": "XY-wing",
    "xyz_wing": "XYZ-wing",
    "als_wing": "ALS-wing",
    "x_chain": "X-chain",
    "y_chain": "Y-chain",
    "nishio": "Nishio",
}
# The advanced techniques are used only where the basic ones are not enough.
BASIC_TECHNIQUES = TECHNIQUES[: TECHNIQUES.index("turbot_fish")]
MAX_SIZE = 16  # Of a board.

# The searches, and what a method's `size` means to each.
HIDDEN_SINGLE = 0  # 1 looks only in boxes.
NAKED_SINGLE = 1
LOCKED = 2  # 1 looks only in boxes.
NAKED_SUBSET, HIDDEN_SUBSET, FISH = 3, 4, 5  # The number of cells, values or lines.
WING = 6  # The number of cells.
DEADLY_LOOP = 7  # The most cells.
GRAVE = 8
X_CHAIN, Y_CHAIN, FORCING_CHAIN, NISHIO, BRANCHED_CHAIN, DYNAMIC_CHAIN = range(9, 15)  # The length.
ANY = 10_000


class Method(NamedTuple):
    """One search for one technique. A search may add to `rating`, as for a chain's length."""

    technique: Technique
    search: int
    size: int
    rating: int


METHODS = (
    Method("single", HIDDEN_SINGLE, 1, 12),
    Method("single", HIDDEN_SINGLE, 0, 15),
    Method("single", NAKED_SINGLE, 0, 23),
    Method("locked_candidates", LOCKED, 1, 26),
    Method("locked_candidates", LOCKED, 0, 28),
    Method("pair", NAKED_SUBSET, 2, 30),
    Method("pair", HIDDEN_SUBSET, 2, 34),
    Method("x_wing", FISH, 2, 32),
    Method("triple", NAKED_SUBSET, 3, 36),
    Method("triple", HIDDEN_SUBSET, 3, 40),
    Method("swordfish", FISH, 3, 38),
    Method("turbot_fish", X_CHAIN, 6, 40),
    Method("xy_wing", WING, 3, 42),
    Method("xyz_wing", WING, 3, 44),
    Method("unique_rectangle", DEADLY_LOOP, 4, 45),
    Method("unique_loop", DEADLY_LOOP, ANY, 45),
    Method("quad", NAKED_SUBSET, 4, 50),
    Method("quad", HIDDEN_SUBSET, 4, 54),
    Method("jellyfish", FISH, 4, 52),
    Method("x_chain", X_CHAIN, 8, 54),
    Method("als_wing", WING, 4, 55),
    Method("bivalue_grave", GRAVE, 0, 56),
    Method("x_chain", X_CHAIN, 10, 58),
    Method("als_wing", WING, 5, 63),
    Method("als_wing", WING, 6, 66),
    Method("x_chain", X_CHAIN, ANY, 66),
    Method("y_chain", Y_CHAIN, ANY, 65),
    Method("forcing_chain", FORCING_CHAIN, ANY, 70),
    Method("als_wing", WING, 7, 75),
    Method("nishio", NISHIO, ANY, 75),
    Method("cell_forcing_chain", BRANCHED_CHAIN, ANY, 80),  # Or a region forcing chain.
    Method("dynamic_forcing_chain", DYNAMIC_CHAIN, ANY, 85),
)


def applies_to(rules: RuleSet) -> bool:
    """Return whether the techniques can work under these rules, which must all be groups."""
    return rules.size <= MAX_SIZE and not rules.sums and not rules.constraints
