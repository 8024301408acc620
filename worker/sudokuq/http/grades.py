"""The table of `by` for stored jobs, whose records keep the group of each board."""

from collections.abc import Iterable

from sudokuq.http.stored_jobs import StoredJob
from sudokuq.models import Results
from sudokuq.presentation.grades import Grades
from sudokuq.store.groups import Groups, read_groups


class JobGrades:
    """Adds up the rows of some jobs by group. `grades` is None until a row has had a group."""

    def __init__(self, jobs: Iterable[StoredJob]) -> None:
        self.grades: Grades | None = None
        self._records = {job.id: job.record for job in jobs}
        self._latest: tuple[str, Groups | None] = "", None  # One job's groups are held at a time.

    def add_results(self, job_id: str, results: Results) -> None:
        if self._latest[0] != job_id:
            self._latest = job_id, read_groups(self._records[job_id])
        if groups := self._latest[1]:
            self.grades = self.grades or Grades(groups.by)
            self.grades.add_results(results, [groups.names[at] for at in results.batch_indexes])
