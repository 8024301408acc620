"""The state of the whole service, for `sudokuq status` and the metrics."""

from collections import Counter, defaultdict
from itertools import accumulate
from typing import Any

from redis import ResponseError

from sudokuq.models.status import (
    ENDED,
    QueueStatus,
    ServiceStatus,
    SetAside,
    TenantStatus,
    Totals,
    WorkerStatus,
)
from sudokuq.store.keys import QUEUES, WHOLE
from sudokuq.store.link import Link
from sudokuq.store.records import time_of
from sudokuq.store.steps import Op, Send
from sudokuq.tenants import DEFAULT_TENANT, Tenants

_NO_ROOM = (
    "workers are waiting for memory: Redis has no room for the results of {:,} tasks. "
    "Wait for older results to expire, raise maxmemory, or cancel a batch"
)


def overview(link: Link) -> Op[ServiceStatus]:
    flat, queues, stalled, workers, set_aside, buckets = yield from link.run("overview", {})
    totals = Counter({flat[i].decode(): int(flat[i + 1]) for i in range(0, len(flat), 2)})
    within = accumulate(totals[f"within:{bound}"] for bound in buckets)
    tenants_ages = [(name.decode(), age) for _, _, ages in queues for name, age in ages]
    return ServiceStatus(
        queues=[
            QueueStatus(
                name=name,
                boards=max(totals[f"boards:{name.decode()}"], 0),
                messages=messages,
                oldest_age=max(age for _, age in ages) / 1000,
            )
            for name, messages, ages in queues
        ],
        tenants=_tenants(totals, tenants_ages, link.tenants.current),
        workers=sorted(map(WorkerStatus.model_validate_json, workers), key=lambda w: w.name),
        stalled_tasks=stalled,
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
        warnings=([_NO_ROOM.format(stalled)] if stalled else []) + (yield from warnings(link)),
    )


def _tenants(
    totals: Counter[str], ages: list[tuple[str, int]], known: Tenants
) -> list[TenantStatus]:
    counters = defaultdict[str, Counter[str]](Counter, {name: Counter() for name in known.tenants})
    for field, amount in totals.items():
        if field.startswith("tenant:"):
            _, name, counter = field.split(":", 2)
            counters[name][counter] = amount
    # What the first release counts, it counts for no tenant. That is the default one's too.
    for counter in ("judged", *(f"jobs:{s}" for s in ENDED), *(f"boards:{q}" for q in QUEUES)):
        unowned = totals[counter] - sum(own[counter] for own in counters.values())
        counters[DEFAULT_TENANT][counter] += max(unowned, 0)
    oldest = dict(sorted(ages))
    return [
        TenantStatus(
            name=name,
            boards=sum(own[f"boards:{queue}"] for queue in QUEUES),
            queue_limit=known.queue_limit(name),
            oldest_age=oldest.get(name, 0) / 1000,
            jobs={state: own[f"jobs:{state}"] for state in ENDED},
            boards_judged=own["judged"],
            worker_seconds=own["ms_worked"] / 1000,
        )
        for name, own in sorted(counters.items())
    ]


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
        return (yield from link.take(Send([(WHOLE, words)])))[0]
    except ResponseError:
        return None


def _set_aside(entry: bytes) -> SetAside:
    at, reason, excerpt = entry.decode(errors="replace").split("\n", 2)
    return SetAside(at=time_of(int(at)), reason=reason, excerpt=excerpt)
