"""Check each message before Celery sees it.

Celery trusts its queue: a message with no ID, no content type or an odd body sends workers into
a crash loop. So nothing is passed on as it came. A sound message is rebuilt from the few fields
that we need, and any other is refused.
"""

import json
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple, Self
from uuid import uuid4

from pydantic import BaseModel, Field, StrictInt, StrictStr, ValidationError

from sudokuq.store.keys import RUN_TASK, VALIDATE_TASK

# The header that holds a message as it came. It is one string, so that kombu interprets none of a
# caller's JSON, and Celery neither runs a chain nor stores a result before the job has ended.
ORIGINAL = "sudokuq_original"


class Delivery(NamedTuple):
    """The arguments of both tasks: a token to claim with, and where to claim from."""

    token: str
    message_from: str | None
    queues: Sequence[str]


class BrokenMessage(Exception):
    pass


class Headers(BaseModel, extra="allow"):
    task: StrictStr
    id: StrictStr = Field(min_length=1)
    eta: datetime | None = None
    expires: datetime | None = None
    compression: StrictStr | None = None
    traceparent: object = None
    # Ours: how often a process has died or overrun while it read this caller's message.
    sudokuq_failures: StrictInt = 0


class Envelope(BaseModel):
    """A protocol 2 message, as kombu puts it in a Redis list."""

    body: StrictStr
    content_type: StrictStr = Field(alias="content-type")
    headers: Headers
    properties: dict[str, Any]

    @classmethod
    def parse(cls, text: str) -> Self:
        """Pydantic's own parser refuses a lone surrogate, which Celery may copy into a header."""
        return cls.model_validate(json.loads(text))


def screen(text: bytes, queue: str, served: Sequence[str]) -> dict[str, Any]:
    """Return the message that Celery is to see in place of `text`. Raises BrokenMessage."""
    headers = (_short_headers if len(text) <= _SHORT_MESSAGE else _headers)(text)
    token, is_ours = uuid4().hex, headers.task == RUN_TASK
    return {
        "body": json.dumps((Delivery(token, queue if is_ours else None, served), {}, {})),
        "content-type": "application/json",
        "content-encoding": "utf-8",
        "headers": {
            "task": headers.task,
            "id": token if is_ours else headers.id,
            "eta": headers.eta and headers.eta.isoformat(),
            "ignore_result": True,
            ORIGINAL: text.decode(),
        },
        "properties": {
            "delivery_tag": token,
            "delivery_info": {"exchange": "", "routing_key": queue},
        },
    }


def _headers(text: bytes) -> Headers:
    try:
        headers = Envelope.parse(text.decode()).headers
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        where = ".".join(map(str, first["loc"])) or "message"
        raise BrokenMessage(f"broken envelope: {where}: {first['msg']}") from None
    except (ValueError, RecursionError):
        raise BrokenMessage("broken envelope: it is not JSON") from None
    if headers.task not in (RUN_TASK, VALIDATE_TASK):
        raise BrokenMessage(f"unknown task {headers.task[:100]!r}")
    return headers


# Our own messages are this short, and all alike.
_SHORT_MESSAGE = 300
_short_headers = lru_cache(maxsize=4)(_headers)
