"""Carry a caller's `traceparent` to a span in the worker, by OpenTelemetry's API."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager

from opentelemetry import trace
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

_HEADER = "traceparent"
_W3C = TraceContextTextMapPropagator()


def current_traceparent(header: object = None) -> str | None:
    """That of this process's current span, or else `header` if it is a sound one."""
    carrier: dict[str, str] = {}
    _W3C.inject(carrier)
    if not carrier and isinstance(header, str):
        _W3C.inject(carrier, _W3C.extract({_HEADER: header}))
    return carrier.get(_HEADER)


def is_on() -> bool:
    off = (trace.ProxyTracerProvider, trace.NoOpTracerProvider)
    return not isinstance(trace.get_tracer_provider(), off)


@contextmanager
def spans(tenant: str, job_ids: Mapping[str, Sequence[str]]) -> Iterator[None]:
    """A span under each traceparent, for its jobs: those that share a task have many callers."""
    tracer = trace.get_tracer("sudokuq")
    with ExitStack() as stack:
        for traceparent, own in job_ids.items():
            span = tracer.start_as_current_span(
                "sudokuq judge",
                _W3C.extract({_HEADER: traceparent}),
                trace.SpanKind.CONSUMER,
                {"sudokuq.tenant": tenant, "sudokuq.job_ids": own},
            )
            stack.enter_context(span)
        yield


def flush() -> None:
    """A pool process ends without running what an SDK has left for its exit."""
    if force_flush := getattr(trace.get_tracer_provider(), "force_flush", None):
        force_flush()
