"""Sets up logging for workers and the gateway: one line for each event, on standard error.

A line is text or JSON, as SUDOKUQ_LOG_FORMAT says, and names the tenant and jobs that it concerns.
"""

import json
import logging
from collections.abc import Iterable
from datetime import UTC, datetime

from sudokuq.settings import Settings

# These Celery loggers write several lines for each message, which sudokuq's own single line makes
# redundant. They are limited to warnings unless the log level is `debug`.
_VERBOSE_LOGGERS = (
    "celery.app.trace",
    "celery.worker.strategy",
    "celery.worker.consumer.connection",
)


def log_context(tenant: str, job_ids: Iterable[str]) -> dict[str, object]:
    """Return the `extra` argument for a logging call, which names the tenant and the jobs."""
    return {"tenant": tenant, "job_ids": list(job_ids)}


class _Formatter(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        message = record.getMessage().strip()
        if record.exc_info and record.exc_info[0]:
            message += "\n" + self.formatException(record.exc_info)
        job_ids, tenant = getattr(record, "job_ids", []), getattr(record, "tenant", None)
        if self._as_json:
            fields = {"time": time, "level": record.levelname.lower(), "pid": record.process}
            return json.dumps({**fields, "message": message, "tenant": tenant, "job_ids": job_ids})
        line = f"{time} {record.levelname} [{record.process}] {message}"
        line += f" tenant={tenant}" if tenant else ""
        line += f" job_ids={','.join(job_ids)}" if job_ids else ""
        # Escape line breaks and control characters, so that one event is always one line.
        return line if line.isprintable() else repr(line)[1:-1]


def set_up_logging(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(settings.log_format == "json"))
    logging.basicConfig(level=settings.log_level.upper(), handlers=[handler], force=True)
    logging.captureWarnings(True)
    for name in ("httpx", "httpcore"):  # These log each webhook's URL, which may be secret.
        logging.getLogger(name).setLevel(logging.WARNING)
    if settings.log_level != "debug":
        for name in _VERBOSE_LOGGERS:
            logging.getLogger(name).setLevel(logging.WARNING)
