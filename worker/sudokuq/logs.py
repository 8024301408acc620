"""One line for each event, as text or as JSON, on standard error."""

import json
import logging
from collections.abc import Iterable
from datetime import UTC, datetime

from sudokuq.settings import Settings

# Celery says three things about each message. Our own line says more, in one.
_TALKATIVE = ("celery.app.trace", "celery.worker.strategy", "celery.worker.consumer.connection")


def about(tenant: str, job_ids: Iterable[str]) -> dict[str, object]:
    """The `extra` of a line, which names the jobs that it is about."""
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
        return line if line.isprintable() else repr(line)[1:-1]


def set_up_logging(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(settings.log_format == "json"))
    logging.basicConfig(level=settings.log_level.upper(), handlers=[handler], force=True)
    logging.captureWarnings(True)
    for name in ("httpx", "httpcore"):  # They name each webhook's address, which may be secret.
        logging.getLogger(name).setLevel(logging.WARNING)
    if settings.log_level != "debug":
        for name in _TALKATIVE:
            logging.getLogger(name).setLevel(logging.WARNING)
