"""Sum up ended jobs, for `POST /v1/summaries`.

Reading every row can take seconds, so it is done a chunk at a time, and the latest summaries are
kept. A job that has ended never changes.
"""

from collections import OrderedDict
from collections.abc import Iterator, Sequence
from functools import partial
from hashlib import sha256

from sudokuq.client.paging import only_row
from sudokuq.http.grades import JobGrades
from sudokuq.http.reports import ended_jobs
from sudokuq.http.schemas import JobSummary
from sudokuq.http.shares import Share
from sudokuq.http.stored_jobs import StoredJob
from sudokuq.http.thread_client import ThreadClient
from sudokuq.models import Counts
from sudokuq.models.answers import LEVELS
from sudokuq.presentation.grades import Grades
from sudokuq.presentation.summary import Summary, locate_in
from sudokuq.presentation.text import plural

_MAX_KEPT, _MAX_KEPT_BYTES = 256, 64 * 1024  # The second is for one summary.
_MAX_GROUPS = 200

_kept = OrderedDict[tuple[str, bytes], str]()  # By tenant, and by a digest of the jobs' records.


async def summarise(client: ThreadClient, share: Share, tenant: str, job_ids: Sequence[str]) -> str:
    """Return a JobSummary as JSON. Raise an error if a job is unknown, or has not ended."""
    await share.reserve("download")
    jobs = await share.in_thread(partial(ended_jobs, client, job_ids))
    key = tenant, sha256(b"".join(job.id.encode() + job.record for job in jobs)).digest()
    if not (text := _kept.get(key)):
        work = _summary_of(client, jobs)
        while not (summary := await share.in_thread(partial(next, work))):
            pass
        text = summary.model_dump_json()
    if len(text) <= _MAX_KEPT_BYTES:
        _kept[key] = text
        _kept.move_to_end(key)
    if len(_kept) > _MAX_KEPT:
        _kept.popitem(last=False)
    return text


def _summary_of(client: ThreadClient, jobs: Sequence[StoredJob]) -> Iterator[JobSummary | None]:
    """Yield None after each piece of the work, and then the summary."""
    summary, by_group = Summary(), JobGrades(jobs)
    for job in jobs:
        summary.add_job(status := job.status())
        if row := only_row(status):
            summary.add_row(row, status.id)
        for results in client.chunks(job.id) if status.progress else ():
            summary.add_results(results, locate_in(results, status.ref if jobs[1:] else None))
            by_group.add_results(job.id, results)
            yield None
        yield None
    yield _as_reply(summary, by_group.grades)


def _as_reply(summary: Summary, grades: Grades | None) -> JobSummary:
    counts, answers = summary.counts, summary.answers
    table = grades.table() if grades else None
    if table and len(table) > _MAX_GROUPS + 2:  # It also has a header, and a row for all.
        more = plural(len(table) - _MAX_GROUPS - 2, "more group")
        table = [*table[: _MAX_GROUPS + 1], [more, *[""] * (len(table[0]) - 1)], table[-1]]
    return JobSummary(
        headline=summary.headline(),
        lines=list(summary.lines()),
        checks=summary.checks,
        problems=counts["problems"],
        unjudged=summary.unjudged,
        complete=not summary.gaps,
        counts=Counts.of({"solved": 0, **counts}, "solutions" in summary.checks),
        duplicates=answers["duplicates"],
        with_mistakes=answers["mistakes"],
        difficulty={level: answers[level] for level in LEVELS if answers[level]},
        table=table,
    )
