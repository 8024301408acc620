"""Join fresh Redis servers on loopback into a Cluster, for `sudokuq dev --cluster`."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import combinations
from typing import Any, NamedTuple

from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.crc import REDIS_CLUSTER_HASH_SLOTS
from redis.retry import Retry

LOOPBACK = "127.0.0.1"
PRIMARIES = 3
_NODES = 3 * PRIMARIES  # Two replicas each, so that one is left after a failover.


class Node(NamedTuple):
    """One Redis server of the Cluster. `bus` is the port on which nodes talk to each other."""

    port: int
    bus: int

    def config(self) -> dict[str, object]:
        """Return the redis.conf settings that make a server a Cluster node."""
        return {
            "cluster-enabled": "yes",
            "cluster-port": self.bus,
            "cluster-node-timeout": 2000,  # In milliseconds. Short, so that a failover is quick.
            "repl-diskless-sync-delay": 0,  # Sync a replica without waiting for others to join.
        }

    def execute(self, *words: object) -> Any:
        """Run one Redis command on a new connection, with no retry, and return the reply."""
        no_retry = Retry(NoBackoff(), 0)
        with Redis(LOOPBACK, self.port, protocol=2, decode_responses=True, retry=no_retry) as redis:
            return redis.execute_command(*words)

    def responds(self) -> bool:
        """Return whether the server is running and replies to a PING."""
        with suppress(RedisError):
            return bool(self.execute("PING"))
        return False


def local_nodes(first_port: int) -> list[Node]:
    """Return the nodes of a Cluster on consecutive ports, with their bus ports after those.

    The ports are the same on every run, because restarted nodes remember each other's.
    """
    return [Node(port, port + _NODES) for port in range(first_port, first_port + _NODES)]


def url_of(nodes: Sequence[Node]) -> str:
    return "redis+cluster://" + ",".join(f"{LOOPBACK}:{node.port}" for node in nodes)


def join(
    nodes: Sequence[Node], primaries: int, wait_until: Callable[[Callable[[], bool]], object]
) -> None:
    """Form a Cluster of running nodes, and wait until it is ready.

    The first `primaries` nodes share the hash slots equally, and the others become their replicas
    in rotation. Nodes that remember a Cluster from an earlier run are only waited for. `wait_until`
    must block until the function that it is given returns true.
    """
    if _info(nodes[0])["cluster_slots_assigned"] == "0":
        for index, node in enumerate(nodes[:primaries]):
            first = REDIS_CLUSTER_HASH_SLOTS * index // primaries
            stop = REDIS_CLUSTER_HASH_SLOTS * (index + 1) // primaries
            node.execute("CLUSTER", "ADDSLOTSRANGE", first, stop - 1)
        # A config epoch is a node's version number for its claim on slots. With distinct ones from
        # the start, the nodes have no collisions to resolve.
        for index, node in enumerate(nodes):
            node.execute("CLUSTER", "SET-CONFIG-EPOCH", index + 1)
        for node, other in combinations(nodes, 2):
            node.execute("CLUSTER", "MEET", LOOPBACK, *other)
        wait_until(lambda: all(map(_is_up, nodes)))
        for index, node in enumerate(nodes[primaries:]):
            node.execute(
                "CLUSTER", "REPLICATE", nodes[index % primaries].execute("CLUSTER", "MYID")
            )
    wait_until(lambda: all(map(_is_up, nodes)) and all(map(_is_replication_up, nodes)))


def _info(node: Node) -> dict[str, str]:
    return dict(line.split(":", 1) for line in node.execute("CLUSTER", "INFO").splitlines())


def _is_up(node: Node) -> bool:
    return _info(node)["cluster_state"] == "ok"


def _is_replication_up(node: Node) -> bool:
    """Return whether the node is a primary, or a replica that is connected to its primary."""
    return bool(node.execute("INFO", "replication").get("master_link_status", "up") == "up")
