"""A Redis whose settings can lose jobs is refused."""

import asyncio

import httpx
import pytest

from sudokuq import AsyncClient, BadSettings, Client
from sudokuq.store import durability
from tests.support.boards import SMALL
from tests.support.servers import DURABLE, Replicated

EVICTING = {"maxmemory": "64mb", "maxmemory-policy": "allkeys-lru"}


@pytest.fixture
def elsewhere(monkeypatch):
    """Have this process take every Redis to be on another machine."""
    monkeypatch.setattr(durability, "is_on_this_machine", lambda host: False)


@pytest.mark.on_cluster
def test_a_redis_that_may_evict_queued_jobs_is_refused_on_every_way_in(deploy):
    live, advice = deploy(EVICTING), "set maxmemory-policy noeviction"
    with pytest.raises(BadSettings, match=advice):
        live.client.submit_many([SMALL, {"boards": [SMALL]}])
    with pytest.raises(BadSettings, match=advice):
        asyncio.run(AsyncClient(live.url).submit(SMALL))
    gateway = live.gateway()
    reply = httpx.post(f"{gateway.url}/v1/jobs", json={"board": SMALL})
    assert (reply.status_code, reply.json()["code"]) == (503, "bad_settings")
    assert advice in httpx.get(f"{gateway.url}/readyz").json()["detail"]
    command = live.run("submit", "-", stdin=SMALL)
    assert (command.returncode, advice in command.stderr) == (3, True)
    assert not live.redis.job_keys()


def test_the_risk_can_be_accepted_and_workers_run_what_is_there_without_the_setting(deploy):
    live = deploy(EVICTING)
    job_id = Client(live.url, allow_loss=True).submit(SMALL)
    live.worker()
    assert live.client.wait(job_id).result.solved


@pytest.mark.parametrize("change", [{"maxmemory": 0}, {"maxmemory-policy": "volatile-lru"}])
def test_a_policy_that_cannot_evict_a_queued_job_is_accepted_at_once(deploy, change):
    live = deploy(EVICTING)
    with pytest.raises(BadSettings):
        live.client.submit(SMALL)
    live.redis.raw.config_set(*change.popitem())
    assert live.client.submit(SMALL, id="a") == "a"


@pytest.mark.usefixtures("elsewhere")
def test_a_redis_on_another_machine_needs_an_append_only_file_or_a_replica(deploy):
    live = deploy()
    with pytest.raises(BadSettings, match="set appendonly yes, or add a replica"):
        live.client.submit(SMALL)
    live.redis.raw.config_set("appendonly", "yes")
    assert live.client.submit(SMALL, id="a") == "a"


@pytest.mark.usefixtures("elsewhere")
def test_a_failover_that_leaves_no_replica_is_no_ground_for_refusal(deploy):
    live = deploy(topology="managed-pair")
    live.redis.kill()
    live.topology.promote_replica()
    assert live.client.submit(SMALL, id="a") == "a"


def test_only_this_machines_addresses_count_as_its_own():
    hosts = ["localhost", "127.0.0.1", "192.0.2.1"]  # The last is reserved for documentation.
    assert [durability.is_on_this_machine(host) for host in hosts] == [True, True, False]


@pytest.mark.usefixtures("elsewhere")
def test_a_redis_that_hides_its_settings_is_refused(deploy):
    live = deploy()
    live.redis.raw.execute_command("ACL", "SETUSER", "default", "-info")
    with pytest.raises(BadSettings, match=r"add \+info"):
        live.client.submit(SMALL)
    assert any("refuses INFO" in each for each in live.client.status().warnings)


@pytest.mark.parametrize("replicas", ["auto", 1])
def test_replicas_do_not_hide_the_warning_about_the_append_only_file(deploy, replicas):
    (warning,) = deploy(topology=Replicated, replicas=replicas).client.status().warnings
    assert warning.endswith("wipes its replicas: set appendonly yes")


def test_a_durable_redis_with_replicas_gets_no_warning(deploy):
    assert deploy(DURABLE, topology="sentinel-pair").client.status().warnings == []
