"""Record the jobs that stock Celery apps send, and reply to those callers as Celery would have.

The `caller` in this module is the JSON of the parts of a Celery request that a reply needs: its
ID, where to reply, and the tasks that are chained after it. A dead letter is an excerpt of an
unreadable message, kept for an operator.
"""

import json
import time
from base64 import b64decode
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import Any

from celery import states
from celery.app.task import Context
from celery.exceptions import BackendError, TaskRevokedError
from kombu.compression import decompress
from kombu.exceptions import OperationalError
from kombu.utils.json import object_hook

from sudokuq.errors import IdConflict, JobFailed, MalformedJob, QueueFull, SudokuqError, Unavailable
from sudokuq.logs import log_context
from sudokuq.models import ErrorInfo, Job, JobStatus, parse_job
from sudokuq.models.job import ID_RULE, JOB_ID, MAX_JOB_BYTES
from sudokuq.queue.app import app
from sudokuq.queue.envelopes import Envelope
from sudokuq.queue.runtime import add_dead_letter, link, log, run, settings
from sudokuq.redis_io.failures import REDIS_ERRORS, is_forbidden
from sudokuq.store import admission, chunks
from sudokuq.store.admission import Decision, Outcome
from sudokuq.store.keys import QUEUE
from sudokuq.store.submissions import Submission, make_submission, unreadable_submission
from sudokuq.store.webhooks import check_notify
from sudokuq.tracing import current_traceparent

_KEPT_HEADERS = {"id", "task", "root_id", "parent_id", "group", "group_index", "ignore_result"}
_KEPT_STEPS = ("chain", "chord", "callbacks", "errbacks")


def adopt(message: str) -> None:
    """Record the job in a caller's message. One that cannot be run is recorded as ended."""
    envelope = Envelope.parse(message)
    headers = envelope.headers
    request = headers.model_dump(include=_KEPT_HEADERS)
    request["reply_to"] = envelope.properties.get("reply_to")
    request["correlation_id"] = headers.id

    # This stand-in is recorded, as a failed job, if the message turns out to hold no valid one.
    submission, outcome = unreadable_submission(headers.id, envelope.body.encode()), None
    try:
        if headers.sudokuq_failures >= settings.max_attempts:
            raise MalformedJob("reading this message kills a worker's process: split the batch")
        args, kwargs, steps = _decode(envelope)
        request |= {name: steps.get(name) for name in _KEPT_STEPS}
        submission = make_submission(_job(args, kwargs, headers.id), headers.id)
        submission = submission.traced(current_traceparent(headers.traceparent))
    except MalformedJob as error:
        outcome = Outcome("failed", ErrorInfo.of(error))
    if headers.expires and headers.expires.astimezone(UTC) < datetime.now(UTC):
        outcome = outcome or Outcome("cancelled")
    caller = json.dumps(request)

    if not JOB_ID.fullmatch(headers.id):
        add_dead_letter(f"a task ID cannot be a job ID: {ID_RULE}", message.encode())
        _fail(caller, JobFailed(f"malformed: the task ID is the job ID, and {ID_RULE}"))
        return
    decision = _record(submission, caller, outcome)
    if isinstance(decision, QueueFull):  # The message has left the queue, so the job must fail.
        decision = _record(submission, caller, Outcome("failed", ErrorInfo.of(decision)))
    if isinstance(decision, IdConflict):
        _fail(caller, JobFailed(f"{decision.code}: {decision}"))


def read_again(message: str) -> None:
    """Requeue a message whose process died while reading it, and count the failure in a header."""
    envelope = json.loads(message)
    failures = envelope["headers"].get("sudokuq_failures", 0) + 1
    envelope["headers"]["sudokuq_failures"] = failures
    # At `max_attempts`, `adopt` fails the job without decoding the message's body. If even that
    # kills the process, nothing more can be done with the message.
    with suppress(SudokuqError):
        if failures > settings.max_attempts:
            add_dead_letter(
                "a caller's message kills whichever process is given it", message.encode()
            )
        else:
            queue = link.layout.celery_prefix + QUEUE
            run(link.send_one(link.layout.coordinator, "RPUSH", queue, json.dumps(envelope)))


def reply(caller: str, status: JobStatus) -> None:
    """Tell a caller how its job ended, and start the tasks that it chained after the job."""
    if status.error:
        _fail(caller, JobFailed(f"{status.error.code}: {status.error.message}"))
    elif status.state == "cancelled":
        _fail(caller, TaskRevokedError("cancelled"), states.REVOKED)
    else:
        # A batch has no verdict of its own, so its caller gets the status, with the counts.
        _succeed(caller, (status.result or status).model_dump(mode="json"))


def _record(submission: Submission, caller: str, outcome: Outcome | None) -> Decision:
    """Record the job. This process has its only copy, so it retries until its time limit."""
    while True:
        try:
            return run(admission.adopt(link, submission, caller, outcome))
        except QueueFull as error:
            return error
        except Unavailable as error:
            log.warning(
                "not recorded yet: %s", error, extra=log_context(link.tenant, [submission.id])
            )
            time.sleep(0.5)


def _decode(envelope: Envelope) -> tuple[list[Any], dict[str, Any], dict[str, Any]]:
    """Return the three parts of a message's body: args, kwargs, and the tasks chained after it."""
    if envelope.content_type != "application/json":
        raise MalformedJob("the task must be sent with Celery's json serializer")
    if len(envelope.body) > MAX_JOB_BYTES * 4 // 3:
        raise MalformedJob(f"the message is over {MAX_JOB_BYTES // 2**20} MiB: split the batch")
    try:
        body = envelope.body.encode()
        if envelope.properties.get("body_encoding") == "base64":
            body = b64decode(body)
        if envelope.headers.compression:
            body = decompress(body, envelope.headers.compression)
        match chunks.parse(body):
            case [list(args), dict(kwargs), dict() | None as steps]:
                return args, kwargs, steps or {}
    except Exception as error:  # Each decompressor has errors of its own.
        log.debug("unreadable body: %s", error)
    add_dead_letter(
        "broken envelope: the body is not [args, kwargs, steps]", envelope.body.encode()
    )
    raise MalformedJob("the message's body could not be read, or is nested too deeply")


def _job(args: list[Any], kwargs: dict[str, Any], task_id: str) -> Job:
    if len(args) + len(kwargs) != 1 or kwargs.keys() - {"job"}:
        raise MalformedJob("sudokuq.validate takes one argument, the job")
    job = parse_job(args[0] if args else kwargs["job"])
    if job.id not in (None, task_id):
        raise MalformedJob("id must be the task's ID: set task_id, or leave id out", "/id")
    return check_notify(job, link.has_webhook())


def _succeed(caller: str, result: dict[str, Any]) -> None:
    with _replying(caller) as request:
        # The result goes first. Otherwise each retry of it would start the chained tasks again.
        app.backend.mark_as_done(request.id, result, request=request)
        lineage = {"parent_id": request.id, "root_id": request.root_id or request.id}
        for callback in request.callbacks or ():
            _send(callback, result, **lineage)
        if request.chain:
            _send(request.chain[-1], result, chain=request.chain[:-1], **lineage)


def _send(step: dict[str, Any], result: dict[str, Any], **options: Any) -> None:
    """Send a chained task. If the ACL forbids that, fail the task, so that nobody waits on it."""
    signature = app.signature(step)
    try:
        signature.apply_async((result,), **options)
    except (*REDIS_ERRORS, OperationalError) as error:
        if not is_forbidden(error):
            raise
        failure = JobFailed(
            f"no_permission: Redis's ACL keeps sudokuq from {signature.task}'s queue"
        )
        log.error("%s: %s", failure, error, extra=log_context(link.tenant, [options["parent_id"]]))
        request = Context(signature.options, id=signature.id, delivery_info={}, **options)
        if request.id:
            app.backend.mark_as_failure(request.id, failure, request=request)


def _fail(caller: str, error: Exception, state: str = states.FAILURE) -> None:
    with _replying(caller) as request:
        log.warning(
            "telling a Celery caller: %s", error, extra=log_context(link.tenant, [request.id])
        )
        app.backend.mark_as_failure(request.id, error, request=request, state=state)


@contextmanager
def _replying(caller: str) -> Iterator[Any]:
    """Provide the caller's request, and turn an outage of its result backend into Unavailable."""
    try:
        yield Context(json.loads(caller, object_hook=_restore_type), delivery_info={})
    except (*REDIS_ERRORS, OperationalError, BackendError) as error:
        if is_forbidden(error):  # This is no outage, so it counts towards giving up on the reply.
            raise
        raise Unavailable(f"could not reply to a Celery caller: {error}") from None


def _restore_type(fields: dict[str, Any]) -> object:
    """Restore a value that kombu encoded, such as an `eta`. A caller's own types stay encoded."""
    with suppress(ValueError, TypeError, ArithmeticError, LookupError):
        return object_hook(fields)
    return fields
