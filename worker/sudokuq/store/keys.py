"""The names that Python needs. lua/lib/keys.lua has the whole layout."""

QUEUE = "sudokuq"
BULK_QUEUE = "sudokuq.bulk"
QUEUES = (QUEUE, BULK_QUEUE)

RUN_TASK = "sudokuq.run"
VALIDATE_TASK = "sudokuq.validate"


def record_key(job_id: str) -> str:
    return f"sudokuq:job:{job_id}"


def news_channel(job_id: str) -> str:
    return f"sudokuq:news:{job_id}"
