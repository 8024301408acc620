"""Listing jobs, forgetting them, and the status over HTTP."""

import httpx
import pytest

from sudokuq import Client, JobNotFound, MalformedJob
from tests.support import faulty
from tests.support.boards import CLASHING, SMALL
from tests.support.command import objects, sudokuq
from tests.support.processes import eventually

LONG_BATCH = {"boards": ["." * 256] * 5000, "check": "solutions"}


@pytest.fixture
def client(service, request):
    """A tenant of this test's own."""
    with Client(service.url, tenant=f"t{abs(hash(request.node.nodeid))}") as client:
        yield client


def listed(client, state=None, limit=1000):
    job_ids, cursor = [], None
    while True:
        page = client.list_jobs(state, limit, cursor)
        job_ids += [status.id for status in page.jobs]
        if not (cursor := page.next):
            return job_ids
        assert len(page.jobs) == limit


def keys_of(live, pattern="*"):
    servers = {live.holder(str(number)) for number in range(30)}
    return {key: server.raw for server in servers for key in server.raw.keys(pattern)}


@pytest.mark.on_cluster
@pytest.mark.parametrize("limit", [1, 7, 1000])
def test_pages_have_each_job_once_and_the_newest_first(client, limit):
    job_ids = [client.submit(SMALL, id=job_id) for job_id in "maz"]
    job_ids += [client.submit({"boards": [SMALL]}), client.submit(CLASHING, check="solutions")]
    together = client.submit_many([SMALL] * 16)
    found = listed(client, limit=limit)
    assert (sorted(found[:16]), found[16:]) == (sorted(together), job_ids[::-1])


def test_batches_and_failed_jobs_stay_listed_while_others_make_way(deploy):
    live = deploy(max_attempts=1)
    live.worker(program=faulty.PROGRAM)
    client = live.client
    older = [client.submit({"boards": [SMALL]}), client.submit(faulty.RAISES)]
    assert [status.state for status in client.wait_many(older)] == ["done", "failed"]
    assert listed(client) == older[::-1]

    job_ids = [job_id for _ in range(25) for job_id in client.submit_many([SMALL] * 100)]
    found = listed(client)
    assert (found[:1000], found[-2:]) == (job_ids[::-1][:1000], older[::-1])
    assert len(found) < 1200
    assert listed(client, "failed") == older[1:]


@pytest.mark.on_cluster
def test_a_state_picks_its_jobs_from_far_back(client):
    cancelled = client.submit(LONG_BATCH)
    client.cancel(cancelled)
    client.wait_many(client.submit_many([SMALL] * 600))
    assert (listed(client, "cancelled", 1), listed(client, "queued")) == ([cancelled], [])


def test_lists_outlast_the_ttl_while_a_job_waits_and_then_expire_with_it(deploy):
    live = deploy(result_ttl=0.2)
    client = live.client
    waiting = [client.submit(SMALL, id="a"), client.submit({"boards": [SMALL], "id": "b"})]
    client.cancel(client.submit(SMALL, id="again"))
    eventually(lambda: client.get_many(["again"]) == [None])
    client.submit(CLASHING, id="again")
    assert listed(client) == ["again", "b", "a"]
    for job_id in [*waiting, "again"]:
        client.cancel(job_id)
    eventually(lambda: not keys_of(live, "*:recent:*") | keys_of(live, "*:listed:*"))


@pytest.mark.on_cluster
@pytest.mark.parametrize(
    ("job", "state"),
    [(SMALL, "done"), ({"boards": [SMALL] * 3000}, "done"), (LONG_BATCH, "cancelled")],
)
def test_a_forgotten_job_leaves_no_trace_and_its_id_is_free(service, client, job, state):
    client.submit_many([SMALL, job, SMALL], ids=["before", "unwanted", "after"])
    if state == "done":
        client.wait("unwanted")
    assert client.forget("unwanted").state == state
    for act in (client.get, client.forget):
        with pytest.raises(JobNotFound):
            act("unwanted")
    assert sorted(listed(client)) == ["after", "before"]
    assert not keys_of(service, "*unwanted*")
    lists = keys_of(service, "*:recent:*") | keys_of(service, "*:listed:*")
    assert "unwanted" not in str([redis.zrange(key, 0, -1) for key, redis in lists.items()])
    assert client.forget(client.submit(CLASHING, id="unwanted")).id == "unwanted"


@pytest.mark.parametrize("bad", [{"state": "lost"}, {"limit": 0}, {"limit": 1001}, {"cursor": "x"}])
def test_a_bad_argument_is_named(client, bad):
    with pytest.raises(MalformedJob, match=next(iter(bad))):
        client.list_jobs(**bad)


def test_the_commands_list_and_forget(service, client):
    def run(*args):
        return sudokuq(*args, url=service.url, tenant=client.settings.tenant)

    client.wait(client.submit(SMALL, id="first", ref="\x1b[2Jmine"))
    client.wait(client.submit({"boards": [SMALL] * 2}, id="second"))
    second, first = run("jobs", "--state", "DONE").stdout.splitlines()
    assert (second.split()[0], "2 of 2 boards" in second) == ("second", True)
    assert ("mine" in first, first.isprintable()) == (True, True)
    assert "raise --limit" in run("jobs", "--limit", "1").stderr
    assert [run("forget", "second").exit_code for _ in range(2)] == [0, 4]
    assert [status["id"] for status in objects(run("jobs", "--json"))] == ["first"]


def test_with_no_token_ids_are_shown_only_to_a_loopback_host(gateway):
    http = httpx.Client(base_url=gateway.url, trust_env=False)
    job_id = http.post("/v1/jobs?wait=30", json={"board": SMALL}).json()["id"]
    for host in ("127.0.0.1:80", "LocalHost", "[::1]:8000"):
        page = http.get("/v1/jobs?limit=1&cursor=", headers={"Host": host}).json()
        assert (page.keys(), page["jobs"][0]["id"]) == ({"jobs", "next"}, job_id)
    for headers in (
        {"Host": "sudokuq.internal"},
        {"Host": "127.0.0.1.internal"},
        {"X-Forwarded-For": "192.0.2.1"},
    ):
        assert http.get("/v1/jobs", headers=headers).status_code == 403
        assert http.get("/v1/status", headers=headers).json()["set_aside"] == []
    assert http.delete(f"/v1/jobs/{job_id}?forget=true").json()["state"] == "done"
    assert http.get(f"/v1/jobs/{job_id}").status_code == 404
