"""What any release stored in Redis opens whole in this one."""

import json

import pytest

from sudokuq.store.records import FORMAT
from tests.support import snapshot
from tests.support.their_app import make_app


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_sample_of_each_format_is_read_and_its_open_jobs_end(deploy, version):
    sample = json.loads((snapshot.FOLDER / f"format-{version}.json").read_text())
    live = deploy(time_limit=2, grace=1)
    client = live.client
    snapshot.restore(live.redis.raw, sample["keys"])

    for job_id, then in sample["ended"].items():
        now = snapshot.read_job(client, job_id)
        assert then["status"].items() <= now["status"].items()
        assert now["rows"] == then["rows"]
    for name, job in sample["jobs"].items():
        client.submit(job, id=f"open-{name}")  # Its digest still matches, or this would raise.

    live.worker()
    for name in sample["jobs"]:
        assert (
            snapshot.read_job(client, f"open-{name}")["rows"]
            == (sample["ended"][f"ended-{name}"]["rows"])
        )
    with make_app(live.url) as theirs:
        assert theirs.AsyncResult("caller").get(60)["valid"]
    assert client.status().totals.set_aside == 0
