"""How three primaries share the work of one Redis: CPU time to accept, judge, store and read."""

from statistics import median

from benchmarks.harness import table, validity
from benchmarks.throughput import submit_batches
from tests.support.boards import mixed_boards


def run(bench):
    boards = mixed_boards(1_000_000)
    loads = {
        "job, by `submit_many`": (_as_jobs, boards[:100_000]),
        "board of a batch": (_as_batches, boards),
        "job, by `submit` and `wait`": (_one_by_one, boards[:3_000]),
    }
    rows = []
    for name, (judge, some) in loads.items():
        runs = [_compare(bench, judge, some) for _ in range(bench.runs)]
        rows.append([name, *map(median, zip(*runs, strict=True))])
    columns = [
        "one Redis, µs",
        "three primaries, µs",
        "ratio",
        "busiest, %",
        "the coordinator's, %",
    ]
    return table(["each", *columns], *rows)


def _compare(bench, judge, boards):
    (single,), _ = _microseconds(bench, "single", judge, boards)
    each, at_coordinator = _microseconds(bench, "cluster", judge, boards)
    total = sum(each)
    # The coordinator's own work is what its primary does beyond the mean of the others.
    beyond = at_coordinator - (total - at_coordinator) / (len(each) - 1)
    return single, total, total / single, 100 * max(each) / total, 100 * beyond / total


def _microseconds(bench, topology, judge, boards):
    """For a board, of each server, and of the one with the coordinator."""
    with bench.ours(topology) as live:
        before = {server: _cpu(server) for server in live.topology.servers}
        if judge(live.client, boards) != validity(len(boards)):
            raise SystemExit(f"wrong answers from {judge}")
        used = {each: 1e6 * (_cpu(each) - was) / len(boards) for each, was in before.items()}
        return list(used.values()), used[live.topology.primary()]


def _cpu(server):
    info = server.raw.info("cpu")
    return info["used_cpu_sys"] + info["used_cpu_user"]


def _as_jobs(client, boards):
    return [status.result.valid for status in client.wait_many(client.submit_many(boards), None)]


def _one_by_one(client, boards):
    return [client.wait(client.submit(board)).result.valid for board in boards]


def _as_batches(client, boards):
    job_ids = submit_batches(client, boards)
    return [row.valid for job_id in job_ids for row in client.results(job_id)]
