"""Get the JSON out of a link."""

import re
from urllib.parse import unquote

from pydantic_core import from_json

from sudokuq.errors import MalformedJob

# What it unpacks to can grow with the square of this: to about 300 MB.
MAX_PACKED = 16_000
MAX_JSON = 2**20

_HOSTS = r"(?:f-puzzles\.com|sudokupad\.app|crackingthecryptic\.com|tinyurl\.com|bit\.ly)"
_START = r"(?:[?&]load=|\bfpuz(?:zles)?|(?<![\w+/%])(?=N4Ig))"  # N4Ig is how {" looks, packed.
_LONG = r"[A-Za-z0-9+/%=-]{24,}"
PACKED_LINK = re.compile(_START + _LONG)
LINK = re.compile(
    rf"(?:https?://|(?<![\w.-])(?:\w+\.)?{_HOSTS}/|{_START}(?={_LONG}))[^\s\"',;<>|()]*",
    re.IGNORECASE,
)
_PACKED = re.compile(rf"{_START}([A-Za-z0-9+/%= -]{{24,}})")
_BASE64 = re.compile(r"[A-Za-z0-9+/]+=*")


def unpack(text: str) -> object:
    """`text` is the JSON itself, a link, or the packed part of one."""
    text = text.strip("\ufeff \t\r\n")
    if not text.startswith(("{", "[")):
        text = _decompress(text)
    if len(text) > MAX_JSON:
        raise MalformedJob(f"the JSON is larger than {MAX_JSON >> 20} MiB")
    try:
        return from_json(text.encode(errors="replace"))
    except ValueError as error:
        raise MalformedJob(f"bad JSON: {error}") from None


def _decompress(link: str) -> str:
    if re.search(r"(?:app/|puzzleid=)(scl|ctc|scf)[^/]{30}", link):
        raise MalformedJob("the link is in SudokuPad's own format, which holds only a drawing")
    if not (found := _PACKED.search(re.sub(r"[\r\n]", "", link))):
        raise MalformedJob(
            f"{link[:60]!r} does not hold a puzzle. If it is a short link, that needs the network: "
            "give the long one, with ?load= or fpuzzles in it"
        )
    packed = unquote(unquote(found[1].rstrip())).replace(" ", "+").replace("-", "/")
    if len(packed) > MAX_PACKED:
        raise MalformedJob(f"the link is over {MAX_PACKED:,} characters: give its JSON")
    from lzstring import LZString  # Few runs need it, and it is slow to load.

    try:
        text = _BASE64.fullmatch(packed) and LZString.decompressFromBase64(packed)
    except (LookupError, NameError, TypeError):  # How the library meets data that is not its own.
        text = None
    if not text:
        raise MalformedJob("the link is damaged or cut short")
    # It gives UTF-16 code units, as JavaScript does.
    return str(text[: MAX_JSON + 1]).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
