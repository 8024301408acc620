"""Up to 64 worker processes, 2 ms away from Redis. A 200 ms sleep stands in for the solver."""

import sys
import time
from statistics import median

from benchmarks.harness import commands_run, table
from sudokuq import Client
from tests.support.processes import unused_port

PROCESSES = (1, 4, 16, 64)
PROCESSES_PER_WORKER = 4
JOBS_PER_PROCESS = 50
JOB = {"board": "." * 81, "check": "solutions"}
PROGRAM = [sys.executable, "-m", "benchmarks.sleeping_worker"]
IDLE_SECONDS = 6


def run(bench):
    header = ["processes", "jobs a second", "% of perfect scaling", "idle: commands a second"]
    return "\n\n".join(
        table([f"{name}: {header[0]}", *header[1:]], *_rows(bench, topology))
        for name, topology in (("one Redis", "single"), ("a Cluster", "cluster"))
    )


def _rows(bench, topology):
    with bench.deployment(topology) as live, Client(_put_behind_delay(live)) as client:
        workers, alone = [], None
        for processes in PROCESSES:
            if processes == PROCESSES_PER_WORKER:
                workers.pop().terminate()
            while len(workers) * PROCESSES_PER_WORKER < processes:
                size = min(processes, PROCESSES_PER_WORKER)
                workers.append(live.worker(processes=size, program=PROGRAM))
            _jobs_a_second(client, 2 * processes)
            runs = range(min(bench.runs, 3))
            rate = median(_jobs_a_second(client, JOBS_PER_PROCESS * processes) for _ in runs)
            alone = alone or rate
            yield [processes, rate, 100 * rate / (processes * alone), _idle_commands(live)]


def _put_behind_delay(live):
    """Make the deployment's URL, which this returns, lead to Redis through `delay.py`."""
    ports = {unused_port(): server for server in live.topology.servers}
    pairs = [f"{port}:{server.port}" for port, server in ports.items()]
    relay = live.spawn([sys.executable, "-m", "benchmarks.delay", *pairs])
    relay.wait_until(lambda: "relaying" in relay.output)
    for port, server in ports.items():
        live.url = live.url.replace(f":{server.port}", f":{port}")
        server.raw.config_set("cluster-announce-port", port)
    if len(ports) > 1:
        for server in ports.values():
            relay.wait_until(lambda server=server: _announced_ports(server) == set(ports))
    return live.url


def _announced_ports(server):
    return {owner[1] for _, _, owner in server.node.execute("CLUSTER", "SLOTS")}


def _jobs_a_second(client, count):
    began = time.perf_counter()
    ended = client.wait_many(client.submit_many([JOB] * count), timeout=600)
    if any(status.result.solutions != "none" for status in ended):
        raise SystemExit("wrong answers")
    return count / (time.perf_counter() - began)


def _idle_commands(live):
    time.sleep(1)
    before = commands_run(live)
    time.sleep(IDLE_SECONDS)
    return (commands_run(live) - before) / IDLE_SECONDS
