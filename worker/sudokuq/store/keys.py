"""The names that Python needs. lua/lib/base.lua has the whole layout."""

from typing import NamedTuple

from sudokuq.tenants import DEFAULT_TENANT

QUEUE = "sudokuq"
BULK_QUEUE = "sudokuq.bulk"
QUEUES = (QUEUE, BULK_QUEUE)

RUN_TASK = "sudokuq.run"
VALIDATE_TASK = "sudokuq.validate"


class Partition(NamedTuple):
    """The keys that start with one prefix. A script works on one partition."""

    prefix: str

    @property
    def nothing(self) -> str:
        """A key that never exists. Scripts are given it, and take the prefix from it."""
        return f"{self.prefix}nothing"

    @property
    def signs_of_work(self) -> tuple[str, ...]:
        return tuple(self.prefix + kind for kind in ("backlog", "timers", "stalled", "webhooks"))

    @property
    def webhooks(self) -> str:
        return f"{self.prefix}webhooks"

    def confirmed(self, replicas: int) -> str:
        return f"{self.prefix}confirmed:{replicas}"

    def record(self, name: str) -> str:
        return f"{self.prefix}job:{name}"

    def chunks(self, name: str) -> str:
        return f"{self.prefix}chunks:{name}"

    def news(self, name: str) -> str:
        return f"{self.prefix}news:{name}"

    def listing(self, kind: str, tenant: str) -> str:
        return f"{self.prefix}{kind}:{tenant}"

    def turn(self, token: str) -> str:
        return f"{self.prefix}turn:{token}"

    def upload(self, upload_id: str) -> str:
        return f"{self.prefix}upload:{upload_id}"


def job_name(tenant: str, job_id: str) -> str:
    """No ID has a slash, so none can pass for another tenant's."""
    return job_id if tenant == DEFAULT_TENANT else f"{tenant}/{job_id}"


def id_in(name: str) -> str:
    return name.rpartition("/")[2]
