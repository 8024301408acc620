"""The variant constraints that a job can list in `rules.constraints`, such as thermometers.

Each type of constraint is one class in one file, with its JSON fields, its check, its description
for the solver, its wording and its drawing. `base.py` explains those parts.
"""

from collections.abc import Sequence
from typing import Annotated, cast, get_args

from pydantic import Field

from sudokuq.constraints.arrow import Arrow
from sudokuq.constraints.base import BaseConstraint
from sudokuq.constraints.between import Between
from sudokuq.constraints.black_dot import BlackDot
from sudokuq.constraints.candidates import Candidates
from sudokuq.constraints.entropic import Entropic
from sudokuq.constraints.equal import Equal
from sudokuq.constraints.even import Even
from sudokuq.constraints.greater import Greater
from sudokuq.constraints.little_killer import LittleKiller
from sudokuq.constraints.modular import Modular
from sudokuq.constraints.no_unmarked import NoUnmarked
from sudokuq.constraints.odd import Odd
from sudokuq.constraints.palindrome import Palindrome
from sudokuq.constraints.quadruple import Quadruple
from sudokuq.constraints.region_sum import RegionSum
from sudokuq.constraints.renban import Renban
from sudokuq.constraints.sandwich import Sandwich
from sudokuq.constraints.skyscraper import Skyscraper
from sudokuq.constraints.thermo import Thermo
from sudokuq.constraints.v import V
from sudokuq.constraints.whisper import Whisper
from sudokuq.constraints.white_dot import WhiteDot
from sudokuq.constraints.x import X
from sudokuq.constraints.x_sum import XSum
from sudokuq.constraints.zipper import Zipper
from sudokuq.core.rules import RuleSet

# Pydantic picks the class by the `type` field of the JSON object.
AnyConstraint = Annotated[
    Even
    | Odd
    | Candidates
    | Equal
    | Thermo
    | Arrow
    | Whisper
    | Renban
    | Palindrome
    | Between
    | Zipper
    | RegionSum
    | Entropic
    | Modular
    | WhiteDot
    | BlackDot
    | X
    | V
    | Greater
    | LittleKiller
    | Sandwich
    | XSum
    | Skyscraper
    | Quadruple
    | NoUnmarked,
    Field(discriminator="type"),
]

_UNION = get_args(AnyConstraint)[0]
# The class for each value of `type`, such as {"thermo": Thermo}.
CONSTRAINT_TYPES: dict[str, type[BaseConstraint]] = {
    get_args(cls.model_fields["type"].annotation)[0]: cls for cls in get_args(_UNION)
}


def constraints_of(rules: RuleSet) -> Sequence[BaseConstraint]:
    """Return the constraints of a rule set, typed so that they can be described and drawn.

    The core declares only the methods that it calls, but every constraint comes from this package.
    """
    return cast(Sequence[BaseConstraint], rules.constraints)
