"""The state of the whole service, for `sudokuq status` and the metrics."""

from collections import Counter
from itertools import accumulate
from typing import Any

from redis import ResponseError

from sudokuq.models.status import (
    ENDED,
    QueueStatus,
    ServiceStatus,
    SetAside,
    Totals,
    WorkerStatus,
)
from sudokuq.store.records import time_of
from sudokuq.store.steps import Command, Link, Op


def overview(link: Link) -> Op[ServiceStatus]:
    flat, queues, workers, set_aside, buckets = yield from link.run("overview", {})
    totals = Counter({flat[i].decode(): int(flat[i + 1]) for i in range(0, len(flat), 2)})
    within = accumulate(totals[f"within:{bound}"] for bound in buckets)
    return ServiceStatus(
        queues=[
            QueueStatus(
                name=name,
                boards=totals[f"boards:{name.decode()}"],
                messages=messages,
                oldest_age=age / 1000,
            )
            for name, messages, age in queues
        ],
        workers=sorted(map(WorkerStatus.model_validate_json, workers), key=lambda w: w.name),
        totals=Totals(
            jobs={state: totals[f"jobs:{state}"] for state in ENDED},
            submitted=totals["submitted"],
            boards=totals["judged"],
            redeliveries=totals["redeliveries"],
            set_aside=totals["set_aside"],
            seconds_to_result=totals["ms_to_result"] / 1000,
            ended_within={bound / 1000: n for bound, n in zip(buckets, within, strict=True)},
        ),
        set_aside=[_set_aside(entry) for entry in set_aside],
        warnings=(yield from warnings(link)),
    )


def warnings(link: Link) -> Op[list[str]]:
    """Name the settings of Redis under which it can lose jobs, as far as it will tell."""
    text = (yield from _ask(link, "INFO", "memory", "persistence")) or b""
    info = dict(line.partition(":")[::2] for line in text.decode(errors="replace").splitlines())
    found = []
    if (policy := info.get("maxmemory_policy", "noeviction")) != "noeviction":
        found.append(f"Redis may evict jobs ({policy}): set maxmemory-policy noeviction")
    if info.get("aof_enabled") == "0":
        found.append(
            "Redis does not log writes to disk, so a restart loses jobs: set appendonly yes"
        )
    elif (fsync := (yield from _ask(link, "CONFIG", "GET", "appendfsync"))) and fsync[
        1
    ] != b"always":
        found.append("a power cut can lose Redis's latest jobs: set appendfsync always")
    return found


def _ask(link: Link, *words: str) -> Op[Any]:
    """Hosted Redis often forbids these commands, which is no error."""
    try:
        return (yield from link.take(Command(words)))
    except ResponseError:
        return None


def _set_aside(entry: bytes) -> SetAside:
    at, reason, excerpt = entry.decode(errors="replace").split("\n", 2)
    return SetAside(at=time_of(int(at)), reason=reason, excerpt=excerpt)
