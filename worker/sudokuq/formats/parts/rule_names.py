"""Tell from a name, or from a few words, that a part states a rule or gives an answer."""

import re
from functools import lru_cache
from itertools import pairwise

from sudokuq.core.rules import box_height

CAGE_NAMES = {"cages", "cage", "killercages", "killercage"}
REGION_NAMES = {"regions", "region", "regionmap", "regionids", "jigsaw"}

_VARIANT = (
    "killer|thermo|thermometer|arrow|kropki|whisper|germanwhisper|renban|palindrome|sandwich"
    "|skyscraper|diagonal|knight|knightsmove|kingsmove|nonconsecutive|consecutive|disjoint"
    "|disjointgroup|jigsaw|irregular|squiggly|windoku|hyper|samurai|parity|oddeven|evenodd"
    "|inequality|inequalities|greaterthan|quadruple|littlekiller|xsum|xv|sudokux|xsudoku|norowcol"
    "|anti(?:knight|king|queen|diagonal|bishop)"
)
_CLUE = "cage|region|extraregion|clone|odd|even|whitedot|blackdot|dot|constraint|restriction|rule"
_COUNT_OR_SCORE = "num|n(?=con|rul)|total|satisf|follow|meets|pass|valid|violat|broke|fail"
_RULE_NAME = re.compile(
    rf"(is|has|use|with|extra|additional|custom|variant)?({_VARIANT}|{_CLUE})s?"
    r"(sudoku|line|cell|sum|dot|clue|cage|pair|mark|move)?s?"
    r"|(killer)?cage(?!s?count)[a-z]+"
    rf"|(?!{_COUNT_OR_SCORE})[a-z]+(constraint|rule|cage)s?"
)
_JIGSAWS = {"jigsaw", "irregular", "squiggly"}
_VARIANT_WORD = re.compile(rf"\b({_VARIANT})s?(sudoku)?\b")
# Under these names, any word that the ordinary rules do not need counts as a further rule.
_DESCRIPTIONS = {"rules", "rule", "ruleset", "variant", "variants", "variantname"}
# Under these names, and those of the remarks below, only the name of a variant counts.
_KINDS = {
    owner + kind
    for owner in ("", "puzzle", "sudoku", "game", "variant", "constraint", "rule")
    for kind in ("type", "kind", "mode", "category", "variant", "variation")
}
_REMARKS = {"description", "instructions", "rest"}
# In a remark, these words mean a solving technique and the pattern of the givens.
_NO_VARIANT = re.compile(r"skyscraper|diagonal(ly)?\W+symmetr", re.IGNORECASE)
_ANSWER_NAME = re.compile(
    r"(model|llm|player|user|raw|final)?"
    r"(prediction|pred|response|reply|completion|generation|guess|attempt|submission|move)s?"
    r"|(model|llm|player|user|predicted)(answer|output|solution|grid|board)s?"
)
_BOX_SIDES = {"boxrows": 0, "boxheight": 0, "boxh": 0, "boxcols": 1, "boxwidth": 1, "boxw": 1}
_BOX_SHAPES = {"box", "boxsize", "boxshape"}
_OFF = {"", "0", "false", "no", "none", "null", "nan", "n/a", "off", "[]", "{}"}
# What the ordinary rules are written with.
_CLASSIC = re.compile(
    r"normal|standard|classic|classical|regular|ordinary|usual|plain|vanilla|default|basic|sudoku"
    r"|rules?|appl(y|ies)|place|put|fill|enter|complete|solve|digits?|numbers?|values?|grid|cells?"
    r"|empty|rows?|columns?|box(es)?|blocks?|regions?|each|every|all|exactly|only|once|one|nine"
    r"|contains?|has|have|appears?|must|no|not|repeats?|repeating|without|the|a|and|or|in|into|to"
    r"|from|of|with|so|such|that|per|through|by|sub|subgrids?|squares?|board|puzzle|three"
    r"|its?|is|are|be|can|cannot|should|may|any|same|twice|unique|givens?|blank|missing|remaining"
    r"|mini|easy|medium|hard|expert"
)
_SHAPE = re.compile(r"\d ?x ?\d")


@lru_cache(maxsize=4096)
def squeezed(name: str) -> str:
    """Return the letters of a name, or of its last part if it is dotted: `antiknight`."""
    return re.sub(r"[^a-z]", "", name.rpartition(".")[2].casefold())


@lru_cache(maxsize=4096)
def may_state_a_rule(name: str) -> bool:
    """Whether the name is one that `states_a_rule` can say yes to."""
    known = (_DESCRIPTIONS, _KINDS, _REMARKS, _BOX_SIDES, _BOX_SHAPES, REGION_NAMES)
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
    if name in _DESCRIPTIONS:
        return not is_classic(text)
    if name in _KINDS:
        return bool(variants_in(text))
    if name in _REMARKS:
        return remark_names_a_variant(text)
    if name == "skyscraper" and text.isdecimal():  # A count of the solving technique.
        return False
    return name not in ("region", "regions")  # Without a map, they are places or counts.


def names_a_kind(name: str) -> bool:
    """Whether a part with this name says which variant a puzzle is."""
    return squeezed(name) in _KINDS or squeezed(name).startswith("variant")


@lru_cache(maxsize=4096)
def names_an_answer(name: str) -> bool:
    """Whether the name is one that the answer of a model or a player has."""
    return _ANSWER_NAME.fullmatch(squeezed(name)) is not None


def is_off(text: str) -> bool:
    """Whether a value switches a rule off, or is an object with nothing switched on in it."""
    text = text.strip().casefold()
    if text.startswith("{"):
        text = re.sub(r"""["']\w+["']\s*:|false|null|none|[\s,\[\]{}]""", "", text)
    return text in _OFF


def is_classic(description: str) -> bool:
    """Whether a description of the rules gives the ordinary ones and no more."""
    words = re.findall(r"[^\W\d_]+", _SHAPE.sub(" ", description.casefold()))
    return all(map(_CLASSIC.fullmatch, words))


def remark_names_a_variant(text: str) -> bool:
    return bool(variants_in(_NO_VARIANT.sub(" ", text)))


def title_names_a_variant(title: str) -> bool:
    """Whether a title is such as "Killer Sudoku 12". A jigsaw's is not: its map is read."""
    words = re.findall(r"[a-z]+|\d+", title.casefold())
    phrases = [" ".join(pair) for pair in pairwise(words) if "sudoku" in pair]
    return any(variants_in(phrase) - _JIGSAWS for phrase in phrases)


def variants_in(text: str) -> set[str]:
    words = re.findall("[a-z]+", text.casefold())
    phrases = {*words, *map("".join, pairwise(words))}
    found = {match[1] for match in map(_VARIANT_WORD.fullmatch, phrases) if match}
    return found | ({"sudokux"} if words == ["x"] else set())


def names_only(text: str, name: str, used: dict[str, object]) -> bool:
    """Whether a part only names the variants that the `used` rules make, as `type: killer` does."""
    made = {"killer"} if "cages" in used else set()
    made |= _JIGSAWS if "regions" in used else set()
    named = variants_in(text if names_a_kind(name) else name)
    return bool(named) and named <= made and len(text) < 40
