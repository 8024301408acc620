"""The state of the whole service, for `sudokuq status` and the metrics."""

from collections import Counter, defaultdict
from itertools import accumulate, chain
from typing import NamedTuple

from sudokuq.errors import SubmitError
from sudokuq.models.status import (
    ENDED,
    QueueStatus,
    ServiceStatus,
    SetAside,
    TenantStatus,
    Totals,
    WebhookStatus,
    WorkerStatus,
)
from sudokuq.redis_io.steps import Op
from sudokuq.store.keys import QUEUES
from sudokuq.store.link import Call, Link
from sudokuq.store.readiness import check_ready, warnings
from sudokuq.store.records import time_of
from sudokuq.tenants import DEFAULT_TENANT, Tenants

_SET_ASIDE_SHOWN = 100
_LATE_WEBHOOKS = 60  # Seconds.
_NO_ROOM = (
    "workers are waiting for memory: Redis has no room for the results of {:,} tasks. "
    "Wait for older results to expire, raise maxmemory, or cancel a batch"
)


class _Seen(NamedTuple):
    """What lua/overview.lua says of one partition."""

    totals: list[bytes]
    queues: list[tuple[bytes, int, list[tuple[bytes, int]]]]
    stalled: int
    workers: list[bytes]
    set_aside: list[bytes]
    buckets: list[int]
    webhooks: list[tuple[bytes, int, int, bytes]]


def overview(link: Link) -> Op[ServiceStatus]:
    calls = [Call(partition, {}) for partition in link.layout.with_hub]
    seen = [_Seen(*answer.reply) for answer in (yield from link.run_each("overview", calls))]
    hub, partitions = seen[0], seen[-len(link.layout.partitions) :]
    totals = Counter[str]()
    ages = defaultdict[bytes, list[tuple[str, int]]](list)
    for each in partitions:
        totals.update(
            dict(zip(map(bytes.decode, each.totals[::2]), map(int, each.totals[1::2]), strict=True))
        )
        for queue, _, tenants_ages in each.queues:
            ages[queue] += [(name.decode(), age) for name, age in tenants_ages]
    stalled = sum(each.stalled for each in partitions)
    set_aside = [_set_aside(entry) for each in partitions for entry in each.set_aside]
    within = accumulate(totals[f"within:{bound}"] for bound in hub.buckets)
    refusal = yield from _refusal(link)
    troubles = refusal + ([_NO_ROOM.format(stalled)] if stalled else [])
    tenants = _tenants(totals, list(chain(*ages.values())), partitions, link.tenants.current)
    troubles += filter(None, map(_webhook_trouble, tenants))
    return ServiceStatus(
        accepting=not refusal,
        queues=[
            QueueStatus(
                name=name.decode(),
                boards=max(totals[f"boards:{name.decode()}"], 0),
                messages=messages,
                oldest_age=max((age for _, age in ages[name]), default=0) / 1000,
            )
            for name, messages, _ in hub.queues
        ],
        tenants=tenants,
        workers=sorted(map(WorkerStatus.model_validate_json, hub.workers), key=lambda w: w.name),
        stalled_tasks=stalled,
        totals=Totals(
            jobs={state: totals[f"jobs:{state}"] for state in ENDED},
            submitted=totals["submitted"],
            boards=totals["judged"],
            failed_rows=totals["rows:failed"],
            redeliveries=totals["redeliveries"],
            set_aside=totals["set_aside"],
            seconds_to_result=totals["ms_to_result"] / 1000,
            ended_within={bound / 1000: n for bound, n in zip(hub.buckets, within, strict=True)},
        ),
        set_aside=sorted(set_aside, key=lambda entry: entry.at, reverse=True)[:_SET_ASIDE_SHOWN],
        warnings=troubles + (yield from warnings(link)),
    )


def _refusal(link: Link) -> Op[list[str]]:
    try:
        yield from check_ready(link)
    except SubmitError as error:
        return [f"no job can be accepted now: {error}"]
    return []


def _tenants(
    totals: Counter[str], ages: list[tuple[str, int]], partitions: list[_Seen], known: Tenants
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
    owed = defaultdict[str, list[tuple[int, int, bytes]]](list)
    for tenant, waiting, overdue, cause in chain(*(each.webhooks for each in partitions)):
        owed[tenant.decode()].append((waiting, overdue, cause))
    return [
        TenantStatus(
            name=name,
            boards=sum(own[f"boards:{queue}"] for queue in QUEUES),
            queue_limit=known.queue_limit(name),
            oldest_age=oldest.get(name, 0) / 1000,
            jobs={state: own[f"jobs:{state}"] for state in ENDED},
            boards_judged=own["judged"],
            failed_rows=own["rows:failed"],
            worker_seconds=own["ms_worked"] / 1000,
            webhooks=_webhooks(own, owed[name]),
        )
        for name, own in sorted(counters.items())
    ]


def _webhooks(counters: Counter[str], owed: list[tuple[int, int, bytes]]) -> WebhookStatus:
    waiting, overdue, causes = zip((0, 0, b""), *owed, strict=True)
    return WebhookStatus(
        waiting=sum(waiting),
        overdue=max(overdue) / 1000,
        last_failure=max(causes).decode() or None,
        delivered=counters["webhooks:delivered"],
        failed=counters["webhooks:failed"],
        expired=counters["webhooks:expired"],
    )


def _webhook_trouble(tenant: TenantStatus) -> str | None:
    """It starts with the tenant's name, by which `seen_by` keeps it from the others."""
    webhooks = tenant.webhooks
    start = f"tenant {tenant.name}: webhooks are waiting ({webhooks.waiting:,})"
    if webhooks.last_failure:
        return f"{start}, and the latest try failed: {webhooks.last_failure}"
    if webhooks.overdue > _LATE_WEBHOOKS:
        return f"{start}: its receiver is slow, or no worker has it in SUDOKUQ_TENANTS_FILE"
    return None


def _set_aside(entry: bytes) -> SetAside:
    at, reason, excerpt = entry.decode(errors="replace").split("\n", 2)
    return SetAside(at=time_of(int(at)), reason=reason, excerpt=excerpt)
