"""Tell from a name, or from a few words, that they state a rule."""

import re
from functools import lru_cache
from itertools import pairwise

from sudokuq.core.rules import box_height

CAGE_NAMES = {"cages", "cage", "killercages", "killercage"}
REGION_NAMES = {"regions", "region", "regionmap", "regionids", "jigsaw", "boxes"}

_VARIANT = (
    "killer|thermo|thermometer|arrow|kropki|whisper|germanwhisper|renban|palindrome|sandwich"
    "|skyscraper|diagonal|knight|knightsmove|kingsmove|nonconsecutive|consecutive|disjoint"
    "|disjointgroup|jigsaw|irregular|squiggly|windoku|hyper|samurai|parity|oddeven|evenodd"
    "|inequality|inequalities|greaterthan|quadruple|littlekiller|xsum|xv|sudokux|xsudoku|norowcol"
    "|anti(?:knight|king|queen|diagonal|bishop)"
)
_CLUE = "cage|region|extraregion|clone|odd|even|whitedot|blackdot|dot|constraint|restriction|rule"
_RULE_NAME = re.compile(
    rf"(is|has|use|with|extra|additional|custom|variant)?({_VARIANT}|{_CLUE})s?"
    r"(sudoku|line|cell|sum|dot|clue|cage|pair|mark|move)?s?"
    r"|(?!num|n(?=con|rul)|total)[a-z]+(constraint|rule|cage)s?"
)
_VARIANT_WORD = re.compile(rf"\b({_VARIANT})s?(sudoku)?\b")
_DESCRIPTIONS = {"rules", "rule", "ruleset"}
KINDS = {"variant", "variants", "variation", "type", "kind", "puzzletype", "sudokutype"}
_BOX_SIDES = {"boxrows": 0, "boxheight": 0, "boxh": 0, "boxcols": 1, "boxwidth": 1, "boxw": 1}
_BOX_SHAPES = {"box", "boxsize", "boxshape"}
_OFF = {"", "0", "false", "no", "none", "null", "nan", "n/a", "off", "[]", "{}"}
# What the ordinary rules are written with.
_CLASSIC = re.compile(
    r"normal|standard|classic|classical|regular|ordinary|usual|plain|vanilla|default|basic|sudoku"
    r"|rules?|appl(y|ies)|place|put|fill|enter|complete|solve|digits?|numbers?|values?|grid|cells?"
    r"|empty|rows?|columns?|box(es)?|blocks?|regions?|each|every|all|exactly|only|once|one|nine"
    r"|contains?|has|have|appears?|must|no|not|repeats?|repeating|without|the|a|and|or|in|into|to"
    r"|from|of|with|so|such|that|per|through|by|x"
)


@lru_cache(maxsize=4096)
def squeezed(name: str) -> str:
    """Return the letters of a name, or of its last part if it is dotted: `antiknight`."""
    return re.sub(r"[^a-z]", "", name.rpartition(".")[2].casefold())


@lru_cache(maxsize=4096)
def may_state_a_rule(name: str) -> bool:
    """Whether the name is one that `states_a_rule` can say yes to."""
    known = (_DESCRIPTIONS, KINDS, _BOX_SIDES, _BOX_SHAPES, REGION_NAMES)
    name = squeezed(name)
    return any(name in names for names in known) or _RULE_NAME.fullmatch(name) is not None


def states_a_rule(name: str, text: str, size: int) -> bool:
    """Whether a part with this name and this text asks for more than the ordinary rules."""
    if not may_state_a_rule(name) or is_off(text):
        return False
    name, box = squeezed(name), [box_height(size), size // box_height(size)]
    numbers = [*map(int, re.findall(r"(?<![\d.])\d{1,2}(?!\d)", text))]
    if name in _BOX_SIDES:
        return numbers != [box[_BOX_SIDES[name]]]
    if name in _BOX_SHAPES:
        return len(numbers) == 2 and numbers != box
    if name in KINDS:
        return bool(variants_in(text))
    if name in _DESCRIPTIONS:
        return not is_classic(text)
    return name not in ("region", "regions", "boxes")  # Without a map, they are places or counts.


def is_off(text: str) -> bool:
    return text.strip().casefold() in _OFF


def is_classic(description: str) -> bool:
    """Whether a description of the rules gives the ordinary ones and no more."""
    return all(map(_CLASSIC.fullmatch, re.findall(r"[^\W\d_]+", description.casefold())))


def variants_in(text: str) -> set[str]:
    words = re.findall("[a-z]+", text.casefold())
    phrases = [*words, *map("".join, pairwise(words))]
    found = {match[1] for match in map(_VARIANT_WORD.fullmatch, phrases) if match}
    return found | ({"sudokux"} if words == ["x"] else set())


def names_only(text: str, name: str, used: dict[str, object]) -> bool:
    """Whether a part only names the variants that the `used` rules make, as `type: killer` does."""
    made = {"killer"} if "cages" in used else set()
    made |= {"jigsaw", "irregular", "squiggly"} if "regions" in used else set()
    named = variants_in(text if squeezed(name) in KINDS else name)
    return bool(named) and named <= made and len(text) < 40
