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
    """`bus` is the port on which nodes talk to each other."""

    port: int
    bus: int

    def config(self) -> dict[str, object]:
        return {
            "cluster-enabled": "yes",
            "cluster-port": self.bus,
            "cluster-node-timeout": 2000,
            "repl-diskless-sync-delay": 0,
        }

    def ask(self, *words: object) -> Any:
        once = Retry(NoBackoff(), 0)
        with Redis(LOOPBACK, self.port, protocol=2, decode_responses=True, retry=once) as redis:
            return redis.execute_command(*words)

    def answers(self) -> bool:
        with suppress(RedisError):
            return bool(self.ask("PING"))
        return False


def local_nodes(first_port: int) -> list[Node]:
    """The same on every run, since nodes remember each other's ports."""
    return [Node(port, port + _NODES) for port in range(first_port, first_port + _NODES)]


def url_of(nodes: Sequence[Node]) -> str:
    return "redis+cluster://" + ",".join(f"{LOOPBACK}:{node.port}" for node in nodes)


def join(
    nodes: Sequence[Node], primaries: int, wait_until: Callable[[Callable[[], bool]], object]
) -> None:
    """The first nodes become primaries, and the others their replicas, in turn.

    Nodes that remember their Cluster are only waited for.
    """
    if _info(nodes[0])["cluster_slots_assigned"] == "0":
        for place, node in enumerate(nodes[:primaries]):
            first, stop = (REDIS_CLUSTER_HASH_SLOTS * at // primaries for at in (place, place + 1))
            node.ask("CLUSTER", "ADDSLOTSRANGE", first, stop - 1)
        for place, node in enumerate(nodes):
            node.ask("CLUSTER", "SET-CONFIG-EPOCH", place + 1)
        for node, other in combinations(nodes, 2):
            node.ask("CLUSTER", "MEET", LOOPBACK, *other)
        wait_until(lambda: all(map(_is_up, nodes)))
        for place, node in enumerate(nodes[primaries:]):
            node.ask("CLUSTER", "REPLICATE", nodes[place % primaries].ask("CLUSTER", "MYID"))
    wait_until(lambda: all(map(_is_up, nodes)) and all(map(_is_in_step, nodes)))


def _info(node: Node) -> dict[str, str]:
    return dict(line.split(":", 1) for line in node.ask("CLUSTER", "INFO").splitlines())


def _is_up(node: Node) -> bool:
    return _info(node)["cluster_state"] == "ok"


def _is_in_step(node: Node) -> bool:
    return bool(node.ask("INFO", "replication").get("master_link_status", "up") == "up")
