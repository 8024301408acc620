"""Parse the message of a Celery caller, which may be anything at all.

Celery itself never sees these messages. It trusts its queue, so one with no ID, no content type or
an odd body would send workers into a crash loop.
"""

import json
from datetime import UTC, datetime
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, Field, StrictStr, ValidationError

from sudokuq.store.keys import RUN_TASK, VALIDATE_TASK

# Celery takes a time without a zone to be in UTC.
_Time = Annotated[datetime, AfterValidator(lambda time: time.replace(tzinfo=time.tzinfo or UTC))]


class BrokenMessage(Exception):
    """A message that cannot be read far enough to reply to its sender."""


class Headers(BaseModel, extra="allow"):
    task: StrictStr
    id: StrictStr = Field(min_length=1)
    eta: _Time | None = None
    expires: _Time | None = None
    compression: StrictStr | None = None
    traceparent: object = None


class Envelope(BaseModel):
    """A protocol 2 message, as kombu puts it in a Redis list."""

    body: StrictStr
    content_type: StrictStr = Field(alias="content-type")
    headers: Headers
    properties: dict[str, Any]

    @classmethod
    def parse(cls, text: bytes) -> Self:
        """Parse a message for one of sudokuq's tasks, or raise BrokenMessage."""
        try:
            # Pydantic's parser would refuse a lone surrogate, which a Celery header may hold.
            envelope = cls.model_validate(json.loads(text.decode()))
        except ValidationError as error:
            first = error.errors(include_input=False)[0]
            where = ".".join(map(str, first["loc"])) or "message"
            raise BrokenMessage(f"broken envelope: {where}: {first['msg']}") from None
        except (ValueError, RecursionError):
            raise BrokenMessage("broken envelope: it is not JSON") from None
        if envelope.headers.task not in (RUN_TASK, VALIDATE_TASK):
            raise BrokenMessage(f"unknown task {envelope.headers.task[:100]!r}")
        return envelope
