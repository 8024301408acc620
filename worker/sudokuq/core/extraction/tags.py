"""Find the parts of a reply that are its thinking, and those that are marked as its answer."""

import re
from collections.abc import Iterator

_THINK_TAG = re.compile(r"<(/?)think(?:ing)?>", re.IGNORECASE)
_ANSWER_TAG = re.compile(r"<(/?)answer>", re.IGNORECASE)
_BOXED = re.compile(r"\\boxed ?\{")
_BRACE = re.compile(r"[{}]")


def without_thinking(text: str, *, is_reply: bool) -> str:
    """Return the text without its `<think>` blocks.

    A reply may start inside a block, which its prompt opened, or be cut off inside one. In a
    prompt, a lone tag is just a mention.
    """
    if "<" not in text:
        return text
    kept, start, opened_at = [], 0, None
    for tag in _THINK_TAG.finditer(text):
        if not tag[1]:
            opened_at = tag.start() if opened_at is None else opened_at
        elif opened_at is not None:
            kept.append(text[start:opened_at])
            start, opened_at = tag.end(), None
        elif is_reply and not start:
            start = tag.end()
    # The word between the parts keeps the rows on its two sides from being joined.
    return "\nthinking\n".join([*kept, text[start : opened_at if is_reply else None]])


def marked_parts(text: str) -> list[str]:
    r"""Return the contents of each `<answer>` tag and each `\boxed{}`, the last one first.

    Either may be left open at the end of the text, as when its closing tag was the stop sequence.
    """
    spans = sorted([*_answer_spans(text), *_boxed_spans(text)], reverse=True)
    return [text[start:stop] for start, stop in spans]


def _answer_spans(text: str) -> Iterator[tuple[int, int]]:
    start = None
    for tag in _ANSWER_TAG.finditer(text):
        if tag[1] and start is not None:
            yield start, tag.start()
        start = None if tag[1] else tag.end()
    if start is not None:
        yield start, len(text)


def _boxed_spans(text: str) -> Iterator[tuple[int, int]]:
    """Yield the span of each box that is not inside another."""
    stop = 0
    while box := _BOXED.search(text, stop):
        depth, stop = 1, len(text)
        for brace in _BRACE.finditer(text, box.end()):
            if not (depth := depth + (1 if brace[0] == "{" else -1)):
                stop = brace.start()
                break
        yield box.end(), stop
