"""Time each kind of failover, on default settings: `make failover`."""

import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import table
from tests.support import drill
from tests.support.deployment import Deployment
from tests.support.servers import COORDINATOR_SLOT

MOST_SECONDS = 10
OTHER_SLOT = (COORDINATOR_SLOT + 8192) % 16384

PAIRS = {
    "behind one address": "managed-pair",
    "Sentinel": "sentinel-pair",
    "Cluster": "cluster-of-pairs",
}
DRILLS = [
    ("behind one address", "managed", drill.demote, None),
    *[("Sentinel", "sentinel", fault, None) for fault in drill.FAULTS],
    *[
        ("Cluster, the coordinator", "replicated-cluster", fault, COORDINATOR_SLOT)
        for fault in drill.FAULTS
    ],
    *[("Cluster, another", "replicated-cluster", fault, OTHER_SLOT) for fault in drill.FAULTS],
    *[
        (f"{name}, one replica", topology, fault, None)
        for name, topology in PAIRS.items()
        for fault in (drill.kill, drill.pause_replica_and_kill)
    ],
]


def main():
    rows = []
    for name, topology, fault, slot in DRILLS:
        folder = Path(tempfile.mkdtemp(prefix="sudokuq-failover-"))
        with Deployment(folder, None, topology) as live:
            outcome = drill.drill(live, fault, slot)
        print(name, fault.__name__, outcome, file=sys.stderr)
        if outcome.faults or outcome.seconds_to_go_on > MOST_SECONDS:
            sys.exit(f"FAILED. Logs are in {folder}")
        shutil.rmtree(folder)
        rows.append([name, fault.__name__.replace("_", " "), outcome.accepted, *outcome[2:]])
    print(table(["primary", "fault", "jobs", "work goes on, s", "all have ended, s"], *rows))


if __name__ == "__main__":
    main()
