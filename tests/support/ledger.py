"""The books that a run through faults keeps, and their audit."""

import time
from collections import Counter
from contextlib import suppress
from functools import cache

from sudokuq import JobNotFound, Unavailable, validate


class Ledger:
    """What was accepted, and the first outcome that anyone saw for each."""

    def __init__(self, client, deadline):
        self.client, self.deadline = client, deadline
        self.jobs, self.first_seen, self.cancels = {}, {}, set()
        self.forgotten, self._wrong_before_reuse = [], 0

    def submit(self, jobs, job_ids=None):
        while True:
            try:
                job_ids = self.client.submit_many(jobs, ids=job_ids)
                break
            except Unavailable as error:
                job_ids = error.job_ids
                assert time.monotonic() < self.deadline, "Redis never came back"
        self.jobs.update(zip(job_ids, jobs, strict=True))
        return job_ids

    def cancel(self, job_id):
        self.cancels.add(job_id)
        with suppress(Unavailable):
            self.first_seen.setdefault(job_id, self.client.cancel(job_id))

    def reuse(self, job_id, new_job):
        """Forget an ended job and give its ID to another, while someone still reads the first."""
        old_job, status = self.jobs.pop(job_id), self.first_seen.pop(job_id)
        rows, seen = self.client.results(job_id), []
        with suppress(Unavailable):
            seen.append(next(rows))
        while not self._forget(job_id):
            assert time.monotonic() < self.deadline, "Redis never came back"
        self.forgotten.append(old_job)
        self.submit([new_job], [job_id])
        with suppress(JobNotFound, Unavailable):
            seen.extend(rows)
        old_boards = old_job.get("boards") or [old_job["board"]]
        self._wrong_before_reuse += status.state != "done" or any(
            row.conflicts != _expected(board, "rules")["conflicts"]
            for row, board in zip(seen, old_boards, strict=False)
        )

    def _forget(self, job_id):
        with suppress(Unavailable):
            with suppress(JobNotFound):  # An earlier try got through.
                self.client.forget(job_id)
            return True
        return False

    def observe(self):
        """Note new outcomes, and return how many jobs are still open."""
        pending = [job_id for job_id in list(self.jobs) if job_id not in self.first_seen]
        with suppress(Unavailable):
            for status in self.client.get_many(pending):
                if status and status.ended:
                    self.first_seen.setdefault(status.id, status)
        return len(self.jobs.copy().keys() - self.first_seen.copy())

    def audit(self):
        found = Counter(lost=0, wrong=self._wrong_before_reuse, changed=0)
        for (job_id, job), status in zip(
            self.jobs.items(), self.client.get_many(self.jobs), strict=True
        ):
            if not status or job_id not in self.first_seen:
                found["lost"] += 1
                continue
            found["changed"] += status != self.first_seen[job_id]
            if status.state == "cancelled":
                found["wrong"] += job_id not in self.cancels
                continue
            right = (
                self._batch_is_right(job, status)
                if "boards" in job
                else status.result == validate(job)
            )
            found["wrong"] += not right
        return found

    def _batch_is_right(self, job, status):
        check = job.get("check", "rules")
        wanted = [_expected(board, check) for board in job["boards"]]
        rows = list(self.client.results(status.id))
        valid = sum(verdict["valid"] for verdict in wanted)
        return (
            [vars(row) for row in rows]
            == [each | {"index": at, "ref": None, "line": None} for at, each in enumerate(wanted)]
        ) and (status.counts.valid, status.counts.invalid) == (valid, len(wanted) - valid)


@cache
def _expected(board, check):
    return vars(validate(board, check=check))
