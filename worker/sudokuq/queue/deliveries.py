"""Turn an entry in one of sudokuq's lists of messages into the message that Celery is given."""

import json
from collections.abc import Sequence
from typing import NamedTuple
from uuid import uuid4

from sudokuq.redis_url import Address
from sudokuq.store.keys import INBOX, QUEUE, RUN_TASK, VALIDATE_TASK


class Delivery(NamedTuple):
    """The arguments of both Celery tasks.

    `token` is for the lease on whatever is claimed, and `queues` are those that this worker serves.
    `message_from` is the queue that the message came from, or None if it was about the inbox.
    `primary` is the address of the server that it came from, where that is not just the URL's.
    """

    token: str
    message_from: str | None
    queues: Sequence[str]
    primary: tuple[str, int] | None


def celery_message(source: str, served: Sequence[str], primary: Address | None) -> tuple[str, str]:
    """Return the Celery queue and the protocol 2 message for an entry from a queue or the inbox."""
    token = uuid4().hex
    task, queue = (VALIDATE_TASK, QUEUE) if source == INBOX else (RUN_TASK, source)
    delivery = Delivery(token, None if source == INBOX else queue, served, primary)
    message = {
        "body": json.dumps((delivery, {}, {})),
        "content-type": "application/json",
        "content-encoding": "utf-8",
        "headers": {"task": task, "id": token, "ignore_result": True},
        "properties": {
            "delivery_tag": token,
            "delivery_info": {"exchange": "", "routing_key": queue},
        },
    }
    return queue, json.dumps(message)
