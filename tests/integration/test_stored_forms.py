"""What any release stored in Redis opens whole in this one."""

import json

import pytest

from sudokuq import Client
from tests.support import snapshot
from tests.support.processes import eventually
from tests.support.their_app import make_app


@pytest.mark.parametrize("version", range(1, snapshot.FORMAT + 1))
def test_a_sample_of_each_format_is_read_and_its_open_jobs_end(deploy, version):
    sample = json.loads((snapshot.FOLDER / f"format-{version}.json").read_text())
    live = deploy(time_limit=2, grace=1)
    client = live.client
    snapshot.restore(live.redis.raw, sample["keys"])

    for job_id, then in sample["ended"].items():
        now = snapshot.read_job(client, job_id)
        if counts := then["status"]["counts"]:
            counts.setdefault("solved", None if counts["valid"] else 0)
        assert then["status"].items() <= now["status"].items()
        assert now["rows"] == then["rows"]
    for name, job in sample["jobs"].items():
        client.submit(job, id=f"open-{name}")  # Its digest still matches, or this would raise.

    live.worker()
    for tenant in sample.get("tenants", ["default"]):
        with Client(live.url, tenant=tenant) as owner:
            for name in sample["jobs"]:
                rows = snapshot.read_job(owner, f"open-{name}")["rows"]
                assert rows == sample["ended"][f"ended-{name}"]["rows"]
    with make_app(live.url) as theirs:
        assert theirs.AsyncResult("caller").get(60)["valid"]
    assert client.status().totals.set_aside == 0
    eventually(live.redis.holds_only_results)
