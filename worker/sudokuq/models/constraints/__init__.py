"""The kinds of constraint. Each is one file: its fields, check, blocks, words and drawing."""

from typing import Annotated, get_args

from pydantic import Field

from sudokuq.models.constraints.arrow import Arrow
from sudokuq.models.constraints.base import Kind
from sudokuq.models.constraints.between import Between
from sudokuq.models.constraints.black_dot import BlackDot
from sudokuq.models.constraints.candidates import Candidates
from sudokuq.models.constraints.entropic import Entropic
from sudokuq.models.constraints.equal import Equal
from sudokuq.models.constraints.even import Even
from sudokuq.models.constraints.greater import Greater
from sudokuq.models.constraints.little_killer import LittleKiller
from sudokuq.models.constraints.modular import Modular
from sudokuq.models.constraints.no_unmarked import NoUnmarked
from sudokuq.models.constraints.odd import Odd
from sudokuq.models.constraints.palindrome import Palindrome
from sudokuq.models.constraints.quadruple import Quadruple
from sudokuq.models.constraints.region_sum import RegionSum
from sudokuq.models.constraints.renban import Renban
from sudokuq.models.constraints.sandwich import Sandwich
from sudokuq.models.constraints.skyscraper import Skyscraper
from sudokuq.models.constraints.thermo import Thermo
from sudokuq.models.constraints.v import V
from sudokuq.models.constraints.whisper import Whisper
from sudokuq.models.constraints.white_dot import WhiteDot
from sudokuq.models.constraints.x import X
from sudokuq.models.constraints.x_sum import XSum
from sudokuq.models.constraints.zipper import Zipper

Constraint = Annotated[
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

KINDS: dict[str, type[Kind]] = {
    get_args(kind.model_fields["type"].annotation)[0]: kind
    for kind in get_args(get_args(Constraint)[0])
}
