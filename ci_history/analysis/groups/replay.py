"""Plays runs through their groups by GitHub's rules. It is a pure function of its entries."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from ci_history.causes.model import Attempt
from ci_history.times import MINUTE
from ci_history.workflows.keys import Membership

LANDING_SECONDS = MINUTE  # A run this close to its end finishes before a cancel lands.
MOST_QUEUED = 100


class Hold(NamedTuple):
    """A stay in one group. Its times are counted from the start of its run's work."""

    membership: Membership
    offset: int
    seconds: int


class Entry(NamedTuple):
    attempt: Attempt
    seconds: int  # Its work takes this long if it is left alone.
    group: Membership | None  # The run takes this when it is created, before any job's `if`.
    job_holds: Sequence[Hold] = ()


class Cut(NamedTuple):
    victim: Attempt
    culprit: Attempt
    at: int
    victims_group: Membership
    culprits_group: Membership
    was_waiting: bool
    share_left: float  # So much of the run's work was still to do.


@dataclass(eq=False)
class _Member:
    entry: Entry
    hold: Hold
    ends_at: int | None = None  # It is None while it waits.
    has_left: bool = False
    jobs: list["_Member"] = field(default_factory=list)


def replay(entries: Iterable[Entry]) -> dict[Attempt, Cut]:
    """Gives the first cut of each attempt. A group whose key or `cancel-in-progress` is unknown is passed over."""
    return _Replay().play(entries)


class _Replay:
    def __init__(self) -> None:
        self._lines: dict[str | None, list[_Member]] = defaultdict(list)  # The first of each holds the group.
        self._agenda: list[tuple[int, int, Callable[[_Member, int], None], _Member]] = []
        self._order = count()
        self._cuts: dict[Attempt, Cut] = {}

    def play(self, entries: Iterable[Entry]) -> dict[Attempt, Cut]:
        for entry in entries:
            if entry.group and entry.group.is_known:
                self._plan(entry.attempt.started_at, self._join, _Member(entry, Hold(entry.group, 0, entry.seconds)))
            else:
                self._create_jobs(entry, entry.attempt.started_at)
        while self._agenda:
            at, _, step, member = heapq.heappop(self._agenda)
            if not member.has_left:
                step(member, at)
        return self._cuts

    def _plan(self, at: int, step: Callable[[_Member, int], None], member: _Member) -> None:
        heapq.heappush(self._agenda, (at, next(self._order), step, member))

    def _create_jobs(self, entry: Entry, at: int) -> list[_Member]:
        jobs = [_Member(entry, hold) for hold in entry.job_holds if hold.membership.is_known]
        for job in jobs:
            self._plan(at + job.hold.offset, self._join, job)
        return jobs

    def _join(self, newcomer: _Member, at: int) -> None:
        group = newcomer.hold.membership
        line = self._lines[group.key]
        line.append(newcomer)
        holder, waiters = line[0], line[1:-1]
        if holder is newcomer:
            self._start(newcomer, at)
        elif newcomer in holder.jobs or (group.queues and len(waiters) >= MOST_QUEUED):
            self._cancel(newcomer, holder, at)  # It would wait for its own run for ever, or the queue is full.
        else:
            for waiter in () if group.queues else waiters:
                self._cancel(waiter, newcomer, at)
            if group.cancels and not _ends_anyway(holder, at):
                self._cancel(holder, newcomer, at)

    def _start(self, member: _Member, at: int) -> None:
        member.ends_at = at + member.hold.seconds
        self._plan(member.ends_at, self._leave, member)
        if not member.hold.membership.holder:
            member.jobs = self._create_jobs(member.entry, at)

    def _cancel(self, victim: _Member, culprit: _Member, at: int) -> None:
        seconds_left = victim.hold.seconds if victim.ends_at is None else victim.ends_at - at
        cut = Cut(
            victim=victim.entry.attempt,
            culprit=culprit.entry.attempt,
            at=at,
            victims_group=victim.hold.membership,
            culprits_group=culprit.hold.membership,
            was_waiting=victim.ends_at is None,
            share_left=min(1, seconds_left / max(1, victim.entry.seconds)),
        )
        self._cuts.setdefault(cut.victim, cut)
        for member in (*victim.jobs, victim):
            self._leave(member, at)

    def _leave(self, member: _Member, at: int) -> None:
        member.has_left = True
        line = self._lines[member.hold.membership.key]
        if member in line:
            line.remove(member)
            if line and line[0].ends_at is None:
                self._start(line[0], at)


def _ends_anyway(holder: _Member, at: int) -> bool:
    """A run that really was cancelled is known not to have made it."""
    return not holder.entry.attempt.was_replaced and (holder.ends_at or at) - at <= LANDING_SECONDS
