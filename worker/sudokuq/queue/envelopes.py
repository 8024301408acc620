"""Check each message before Celery sees it.

Celery trusts its queue: a message with no ID, no content type or an odd body sends workers into
a crash loop. So nothing is passed on as it came. A sound message is rebuilt from the few fields
that we need, and any other is refused.
"""

import json
from datetime import datetime
from typing import Any, Self
from uuid import uuid4

from pydantic import BaseModel, Field, Json, StrictInt, StrictStr, TypeAdapter, ValidationError

from sudokuq.store.keys import RUN_TASK, VALIDATE_TASK

ORIGINAL = "sudokuq_original"


class BrokenMessage(Exception):
    pass


class Headers(BaseModel, extra="allow"):
    task: StrictStr
    id: StrictStr = Field(min_length=1)
    eta: datetime | None = None
    expires: datetime | None = None
    compression: StrictStr | None = None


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


_RUN_BODY: TypeAdapter[Any] = TypeAdapter(Json[tuple[tuple[StrictStr, StrictInt], Any, Any]])


def screen(text: bytes, queue: str) -> dict[str, Any]:
    """Return the message that Celery is to see in place of `text`. Raises BrokenMessage."""
    try:
        envelope = Envelope.parse(text.decode())
        headers = envelope.headers
        if headers.task == RUN_TASK:
            args = _RUN_BODY.validate_python(envelope.body)[0]
        elif headers.task == VALIDATE_TASK:
            # As one string, so that kombu interprets none of the caller's JSON, and Celery does
            # not run the caller's chain or store a result before the job has really ended.
            args = (text.decode(),)
        else:
            raise BrokenMessage(f"unknown task {headers.task[:100]!r}")
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        where = ".".join(map(str, first["loc"])) or "message"
        raise BrokenMessage(f"broken envelope: {where}: {first['msg']}") from None
    except (ValueError, RecursionError):
        raise BrokenMessage("broken envelope: it is not JSON") from None
    return {
        "body": json.dumps((args, {}, {})),
        "content-type": "application/json",
        "content-encoding": "utf-8",
        "headers": {
            "task": headers.task,
            "id": headers.id,
            "eta": headers.eta and headers.eta.isoformat(),
            "ignore_result": True,
            ORIGINAL: text.decode(),
        },
        "properties": {
            "delivery_tag": uuid4().hex,
            "delivery_info": {"exchange": "", "routing_key": queue},
        },
    }
