"""What is particular to a Cluster. Tests marked `on_cluster` show that the rest is the same."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from celery import Celery
from redis import ResponseError

from sudokuq import Client, QueueFull, SudokuqError
from sudokuq.redis_io.layout import layout_of
from tests.support.boards import SMALL, mixed_boards
from tests.support.drill import Load
from tests.support.faulty import GATED
from tests.support.processes import SUDOKUQ, eventually


@pytest.fixture(scope="module")
def topology():
    return "cluster"


def test_jobs_and_batches_spread_over_the_primaries(deploy):
    live = deploy()
    for jobs in (mixed_boards(30_000), [{"boards": [SMALL]}] * 128):
        before = [len(server.raw.keys("*:job:*")) for server in live.topology.servers]
        live.client.submit_many(jobs)
        for server, had in zip(live.topology.servers, before, strict=True):
            assert 0.28 < (len(server.raw.keys("*:job:*")) - had) / len(jobs) < 0.39


def test_a_plain_url_is_refused_with_the_one_to_use(service):
    for server in service.topology.servers:
        right = f"redis+cluster://127.0.0.1:{server.port}"
        # Valkey's Cluster can have more databases, so it says only that this one is out of range.
        database = "/0" if "valkey_version" in server.raw.info() else "/2"
        for url in (server.url, server.url.replace("/0", database)):
            with pytest.raises(SudokuqError) as refusal:
                Client(url).submit(SMALL)
            assert f"SUDOKUQ_REDIS_URL={right}" in str(refusal.value)
        assert not server.raw.keys("sudokuq:job*")
        assert right in service.run("status", redis_url=server.url).stderr
        worker = service.spawn([*SUDOKUQ, "worker", "-c1"], redis_url=server.url)
        assert (worker.popen.wait(60), right in worker.output) == (2, True)
    assert Client(right).wait(Client(right).submit(SMALL)).result.solved


def test_a_clusters_url_for_a_single_redis_says_so(deploy):
    live = deploy(topology="single")
    with pytest.raises(SudokuqError, match=r"(?i)cluster mode is not enabled"):
        Client(live.url.replace("redis", "redis+cluster"), timeout=0.2).submit(SMALL)


def test_a_limit_holds_over_all_primaries_however_many_race_for_it(deploy):
    live = deploy(queue_limit=1_000)

    def fill(_):
        with pytest.raises(QueueFull) as refusal:
            Client(live.url, queue_limit=1_000).submit_many([SMALL] * 1_001)
        return len(refusal.value.accepted)

    with ThreadPoolExecutor(8) as threads:
        assert sum(threads.map(fill, range(8))) == live.client.status().queues[0].boards == 1_000


def test_a_move_that_was_broken_off_holds_up_no_other_partitions_sweep(quick, faulty_worker, gate):
    live = quick()
    first, job_id = faulty_worker(live), live.client.submit(GATED)
    eventually(gate.arrivals)
    layout, source = layout_of(live.client.settings), live.holder(job_id)
    slots = [each.slot for each in layout.partitions if each != layout.partition_of(job_id)]
    stuck = next(slot for slot in slots if live.topology.primary(slot) is source)
    target = next(server for server in live.topology.servers if server is not source)
    source.node.execute(
        "CLUSTER", "SETSLOT", stuck, "MIGRATING", target.node.execute("CLUSTER", "MYID")
    )
    first.kill()
    gate.open()
    faulty_worker(live)
    assert live.client.wait(job_id).attempts == 2


def test_the_coordinator_is_rebuilt_from_the_partitions(quick):
    live = quick()
    job_ids = live.client.submit_many(mixed_boards(2_000))
    coordinator = live.topology.primary().raw
    coordinator.delete(*coordinator.keys("sudokuq:{hub}:*"))
    live.worker()
    assert {status.state for status in live.client.wait_many(job_ids)} == {"done"}


def test_room_under_a_limit_is_freed_though_the_coordinator_was_not_told(quick):
    live = quick(queue_limit=1)
    job_id, coordinator = live.client.submit(SMALL), live.topology.primary().raw
    before = {key: coordinator.dump(key) for key in coordinator.keys("sudokuq:{hub}:*")}
    live.client.cancel(job_id)
    for key, value in before.items():
        coordinator.restore(key, 0, value, replace=True)
    assert not live.client.status().accepting
    live.worker("-Q", "sudokuq.bulk")
    eventually(lambda: live.client.status().accepting)


def test_a_celery_caller_is_served_at_the_coordinators_primary(service):
    url, options = service.topology.primary().url, {"global_keyprefix": "sudokuq:{hub}:"}
    with Celery(broker=url, backend=url, set_as_current=False) as theirs:
        theirs.conf.update(
            broker_transport_options=options, result_backend_transport_options=options
        )
        sent = theirs.send_task("sudokuq.validate", [SMALL], queue="sudokuq")
        assert sent.get(30)["solved"]
    assert service.client.get(sent.id).result.solved


def move_key_by_key(live, slot, target):
    """As `redis-cli --cluster reshard` does, slowly."""
    source = live.topology.primary(slot).node
    target_id, source_id = target.execute("CLUSTER", "MYID"), source.execute("CLUSTER", "MYID")
    target.execute("CLUSTER", "SETSLOT", slot, "IMPORTING", source_id)
    source.execute("CLUSTER", "SETSLOT", slot, "MIGRATING", target_id)
    while keys := source.execute("CLUSTER", "GETKEYSINSLOT", slot, 10):
        source.execute("MIGRATE", "127.0.0.1", target.port, "", 0, 5000, "KEYS", *keys)
        time.sleep(0.005)
    for node in (target, source, *(server.node for server in live.topology.servers)):
        node.execute("CLUSTER", "SETSLOT", slot, "NODE", target_id)


def move_atomically(live, slot, target):
    """Redis 8.4 and Valkey 9 each have their own command. Older servers can only go key by key."""
    source = live.topology.primary(slot).node
    if "valkey_version" in source.execute("INFO", "server"):
        asked, words = source, ("MIGRATESLOTS", "SLOTSRANGE", slot, slot, "NODE")
        words += (target.execute("CLUSTER", "MYID"),)
    else:
        asked, words = target, ("MIGRATION", "IMPORT", slot, slot)
    try:
        asked.execute("CLUSTER", *words)
    except ResponseError as error:
        assert "unknown subcommand" in str(error)  # noqa: PT017
        move_key_by_key(live, slot, target)
    eventually(
        lambda: all(_owner(each.node, slot) == target.port for each in live.topology.servers)
    )


def _owner(node, slot):
    return next(
        at[1] for first, last, at in node.execute("CLUSTER", "SLOTS") if first <= slot <= last
    )


@pytest.mark.parametrize("move", [move_atomically, move_key_by_key])
def test_a_fourth_primary_takes_slots_under_load_and_nothing_is_lost(quick, move):
    live = quick()
    worker, load = live.worker(processes=2), Load(live, live.gateway())
    with load.running():
        nodes, fourth = [each.node for each in live.topology.servers], live.topology.start_node()
        for node in nodes:
            fourth.node.execute("CLUSTER", "MEET", "127.0.0.1", *node)
        eventually(lambda: "cluster_state:ok" in fourth.node.execute("CLUSTER", "INFO"))
        name = fourth.node.execute("CLUSTER", "MYID")
        eventually(lambda: all(name in node.execute("CLUSTER", "NODES") for node in nodes))
        for partition in layout_of(live.client.settings).with_coordinator[::12]:
            move(live, partition.slot, fourth.node)
        moved = time.monotonic()
        eventually(lambda: load.goes_on_after(moved))
    assert load.settle() == {}
    assert worker.alive
    assert fourth is live.topology.primary()
    service = live.client.status()
    assert service.totals.set_aside == 0
    eventually(lambda: sum((now := live.client.status().totals).jobs.values()) == now.submitted)
    assert len(fourth.job_keys()) > 10
