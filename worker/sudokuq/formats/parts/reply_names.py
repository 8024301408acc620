"""Recognise the names of the columns in a file of a language model's results."""

import re
from collections.abc import Iterable

from sudokuq.formats.names import flag_with
from sudokuq.formats.parts.rule_names import name_letters, names_an_answer

_REPLY = re.compile("messages|conversation|outputs?")
_PROMPT = re.compile("(user)?(prompt|question|instruction|input|problem|query|puzzle)s?")
_THINKING = re.compile("(reasoning|thinking|thoughts?)(content|trace|text)?|cot|chainofthought")


def names_a_reply(name: str) -> bool:
    return names_an_answer(name) or _REPLY.fullmatch(name_letters(name)) is not None


def names_a_prompt(name: str) -> bool:
    return _PROMPT.fullmatch(name_letters(name)) is not None


def names_thinking(name: str) -> bool:
    return _THINKING.fullmatch(name_letters(name)) is not None


def extract_flags(with_grid: str, names: Iterable[str]) -> str:
    """Return the flags to suggest for a table with these columns, if one has a grid in prose."""
    names = [*names]
    reply = with_grid if names_a_reply(with_grid) else next(filter(names_a_reply, names), with_grid)
    prompts = [name for name in names if names_a_prompt(name) and name != reply]
    puzzle = f" {flag_with('--puzzle-column', prompts[0])}" if len(prompts) == 1 else ""
    return f"--extract {flag_with('--column', reply)}{puzzle}"
