"""Detect from a part's name, or from a few words, that it states a rule or holds an answer.

A part is a column, key or field beside a board, such as `anti_knight: true`. The names and patterns
here are matched against `name_letters(name)`, so they have no spaces or underscores.
"""

import re
from functools import lru_cache
from itertools import pairwise

from sudokuq.core.rules import box_height

CAGE_NAMES = {"cages", "cage", "killercages", "killercage"}
REGION_NAMES = {"regions", "region", "regionmap", "regionids", "jigsaw"}

# The names of Sudoku variants.
_VARIANT = (
    "killer|thermo|thermometer|arrow|kropki|whisper|germanwhisper|renban|palindrome|sandwich"
    "|skyscraper|diagonal|knight|knightsmove|kingsmove|nonconsecutive|consecutive|disjoint"
    "|disjointgroup|jigsaw|irregular|squiggly|windoku|hyper|samurai|parity|oddeven|evenodd"
    "|inequality|inequalities|greaterthan|quadruple|littlekiller|xsum|xv|sudokux|xsudoku|norowcol"
    "|anti(?:knight|king|queen|diagonal|bishop)"
)
# Words that suggest a rule when they are a part's name, but are too common to count in prose.
_CLUE = "cage|region|extraregion|clone|odd|even|whitedot|blackdot|dot|constraint|restriction|rule"
# How the name of a statistic starts, as in `num_constraints` or `violated_rules`.
_COUNT_OR_SCORE = "num|n(?=con|rul)|total|satisf|follow|meets|pass|valid|violat|broke|fail"
# The name of a rule. The alternatives are a variant or clue with an optional prefix and suffix
# (`has_thermo_lines`), a name that starts with `cage` and is not a count, and a name that ends in
# `constraint`, `rule` or `cage` and is not a statistic.
_RULE_NAME = re.compile(
    rf"(is|has|use|with|extra|additional|custom|variant)?({_VARIANT}|{_CLUE})s?"
    r"(sudoku|line|cell|sum|dot|clue|cage|pair|mark|move)?s?"
    r"|(killer)?cage(?!s?count)[a-z]+"
    rf"|(?!{_COUNT_OR_SCORE})[a-z]+(constraint|rule|cage)s?"
)
_JIGSAWS = {"jigsaw", "irregular", "squiggly"}
_VARIANT_WORD = re.compile(rf"\b({_VARIANT})s?(sudoku)?\b")
# Parts that describe the rules. Any word outside _CLASSIC counts as a further rule.
_DESCRIPTION_NAMES = {"rules", "rule", "ruleset", "variant", "variants", "variantname"}
# Parts that give the kind of puzzle, such as `puzzle_type`. Only a variant's name counts.
_KIND_NAMES = {
    owner + kind
    for owner in ("", "puzzle", "sudoku", "game", "variant", "constraint", "rule")
    for kind in ("type", "kind", "mode", "category", "variant", "variation")
}
# Parts that hold free text, where again only a variant's name counts. `rest` is the text that
# follows the board on a line.
_FREE_TEXT_NAMES = {"description", "instructions", "rest"}
# In free text, these words mean a solving technique and the pattern of the givens.
_NOT_A_VARIANT = re.compile(r"skyscraper|diagonal(ly)?\W+symmetr", re.IGNORECASE)
# The name of a player's or a language model's answer, such as `response` or `model_output`.
_ANSWER_NAME = re.compile(
    r"(model|llm|player|user|raw|final)?"
    r"(prediction|pred|response|reply|completion|generation|guess|attempt|submission|move)s?"
    r"|(model|llm|player|user|predicted)(answer|output|solution|grid|board)s?"
)
# Parts that give one side of a box, with the index of that side in [height, width].
_BOX_SIDES = {"boxrows": 0, "boxheight": 0, "boxh": 0, "boxcols": 1, "boxwidth": 1, "boxw": 1}
_BOX_SHAPES = {"box", "boxsize", "boxshape"}
_OFF = {"", "0", "false", "no", "none", "null", "nan", "n/a", "off", "[]", "{}"}
# The vocabulary of a description of the ordinary rules.
_CLASSIC = re.compile(
    r"normal|standard|classic|classical|regular|ordinary|usual|plain|vanilla|default|basic|sudoku"
    r"|rules?|appl(y|ies)|place|put|fill|enter|complete|solve|digits?|numbers?|values?|grid|cells?"
    r"|empty|rows?|columns?|box(es)?|blocks?|regions?|each|every|all|exactly|only|once|one|nine"
    r"|contains?|has|have|appears?|must|no|not|repeats?|repeating|without|the|a|and|or|in|into|to"
    r"|from|of|with|so|such|that|per|through|by|sub|subgrids?|squares?|board|puzzle|three"
    r"|its?|is|are|be|can|cannot|should|may|any|same|twice|unique|givens?|blank|missing|remaining"
    r"|mini|easy|medium|hard|expert"
)
# A size such as 9x9 or 3 x 3.
_SHAPE = re.compile(r"\d ?x ?\d")


@lru_cache(maxsize=4096)
def name_letters(name: str) -> str:
    """Return only the letters of a name, in lower case and after any last dot.

    For example, `rules.Anti_Knight` becomes `antiknight`.
    """
    return re.sub(r"[^a-z]", "", name.rpartition(".")[2].casefold())


@lru_cache(maxsize=4096)
def may_state_a_rule(name: str) -> bool:
    """Whether a part with this name could state a rule, depending on its value."""
    known = (
        _DESCRIPTION_NAMES,
        _KIND_NAMES,
        _FREE_TEXT_NAMES,
        _BOX_SIDES,
        _BOX_SHAPES,
        REGION_NAMES,
    )
    name = name_letters(name)
    return any(name in names for names in known) or _RULE_NAME.fullmatch(name) is not None


def states_a_rule(name: str, text: str, size: int) -> bool:
    """Whether a part with this name and this text asks for more than the ordinary rules."""
    if not may_state_a_rule(name) or is_off(text):
        return False
    name, box = name_letters(name), [box_height(size), size // box_height(size)]
    numbers = [*map(int, re.findall(r"(?<![\d.])\d{1,2}(?!\d)", text))]
    if name in _BOX_SIDES:
        return numbers != [box[_BOX_SIDES[name]]]
    if name in _BOX_SHAPES:
        return len(numbers) == 2 and numbers != box
    if name in _DESCRIPTION_NAMES:
        return not is_classic(text)
    if name in _KIND_NAMES:
        return bool(variants_in(text))
    if name in _FREE_TEXT_NAMES:
        return free_text_names_a_variant(text)
    if name == "skyscraper" and text.isdecimal():  # A count of the solving technique.
        return False
    return name not in ("region", "regions")  # Without a map, it is a place or a count.


def names_a_kind(name: str) -> bool:
    """Whether a part with this name says which variant a puzzle is."""
    return name_letters(name) in _KIND_NAMES or name_letters(name).startswith("variant")


@lru_cache(maxsize=4096)
def names_an_answer(name: str) -> bool:
    """Whether a name suggests the answer of a player or a language model."""
    return _ANSWER_NAME.fullmatch(name_letters(name)) is not None


def is_off(text: str) -> bool:
    """Whether a value switches a rule off, or is an object with nothing switched on in it."""
    text = text.strip().casefold()
    if text.startswith("{"):
        # Remove the keys, the false and null values and the punctuation, and see what is left.
        text = re.sub(r"""["']\w+["']\s*:|false|null|none|[\s,\[\]{}]""", "", text)
    return text in _OFF


def is_classic(description: str) -> bool:
    """Whether a description of the rules gives the ordinary ones and no more."""
    words = re.findall(r"[^\W\d_]+", _SHAPE.sub(" ", description.casefold()))
    return all(map(_CLASSIC.fullmatch, words))


def free_text_names_a_variant(text: str) -> bool:
    return bool(variants_in(_NOT_A_VARIANT.sub(" ", text)))


def title_names_a_variant(title: str) -> bool:
    """Whether a title has a variant's name next to "sudoku", as "Killer Sudoku 12" does.

    Jigsaws do not count, because their map of regions is read from the file.
    """
    words = re.findall(r"[a-z]+|\d+", title.casefold())
    phrases = [" ".join(pair) for pair in pairwise(words) if "sudoku" in pair]
    return any(variants_in(phrase) - _JIGSAWS for phrase in phrases)


def variants_in(text: str) -> set[str]:
    """Return the variants that a text names, in one word or in two adjacent words."""
    words = re.findall("[a-z]+", text.casefold())
    phrases = {*words, *map("".join, pairwise(words))}
    found = {match[1] for match in map(_VARIANT_WORD.fullmatch, phrases) if match}
    return found | ({"sudokux"} if words == ["x"] else set())


def only_names_used_rules(text: str, name: str, used: dict[str, object]) -> bool:
    """Whether a part only names a variant that the rules in `used` already implement.

    An example is `type: killer` beside cages. Text of 40 characters or more may say more than that.
    """
    implemented = {"killer"} if "cages" in used else set()
    implemented |= _JIGSAWS if "regions" in used else set()
    named = variants_in(text if names_a_kind(name) else name)
    return bool(named) and named <= implemented and len(text) < 40
