"""Read the reply to Redis's INFO command."""

from typing import TypeAlias

from redis import ResponseError

# Some hosts refuse INFO. A driver then gives the error as the reply (see pipeline.py).
InfoReply: TypeAlias = bytes | ResponseError


def fields_of(reply: InfoReply) -> dict[str, str]:
    """Return the reply's fields by name, or none if the server refused the command."""
    lines = reply.decode(errors="replace").splitlines() if isinstance(reply, bytes) else ()
    return dict(line.split(":", 1) for line in lines if ":" in line)
