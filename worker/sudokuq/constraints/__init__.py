"""The kinds of constraint. Each is one file: its fields, check, blocks, words and drawing."""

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

KINDS: dict[str, type[BaseConstraint]] = {
    get_args(kind.model_fields["type"].annotation)[0]: kind
    for kind in get_args(get_args(AnyConstraint)[0])
}


def constraints_of(rules: RuleSet) -> Sequence[BaseConstraint]:
    """Return the constraints of a rule set, typed so that they can be described and drawn.

    The core declares only the methods that it calls, but every constraint comes from this package.
    """
    return cast(Sequence[BaseConstraint], rules.constraints)
