"""A primary that is lost or demoted. `make failover` says how soon work goes on."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from celery import Celery

from sudokuq import AsyncClient, Client, JobNotFound, Unavailable
from tests.support import drill
from tests.support.boards import CLASHING, SMALL
from tests.support.faulty import GATED
from tests.support.processes import eventually
from tests.support.servers import COORDINATOR_SLOT, Cluster, Replicated, Sentinels


@pytest.mark.parametrize(
    ("topology", "fault", "slot"),
    [
        ("managed", drill.demote, None),
        *[("sentinel", fault, None) for fault in (*drill.FAULTS, drill.cut_off_and_replace)],
        ("replicated-cluster", drill.cut_off_and_kill, COORDINATOR_SLOT),
        ("replicated-cluster", drill.freeze, COORDINATOR_SLOT ^ 8192),
    ],
)
def test_no_job_is_lost_or_changed_and_work_goes_on(quick, topology, fault, slot):
    assert drill.drill(quick(None, topology=topology), fault, slot).faults == {}


@pytest.mark.parametrize("fault", [drill.kill, drill.pause_replica_and_kill])
@pytest.mark.parametrize("topology", ["managed-pair", "sentinel-pair", "cluster-of-pairs"])
def test_with_one_replica_no_job_is_lost_and_work_goes_on_with_none(quick, topology, fault):
    assert drill.drill(quick(None, topology=topology), fault).faults == {}


def test_a_primary_that_lost_its_only_replica_to_a_promotion_accepts_nothing(quick):
    assert (
        drill.drill(quick(None, topology="sentinel-pair"), drill.cut_off_and_replace).faults == {}
    )


def test_all_leave_a_demoted_primary_that_stays_up_though_they_only_read(deploy):
    live = deploy(topology="managed")
    old, job_id, gateway = live.topology.primary(), live.client.submit(SMALL), live.gateway()
    with ThreadPoolExecutor() as threads:
        waits = [
            threads.submit(live.client.wait, job_id),
            threads.submit(asyncio.run, AsyncClient(live.url).wait(job_id)),
            threads.submit(httpx.get, f"{gateway.url}/v1/jobs/{job_id}?wait=30", timeout=40),
        ]
        eventually(lambda: [n for _, n in old.raw.pubsub_numsub(*old.channels())] == [3])
        live.topology.switch_over()
        old.raw.replicaof("127.0.0.1", 1)  # It answers reads, and never learns of the outcome.
        live.worker()
        *statuses, reply = [wait.result() for wait in waits]
    assert [each.state for each in statuses] + [reply.json()["state"]] == ["done"] * 3
    assert httpx.get(f"{gateway.url}/readyz").status_code == 200


def test_a_celery_caller_gets_its_reply_from_the_new_primary(deploy):
    live = deploy(topology="managed")
    live.worker()
    for switch_over in (live.topology.switch_over, lambda: None):
        with Celery(broker=live.url, backend=live.url, set_as_current=False) as theirs:
            assert theirs.send_task("sudokuq.validate", [SMALL], queue="sudokuq").get(30)["solved"]
        switch_over()


@pytest.mark.parametrize("kind", [Sentinels, Cluster])
def test_with_the_replica_stopped_a_submission_is_unavailable_and_so_is_its_retry(deploy, kind):
    live = deploy(topology=lambda *args: kind(*args, replicas=1), timeout=0.5)
    job_id = live.client.submit({"id": "a", "board": SMALL})
    (port,) = live.holder(job_id).replicas()
    (replica,) = [server for server in live.topology.servers if server.port == port]
    neighbour = next(f"b{n}" for n in range(99) if live.holder(f"b{n}") is live.holder(job_id))
    replica.freeze()
    for call in [lambda: live.client.submit(SMALL, id=neighbour), lambda: live.client.cancel("a")]:
        for _ in range(2):
            with pytest.raises(Unavailable, match="REPLICAS is auto, and 0 replicas confirmed"):
                call()
    assert not live.client.status().accepting
    replica.thaw()
    eventually(lambda: live.client.status().accepting)
    assert live.client.submit(SMALL, id=neighbour) == neighbour


def test_an_ending_that_a_failover_could_take_back_is_shown_to_nobody(quick, faulty_worker, gate):
    live = quick(None, topology="managed", timeout=0.5)
    client, primary = live.client, live.topology.primary()
    faulty_worker(live)
    old = client.wait(client.submit(CLASHING))
    job_id, batch = client.submit(GATED), client.submit({"boards": [SMALL]})
    eventually(gate.arrivals)
    eventually(lambda: int(primary.raw.get("sudokuq:confirmed:auto") or 0) > _ms(old.finished_at))
    for replica in live.topology.servers[1:]:
        replica.freeze()
    gate.open()
    eventually(lambda: Client(live.url, replicas=0).get(batch).ended)
    for read in (lambda: client.get(job_id), lambda: client.get(batch), lambda: client.page(batch)):
        with pytest.raises(Unavailable, match="replicas"):
            read()
    assert client.get(old.id) == old

    for replica in live.topology.servers[1:]:
        replica.thaw()
    eventually(lambda: client.status().accepting)
    assert client.get(job_id).ended


def test_readers_wait_for_a_replica_that_joins_later_and_is_slow(quick, faulty_worker, gate):
    live = quick(None, topology=lambda *args: Replicated(*args, replicas=1), timeout=0.5)
    primary, replica = live.topology.servers
    replica.raw.replicaof("NO", "ONE")
    worker = faulty_worker(live, time_limit=60)
    job_id = Client(live.url).submit(GATED)
    eventually(
        lambda: gate.arrivals() and int(primary.raw.get("sudokuq:confirmed:auto") or 0) == 2**53
    )
    worker.freeze()
    replica.follow(primary)
    eventually(lambda: primary.raw.info("replication")["slave0"]["state"] == "online")
    replica.freeze()
    worker.thaw()
    gate.open()
    eventually(lambda: Client(live.url, replicas=0).get(job_id).ended)
    eventually(lambda: not primary.raw.exists("sudokuq:confirmed:auto"))
    with pytest.raises(Unavailable, match="replicas"):
        live.client.get(job_id)


def test_an_old_primary_that_still_has_a_replica_accepts_nothing_once_another_is_promoted(deploy):
    """As when it wakes in the middle of Sentinel's failover."""
    live = deploy(topology=Replicated, replicas=1)
    live.client.submit(SMALL)
    live.topology.servers[1].raw.replicaof("NO", "ONE")
    with pytest.raises(Unavailable, match=r"a replica has just left|0 replicas"):
        Client(live.url, replicas=1, timeout=0.3).submit(SMALL)
    assert (
        Client(live.url, replicas=1, timeout=30).submit(SMALL, id="a") == "a"
    )  # It was no failover.


def test_a_number_of_replicas_is_a_minimum_even_where_there_are_none(deploy):
    with pytest.raises(Unavailable, match="REPLICAS is 1, and 0 replicas confirmed"):
        deploy(replicas=1, timeout=0.3).client.submit(SMALL)


def test_with_confirmation_off_a_failover_can_lose_a_job_and_status_says_so(deploy):
    live = deploy(topology="managed", replicas=0)
    assert "set SUDOKUQ_REPLICAS=auto" in live.run("status").stdout
    live.topology.primary().cut_off_replicas()
    job_id = live.client.submit(SMALL)
    live.topology.switch_over()
    with pytest.raises(JobNotFound):
        Client(live.url).get(job_id)


def test_sentinels_get_their_own_password_or_else_the_primarys(deploy):
    live = deploy(topology="sentinel")

    def url(login, query=""):
        return live.url.replace("//", f"//:{login}@") + query

    live.redis.raw.config_set("requirepass", "hunter2")
    assert Client(url("hunter2")).get_many(["a"]) == [None]
    for password, query in [("hunter2", ""), ("hunter3", "?sentinel_password=hunter3")]:
        for sentinel in live.topology.sentinels:
            sentinel.raw.execute_command("ACL", "SETUSER", "default", "resetpass", f">{password}")
        assert Client(url("hunter2", query)).get_many(["a"]) == [None]
    with pytest.raises(Unavailable, match="sentinel_password") as refusal:
        Client(url("hunter2")).get("a")
    assert "hunter" not in str(refusal.value)
    with pytest.raises(Unavailable, match="no Sentinel names a primary for 'mane'"):
        Client(url("hunter2", query).replace("/main", "/mane"), timeout=0.2).get("a")


def _ms(moment):
    return moment.timestamp() * 1000 + 1
