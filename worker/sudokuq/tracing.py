"""Links a worker's OpenTelemetry spans to the trace of the caller that submitted the job.

The link is a `traceparent`, the W3C Trace Context header, which travels with the job. Nothing is
recorded unless the process has set up an OpenTelemetry SDK.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager

from opentelemetry import trace
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

_HEADER = "traceparent"
_W3C = TraceContextTextMapPropagator()


def current_traceparent(header: object = None) -> str | None:
    """Return the traceparent of the current span, or else `header` if it is valid, or else None."""
    carrier: dict[str, str] = {}
    _W3C.inject(carrier)
    if not carrier and isinstance(header, str):
        _W3C.inject(carrier, _W3C.extract({_HEADER: header}))
    return carrier.get(_HEADER)


def is_enabled() -> bool:
    """Return whether an OpenTelemetry SDK has been set up in this process."""
    placeholders = (trace.ProxyTracerProvider, trace.NoOpTracerProvider)
    return not isinstance(trace.get_tracer_provider(), placeholders)


@contextmanager
def spans(tenant: str, job_ids: Mapping[str, Sequence[str]]) -> Iterator[None]:
    """Keep a span open under each caller's trace while the block runs.

    `job_ids` maps each traceparent to the IDs of its jobs. There can be several, because one task
    may hold the jobs of many callers.
    """
    tracer = trace.get_tracer("sudokuq")
    with ExitStack() as stack:
        for traceparent, callers_job_ids in job_ids.items():
            span = tracer.start_as_current_span(
                "sudokuq judge",
                _W3C.extract({_HEADER: traceparent}),
                trace.SpanKind.CONSUMER,
                {"sudokuq.tenant": tenant, "sudokuq.job_ids": callers_job_ids},
            )
            stack.enter_context(span)
        yield


def flush() -> None:
    """Export the spans that are still buffered.

    A process of Celery's pool must call this before it ends, because it does not run the exit
    handler in which an SDK would do so.
    """
    if force_flush := getattr(trace.get_tracer_provider(), "force_flush", None):
        force_flush()
