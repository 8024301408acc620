"""What an error from Redis means: whether to try again, and whether to look for the primary."""

import re

from redis import exceptions

from sudokuq.errors import NoPermission, Unavailable

REDIS_ERRORS = (exceptions.RedisError, OSError)

_NO_CONNECTION = (exceptions.ConnectionError, exceptions.TimeoutError, OSError)
_NO_LOGIN = (exceptions.AuthenticationError, exceptions.AuthorizationError)
# A server that answers so is no primary any more, or may be about to be replaced.
_UNFIT = {
    "BUSY",
    "CLUSTERDOWN",
    "MASTERDOWN",
    "MISCONF",
    "MOVED",
    "NOREPLICAS",
    "READONLY",
    "UNBLOCKED",
}
_SLOT_IS_MOVING = {"ASK", "TRYAGAIN"}
_FORBIDDEN_IN_A_SCRIPT = re.compile("ACL failure in script|The user executing the script can")


class SlotIsMoving(Unavailable):
    """Only one partition is out of reach, and not its primary."""


def code_of(error: object) -> str | None:
    """The word that Redis's error starts with."""
    return error.status_code if isinstance(error, exceptions.RedisError) else None


def may_have_moved(error: BaseException) -> bool:
    """Whether to hang up, and to look for the primary again."""
    return isinstance(error, _NO_CONNECTION) or code_of(error) in _UNFIT


def is_passing(error: BaseException) -> bool:
    if isinstance(error, _NO_LOGIN):
        return False
    return may_have_moved(error) or code_of(error) in _SLOT_IS_MOVING


def is_forbidden(error: BaseException | None) -> bool:
    """Also if a library has wrapped Redis's error in its own."""
    if isinstance(error, exceptions.ResponseError):
        return code_of(error) == "NOPERM" or bool(_FORBIDDEN_IN_A_SCRIPT.search(str(error)))
    return error is not None and is_forbidden(error.__cause__)


def unavailable(address: str, error: Exception) -> Unavailable:
    if is_forbidden(error):
        return NoPermission(f"Redis at {address} needs a wider ACL for sudokuq: {cause_of(error)}")
    kind = SlotIsMoving if code_of(error) in _SLOT_IS_MOVING else Unavailable
    return kind(f"Redis at {address} is unavailable: {cause_of(error)}")


def comes_from_a_cluster(error: Exception) -> bool:
    # The words are Redis's answer to a URL that names a database.
    return code_of(error) in ("CROSSSLOT", "MOVED") or "not allowed in cluster mode" in str(error)


def cause_of(error: Exception) -> str:
    """Redis's own words, with the code that redis-py takes off some, and not the script's hash."""
    code, words = code_of(error), str(error).partition(" script: ")[0]
    return words if not code or code == "ERR" or words.startswith(code) else f"{code} {words}"
