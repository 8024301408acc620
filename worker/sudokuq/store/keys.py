"""The names that Python needs. lua/lib/base.lua has the whole layout."""

from typing import NamedTuple

from sudokuq.tenants import DEFAULT_TENANT

QUEUE = "sudokuq"
BULK_QUEUE = "sudokuq.bulk"
QUEUES = (QUEUE, BULK_QUEUE)

RUN_TASK = "sudokuq.run"
VALIDATE_TASK = "sudokuq.validate"


class Keys(NamedTuple):
    """Where one tenant's jobs are. No ID has a slash, so none can pass for another tenant's."""

    tenant: str
    prefix: str = "sudokuq:"

    @property
    def totals(self) -> str:
        """Scripts are given this key, and take the prefix from it."""
        return f"{self.prefix}totals"

    def name(self, job_id: str) -> str:
        return job_id if self.tenant == DEFAULT_TENANT else f"{self.tenant}/{job_id}"

    def record(self, job_id: str) -> str:
        return f"{self.prefix}job:{self.name(job_id)}"

    def chunks(self, job_id: str) -> str:
        return f"{self.prefix}chunks:{self.name(job_id)}"

    def news(self, job_id: str) -> str:
        return f"{self.prefix}news:{self.name(job_id)}"

    def upload(self, upload_id: str) -> str:
        return f"{self.prefix}upload:{upload_id}"


def id_in(name: str) -> str:
    return name.rpartition("/")[2]
