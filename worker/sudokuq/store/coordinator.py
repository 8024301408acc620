"""The hub of a Cluster, which shares out turns and limits over all partitions.

It knows their backlogs from their *reports*, which whoever has run a script passes on. A report
that is lost or late is put right by the next sweep. A single Redis is its own hub, and its scripts
do all this themselves, so there each function here returns at once.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import groupby
from time import monotonic
from typing import Any, NamedTuple, TypeAlias

from pydantic_core import from_json, to_json

from sudokuq.errors import SudokuqError
from sudokuq.redis_io.steps import Op
from sudokuq.store.keys import Partition
from sudokuq.store.link import Call, Link, milliseconds
from sudokuq.store.submissions import Submission

_TURN_SECONDS = 0.05

Reports: TypeAlias = Sequence[bytes | None]


class Turn(NamedTuple):
    """Where a worker is to claim and, if the hub has chosen that too, whose task of which queue."""

    partition: Partition
    choice: Mapping[str, str]


def tell(link: Link, reports: Reports, reservation: str = "") -> Op[None]:
    """Pass on reports, and end the reservation that they make needless."""
    if link.layout.is_spread and (reports or reservation):
        with suppress(SudokuqError):
            yield from _run(link.in_haste(), "apply_reports", {"reservation": reservation}, reports)


def reserve(
    link: Link,
    reservation: str,
    limits: Mapping[str, object],
    jobs: Sequence[Submission],
    reports: Reports,
) -> Op[list[str | None]]:
    """Set aside the jobs' share of the limits. Returns for each job the limit in its way, if any.

    Until it is replaced or ended, or its holder must have given up, it counts as backlog.
    """
    if not link.layout.is_spread:
        return [None] * len(jobs)
    runs = [(*kind, len(list(run))) for kind, run in groupby(jobs, lambda j: (j.queue, j.boards))]
    lasts = milliseconds(2 * link.settings.timeout)
    args = {**limits, "reservation": reservation, "groups": runs, "duration": lasts}
    granted = yield from _run(link, "reserve", args, reports)
    refusals: list[str | None] = []
    for (_, _, wanted), (fitting, limit) in zip(runs, granted, strict=True):
        refusals += [None] * fitting + [limit.decode()] * (wanted - fitting)
    return refusals


class Turns:
    """A worker's dealings with the hub over one message.

    A turn is good for a few quick tasks, so the hub's work does not grow as tasks get smaller.
    """

    def __init__(self) -> None:
        self._turn: Turn | None = None
        self._ends_at = 0.0
        self._report: bytes | None = None

    def next(self, link: Link, args: Mapping[str, object]) -> Op[Turn | None]:
        """`args` are those of the claim."""
        if not link.layout.is_spread:
            return Turn(link.layout.hub, {})
        if monotonic() < self._ends_at:
            return self._turn
        args = {**args, "lease": milliseconds(link.settings.lease)}
        found = yield from _run(link, "choose", args, [self._report])
        self._report = None
        if not found:
            return None
        prefix, tenant, queue = (word.decode() for word in found)
        self._turn = Turn(Partition(prefix), {"tenant": tenant, "queue": queue})
        self._ends_at = monotonic() + _TURN_SECONDS
        return self._turn

    def note(self, report: bytes, has_more: bool) -> None:
        """Keep the partition's latest report, with all the time that this turn has used."""
        if not has_more:
            self._ends_at = 0
        if self._report and (charged := from_json(self._report).get("charged")):
            latest = from_json(report)
            charged["time"] += latest.get("charged", {"time": 0})["time"]
            report = to_json(latest | {"charged": charged})
        self._report = report

    def end(self, link: Link) -> Op[None]:
        report, self._report = self._report, None
        return tell(link, [report] if report else [])


def last_turn(link: Link, token: str) -> Op[Partition | None]:
    """Where the token was last sent to claim."""
    hub = link.layout.hub
    if not link.layout.is_spread:
        return hub
    prefix = yield from link.call(hub, ("GET", hub.turn(token)))
    return Partition(prefix.decode()) if prefix else None


def sweep(link: Link, anyway: bool) -> Op[set[Partition] | None]:
    """Sweep the hub. Returns the partitions that it believes to have a backlog.

    It is one worker's turn to sweep those. Others get None, unless they want to `anyway`.
    """
    if not link.layout.is_spread:
        return {link.layout.hub}
    interval = max(milliseconds(0.9 * link.settings.sweep_interval), 1)
    busy = yield from _run(link, "sweep", {"interval": interval, "force": anyway}, ())
    return None if busy is None else {Partition(prefix.decode()) for prefix in busy}


def _run(link: Link, name: str, args: Mapping[str, object], reports: Reports) -> Op[Any]:
    call = Call(link.layout.hub, args, [report for report in reports if report])
    return (yield from link.run(f"coordinator/{name}", call)).reply
