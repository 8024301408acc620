"""The `sudokuq` command with OpenTelemetry's SDK, which writes each span to the log as a line."""

import json
import sys

from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, ConsoleSpanExporter

PROGRAM = [sys.executable, "-m", "tests.support.traced"]


def spans_in(output):
    return [json.loads(line) for line in output.splitlines() if line.startswith('{"name"')]


if __name__ == "__main__":
    from sudokuq.cli import main

    provider = TracerProvider()
    exporter = ConsoleSpanExporter(out=sys.stderr, formatter=lambda s: s.to_json(None) + "\n")
    provider.add_span_processor(BatchSpanProcessor(exporter, schedule_delay_millis=600_000))
    trace.set_tracer_provider(provider)
    main()
