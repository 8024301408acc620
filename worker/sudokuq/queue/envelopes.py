"""Check each message before Celery sees it.

Celery trusts its queue: a message with no ID, no content type or an odd body sends workers into
a crash loop. So nothing is passed on as it came. A valid message is rebuilt from the few fields
that are needed, and any other becomes a dead letter: an excerpt of it is kept for an operator.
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
    """The arguments of both Celery tasks.

    `token` is for the lease on whatever task is claimed, and `queues` are those that this worker
    serves. `message_from` is the queue that the message came from, or None for a caller's message.
    """

    token: str
    message_from: str | None
    queues: Sequence[str]


class BrokenMessage(Exception):
    """A message that Celery must not be given."""


class Headers(BaseModel, extra="allow"):
    task: StrictStr
    id: StrictStr = Field(min_length=1)
    eta: datetime | None = None
    expires: datetime | None = None
    compression: StrictStr | None = None
    traceparent: object = None
    # sudokuq adds this one: how often a process has died or timed out while reading the message.
    sudokuq_failures: StrictInt = 0


class Envelope(BaseModel):
    """A protocol 2 message, as kombu puts it in a Redis list."""

    body: StrictStr
    content_type: StrictStr = Field(alias="content-type")
    headers: Headers
    properties: dict[str, Any]

    @classmethod
    def parse(cls, text: str) -> Self:
        """Parse with `json`: Pydantic refuses a lone surrogate, which a Celery header may hold."""
        return cls.model_validate(json.loads(text))


def screen(text: bytes, queue: str, served: Sequence[str]) -> dict[str, Any]:
    """Return the message that Celery is to see in place of `text`. Raises BrokenMessage."""
    headers = (_short_headers if len(text) <= _SHORT_MESSAGE else _headers)(text)
    token, is_run_task = uuid4().hex, headers.task == RUN_TASK
    return {
        "body": json.dumps((Delivery(token, queue if is_run_task else None, served), {}, {})),
        "content-type": "application/json",
        "content-encoding": "utf-8",
        "headers": {
            "task": headers.task,
            "id": token if is_run_task else headers.id,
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


# sudokuq's own messages are this short and all alike, so their headers are parsed only once.
_SHORT_MESSAGE = 300
_short_headers = lru_cache(maxsize=4)(_headers)
