"""Get the JSON out of a link."""

import re
from urllib.parse import unquote

from pydantic_core import from_json

from sudokuq.errors import MalformedJob

# What it unpacks to can grow with the square of this.
MAX_PACKED = 20_000
MAX_JSON = 2**20

_HOSTS = (
    r"f-puzzles\.com|sudokupad\.app|crackingthecryptic\.com|svencodes\.com|tinyurl\.com|bit\.ly"
)
LINK = re.compile(
    rf"(?<![\w.-])((https?://)?([\w-]+\.)?({_HOSTS})/|fpuzzles(?=N4Ig))[^\s\"',;<>]*", re.IGNORECASE
)
_PACKED = re.compile(r"(?:[?&]load=|(?:^|[/=])fpuz(?:zles)?)([^?&#]+)")
_BASE64 = re.compile(r"[A-Za-z0-9+/]+=*")


def unpack(text: str) -> object:
    """`text` is the JSON itself, a link, or the packed part of one."""
    text = text.strip("\ufeff \t\r\n")
    if not text.startswith(("{", "[")):
        text = _decompress(text)
    if len(text) > MAX_JSON:
        raise MalformedJob(f"the JSON is larger than {MAX_JSON >> 20} MiB")
    try:
        return from_json(text)
    except ValueError as error:
        raise MalformedJob(f"bad JSON: {error}") from None


def _decompress(link: str) -> str:
    if found := _PACKED.search(link):
        packed = found[1]
    elif link.startswith("N4Ig"):  # How {" begins when it is packed.
        packed = link
    elif re.search(r"[/=](scl|ctc|scf)[^/]{30}", link):
        raise MalformedJob("the link is in SudokuPad's own format, which holds only a drawing")
    else:
        raise MalformedJob(
            f"{link[:60]!r} holds no puzzle. A short link needs the network: "
            "give the long one, with ?load= or fpuzzles in it"
        )
    packed = unquote(packed).replace(" ", "+").replace("-", "/")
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
