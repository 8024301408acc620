"""Redis as it is run: alone, behind one address, under Sentinel, or as a Cluster.

Each has its `url` and its `servers`, and says which is now the `primary` of a slot.
"""

import re
from contextlib import suppress
from functools import partial

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from sudokuq.cli import cluster
from sudokuq.cli.local import find_redis_server
from tests.support.processes import Process, eventually, unused_port
from tests.support.proxy import Proxy

DURABLE = {"appendonly": "yes", "appendfsync": "always"}
REPLICATED = {"repl-diskless-sync-delay": 0}
BYTE_COUNTS = {"sudokuq:expiring", "sudokuq:expiring-at", "sudokuq:holdings"}
COORDINATOR_SLOT = redis.crc.key_slot(b"{hub}")


class RedisServer(Process):
    def __init__(self, folder, first_words=(), **config):
        folder.mkdir(exist_ok=True)
        self.port = unused_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.raw = redis.Redis.from_url(self.url, retry=Retry(NoBackoff(), 0), protocol=2)
        config = {"bind": "127.0.0.1", "port": self.port, "dir": folder, **config}
        flags = [str(word) for name, value in config.items() for word in (f"--{name}", value)]
        first_words = first_words or ["--save", ""]
        super().__init__([find_redis_server(), *first_words, *flags], folder / "redis.log")

    def start(self):
        super().start()
        self.wait_until(self._answers)

    def _answers(self):
        try:
            return self.raw.ping()
        except redis.ResponseError:
            return True
        except redis.ConnectionError as error:
            return isinstance(error, redis.AuthenticationError)

    @property
    def is_primary(self):
        with suppress(redis.ConnectionError):  # A Sentinel hangs up on a server's clients.
            return self.raw.info("replication")["role"] == "master"
        return False

    def follow(self, primary):
        self.raw.replicaof("127.0.0.1", primary.port)
        eventually(lambda: self.raw.info("replication")["master_link_status"] == "up")

    def cut_off_replicas(self):
        """They can reach it, and get none of its data."""
        self.raw.execute_command("ACL", "SETUSER", "default", "-psync", "-sync")
        self.raw.execute_command("CLIENT", "KILL", "TYPE", "replica")

    def replicas(self):
        """Their ports."""
        info = self.raw.info("replication")
        return [info[f"slave{at}"]["port"] for at in range(info["connected_slaves"])]

    def job_keys(self):
        """Our keys, less the few that belong to the deployment or last only a second."""
        keys = {key.decode() for key in self.raw.scan_iter("sudokuq*", count=1000)}
        untagged = {re.sub(r"{\d+}:", "", key) for key in keys if "{hub}" not in key}
        shared = ("totals", "workers", "set-aside", "confirmed:auto", "parked")
        signals = {key for key in untagged if ":signal:" in key and self.raw.pttl(key) != -1}
        return untagged - signals - {f"sudokuq:{name}" for name in shared}

    def holds_only_results(self):
        kinds = {key.split(":")[1] for key in self.job_keys() - BYTE_COUNTS if ":" in key}
        return kinds <= {"job", "rows", "recent", "listed"}

    def evict(self, key_ending):
        (key,) = self.raw.keys(f"sudokuq:*{key_ending}")
        self.raw.delete(key)

    def subscribers(self, job_id):
        channels = [channel for channel in self.channels() if channel.endswith(job_id.encode())]
        counts = self.raw.pubsub_numsub(*channels) + self.raw.pubsub_shardnumsub(*channels)
        return sum(count for _, count in counts)

    def channels(self):
        return self.raw.pubsub_channels() + self.raw.pubsub_shardchannels()


class Single:
    def __init__(self, folder, config):
        self.servers = [RedisServer(folder, **config)]
        self.url = self.servers[0].url

    def primary(self, slot=None):
        return self.servers[0]

    def close(self):
        for server in self.servers:
            server.kill()


class Replicated(Single):
    """A primary and its replicas, with nothing to promote one."""

    def __init__(self, folder, config, replicas=2):
        folders = [folder / f"redis-{number}" for number in range(1 + replicas)]
        self.servers = [RedisServer(each, **REPLICATED | config) for each in folders]
        for replica in self.servers[1:]:
            replica.follow(self.servers[0])
        self.url = self.servers[0].url


class Managed(Replicated):
    """One address that is switched over to the new primary. Old connections stay where they are."""

    def __init__(self, folder, config, replicas=2):
        super().__init__(folder, config, replicas)
        self.proxy = Proxy(self.servers[0].port)
        self.url = self.proxy.url

    def primary(self, slot=None):
        return next(server for server in self.servers if server.port == self.proxy.target)

    def switch_over(self):
        """Promote the replica that is furthest ahead, and demote the primary, which stays up."""
        old = self.primary()
        old.cut_off_replicas()
        others = [server for server in self.servers if server is not old]
        new = max(others, key=lambda server: server.raw.info()["slave_repl_offset"])
        new.raw.replicaof("NO", "ONE")
        self.proxy.target = new.port
        for server in self.servers:
            if server is not new:
                server.raw.replicaof("127.0.0.1", new.port)
        old.raw.execute_command("ACL", "SETUSER", "default", "+@all")

    def promote_replica(self):
        """As a hosted service does once the primary has died."""
        new = next(server for server in self.servers if server is not self.primary())
        new.raw.replicaof("NO", "ONE")
        self.proxy.target = new.port

    def follow_primary(self):
        for server in self.servers:
            if server is not self.primary():
                server.follow(self.primary())

    def is_settled(self):
        return len(self.primary().replicas()) == len(self.servers) - 1

    def close(self):
        self.proxy.__exit__()
        super().close()


class Sentinels(Replicated):
    def __init__(self, folder, config, replicas=2):
        super().__init__(folder, config, replicas)
        self.sentinels = [self._sentinel(folder / f"sentinel-{number}") for number in range(3)]
        hosts = ",".join(f"127.0.0.1:{sentinel.port}" for sentinel in self.sentinels)
        self.url = f"redis+sentinel://{hosts}/main"
        eventually(self.is_settled)

    def _sentinel(self, folder):
        folder.mkdir()
        (folder / "sentinel.conf").write_text(
            f"sentinel monitor main 127.0.0.1 {self.servers[0].port} 2\n"
            "sentinel down-after-milliseconds main 1500\n"
            "sentinel failover-timeout main 4000\n"
            "sentinel parallel-syncs main 2\n"
        )
        return RedisServer(folder, [str(folder / "sentinel.conf"), "--sentinel"])

    def is_settled(self):
        """Each Sentinel knows the others, and sees all replicas follow one primary."""
        for sentinel in self.sentinels:
            state, replicas = (
                sentinel.raw.sentinel_master("main"),
                sentinel.raw.sentinel_slaves("main"),
            )
            following = [
                each
                for each in replicas
                if each["flags"] == "slave"
                and each["master-link-status"] == "ok"
                and each["master-port"] == state["port"]
            ]
            if state["flags"] != "master" or state["num-other-sentinels"] < 2:
                return False
            if len(following) < len(self.servers) - 1:
                return False
        return True

    def primary(self, slot=None):
        port = self.sentinels[0].raw.sentinel_master("main")["port"]
        return next(server for server in self.servers if server.port == port)

    def close(self):
        for sentinel in self.sentinels:
            sentinel.kill()
        super().close()


class Cluster(Single):
    def __init__(self, folder, config, replicas=2, primaries=3):
        self.folder, self.config, self.servers = folder, config, []
        nodes = [self.start_node().node for _ in range(primaries * (1 + replicas))]
        cluster.join(nodes, primaries, eventually)
        self.url = cluster.url_of(nodes[:primaries])
        eventually(self.is_settled)

    def start_node(self):
        bus = unused_port()
        config = cluster.Node(0, bus).config() | {"repl-ping-replica-period": 1} | self.config
        server = RedisServer(self.folder / f"redis-{len(self.servers)}", **config)
        server.node = cluster.Node(server.port, bus)
        self.servers.append(server)
        return server

    def is_settled(self):
        """All nodes give the same primary for each slot, and list all its replicas."""
        with suppress(redis.ConnectionError):
            self._repoint_replicas_of_replicas()
            views = [
                sorted(
                    (first, last, owner[1], sorted(each[1] for each in others))
                    for first, last, owner, *others in server.node.execute("CLUSTER", "SLOTS")
                )
                for server in self.servers
            ]
            listed = {port for _, _, owner, others in views[0] for port in (owner, *others)}
            return views.count(views[0]) == len(listed) == len(self.servers)
        return False

    def _repoint_replicas_of_replicas(self):
        """A primary that restarts just as it is replaced can keep a replica of its own for good."""
        for server in self.servers:
            nodes = server.node.execute("CLUSTER", "NODES").splitlines()
            fields = [line.split() for line in nodes]
            follows = {node_id: primary_id for node_id, _, _, primary_id, *_ in fields}
            own_id = next(node_id for node_id, _, flags, *_ in fields if "myself" in flags)
            if (primary_id := follows.get(follows[own_id], "-")) != "-":
                with suppress(redis.ResponseError):
                    server.node.execute("CLUSTER", "REPLICATE", primary_id)

    def primary(self, slot=COORDINATOR_SLOT):
        running = [server for server in self.servers if server.alive]
        slots = running[-1].node.execute("CLUSTER", "SLOTS")
        port = next(owner[1] for first, last, owner, *_ in slots if first <= slot <= last)
        return next(server for server in self.servers if server.port == port)


TOPOLOGIES = {
    "single": Single,
    "managed": Managed,
    "sentinel": Sentinels,
    "cluster": partial(Cluster, replicas=0),
    "replicated-cluster": Cluster,
    "managed-pair": partial(Managed, replicas=1),
    "sentinel-pair": partial(Sentinels, replicas=1),
    "cluster-of-pairs": partial(Cluster, replicas=1),
}
