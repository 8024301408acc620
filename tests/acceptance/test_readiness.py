"""A Redis that answers, and refuses writes."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import httpx
import pytest
from redis import RedisError

from sudokuq import Client, Unavailable
from tests.support.boards import SMALL
from tests.support.command import sudokuq
from tests.support.processes import eventually, unused_port


@contextmanager
def readonly(redis):
    redis.raw.replicaof("127.0.0.1", unused_port())
    yield
    redis.raw.replicaof("NO", "ONE")


@contextmanager
def masterdown(redis):
    redis.raw.config_set("replica-serve-stale-data", "no")
    with readonly(redis):
        yield


@contextmanager
def noreplicas(redis):
    redis.raw.config_set("min-replicas-to-write", 1)
    yield
    redis.raw.config_set("min-replicas-to-write", 0)


@contextmanager
def misconf(redis):
    (redis.log.parent / "dump.rdb").mkdir()
    redis.raw.config_set("save", "3600 1")
    redis.raw.bgsave()
    eventually(lambda: redis.raw.info()["rdb_last_bgsave_status"] == "err")
    yield
    redis.raw.config_set("save", "")


@contextmanager
def busy(redis):
    def is_busy():
        with suppress(RedisError):
            return not redis.raw.ping()
        return True

    redis.raw.config_set("busy-reply-threshold", 20)
    with ThreadPoolExecutor() as threads:
        threads.submit(redis.raw.eval, "while true do end", 0)
        eventually(is_busy)
        try:
            yield
        finally:
            redis.raw.script_kill()


@pytest.mark.parametrize("fault", [readonly, masterdown, noreplicas, misconf, busy])
def test_a_refusal_is_named_by_status_and_readyz_and_is_sat_out(deploy, fault):
    live = deploy(timeout=0.3)
    code, worker, gateway = fault.__name__.upper(), live.worker(), live.gateway()
    with ThreadPoolExecutor() as threads:
        with fault(live.redis):
            patient = threads.submit(Client(live.url, timeout=60).submit, SMALL)
            with pytest.raises(Unavailable, match=code):
                live.client.submit(SMALL)
            ready, status = httpx.get(f"{gateway.url}/readyz"), live.run("status")
            assert (ready.status_code, code in ready.json()["detail"]) == (503, True)
            assert code in status.stdout + status.stderr
            assert "accepting jobs: yes" not in status.stdout
        assert live.client.wait(patient.result()).result.solved
    assert httpx.get(f"{gateway.url}/readyz").status_code == 200
    assert "accepting jobs: yes" in live.run("status").stdout
    assert worker.alive


@pytest.mark.on_cluster
def test_a_liveness_probe_fails_only_if_the_worker_is_at_fault(deploy):
    live = deploy()

    def probe(**settings):
        return sudokuq("status", "--liveness", url=live.url, timeout=0.5, **settings).exit_code

    assert (probe(), probe(tenants_file=__file__)) == (3, 0)
    live.redis.raw.config_set("min-replicas-to-write", 1)
    assert probe() == 0
    live.redis.raw.config_set("min-replicas-to-write", 0)
    live.worker()
    assert probe() == 0
    live.redis.kill()
    assert probe() == 0


def test_a_full_queue_is_not_ready(deploy):
    live = deploy(queue_limit=2)
    gateway = live.gateway()
    assert "sudokuq_accepting 1.0" in httpx.get(f"{gateway.url}/metrics").text
    live.client.submit_many([SMALL] * 2)
    assert "the queue is full" in httpx.get(f"{gateway.url}/readyz").json()["detail"]
    assert "sudokuq_accepting 0.0" in httpx.get(f"{gateway.url}/metrics").text
