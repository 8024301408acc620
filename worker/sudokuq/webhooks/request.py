"""Sign and send one webhook, following Standard Webhooks: https://www.standardwebhooks.com."""

import asyncio
import hmac
import time
from base64 import b64encode
from hashlib import sha256
from math import inf
from typing import NamedTuple

import httpx
from pydantic_core import to_json

from sudokuq.models import JobStatus
from sudokuq.retry_after import seconds_to_wait
from sudokuq.tenants import Webhook

_MAX_REPLY_BYTES = 2**16  # A reply is read only so that its connection can be used again.
_MAX_PAUSE_SECONDS = 3_600  # A mistaken Retry-After must not outlast the results.


class Failure(NamedTuple):
    """Why a webhook was not delivered, and for how many seconds its receiver wants no others.

    The cause never includes the URL, which may hold a secret.
    """

    cause: str
    pause: float = 0


async def post(
    http: httpx.AsyncClient, webhook: Webhook, tenant: str, status: JobStatus, timeout: float
) -> Failure | None:
    """Send the webhook, and return its failure, or None if it was delivered."""
    body = to_json({"type": "job.ended", "timestamp": status.finished_at, "data": status})
    url, headers = str(webhook.url.get_secret_value()), _headers(webhook, tenant, status, body)
    reply = None
    try:
        async with (
            asyncio.timeout(timeout),
            http.stream("POST", url, content=body, headers=headers) as reply,
        ):
            async for _ in reply.aiter_raw():
                if reply.num_bytes_downloaded > _MAX_REPLY_BYTES:
                    break
    except TimeoutError:
        failure = f"no answer in {timeout:g} s"
    except httpx.HTTPError as error:
        failure = _name_of(error)
    if reply is None:
        return Failure(failure)
    return None if reply.is_success else _failure_of(reply)


def _failure_of(reply: httpx.Response) -> Failure:
    code = f"HTTP {reply.status_code}"
    if reply.has_redirect_location:
        return Failure(f"{code}, and redirects are not followed")
    if reply.status_code == httpx.codes.GONE:
        return Failure(f"{code}, so none is sent until the webhook's url or secret changes", inf)
    if pause := min(seconds_to_wait(reply.headers.get("retry-after")), _MAX_PAUSE_SECONDS):
        return Failure(f"{code}, with a request to wait {pause:,.0f} s", pause)
    return Failure(code)


def _headers(webhook: Webhook, tenant: str, status: JobStatus, body: bytes) -> dict[str, str]:
    """Return the signed headers.

    The webhook's ID is the same at each try, and differs for a later job with the same job ID.
    """
    identity = to_json([tenant, status.id, status.submitted_at, status.finished_at])
    webhook_id, now = f"msg_{sha256(identity).hexdigest()[:32]}", int(time.time())
    signature = hmac.digest(webhook.key, f"{webhook_id}.{now}.".encode() + body, "sha256")
    return {
        "content-type": "application/json",
        "user-agent": "sudokuq",
        "webhook-id": webhook_id,
        "webhook-timestamp": str(now),
        "webhook-signature": f"v1,{b64encode(signature).decode()}",
    }


def _name_of(error: BaseException) -> str:
    """Return the name of the underlying error.

    httpx raises the same ConnectError for a refusal, an unknown host and a bad certificate.
    """
    root = error
    while deeper := root.__cause__ or root.__context__:
        if isinstance(root := deeper, OSError) and type(root) is not OSError:
            return type(root).__name__
    return type(error).__name__
