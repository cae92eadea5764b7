"""What `report` and `check` are asked about: the repositories, the period and the filters."""

import sqlite3
from dataclasses import dataclass

from ci_history.errors import UsageError
from ci_history.queries import repos
from ci_history.queries.coverage import Span
from ci_history.queries.selection import Selection, refuse_unknown_workflow
from ci_history.times import DAY, Moment, iso

DEFAULT_SECONDS = 30 * DAY


@dataclass(frozen=True)
class Scope:
    repos: tuple[str, ...] = ()
    since: Moment | None = None
    until: Moment | None = None
    workflow: str | None = None
    branch: str | None = None
    event: str | None = None

    def period(self, now: int) -> Span:
        end = now + 1  # The end is exclusive, and a run of this very second counts.
        if self.until:
            end = min(end, self.until.resolve(now))
        start = self.since.resolve(now) if self.since else max(0, min(end, now) - DEFAULT_SECONDS)
        if start >= end:
            option, moment = ("--since", self.since) if self.since else ("--until", self.until)
            typed = moment.typed if moment else ""
            raise UsageError(f"{option} '{typed}' leaves an empty period: it would run from {iso(start)} to {iso(end)}")
        return Span(start, end)

    def select(self, db: sqlite3.Connection, now: int) -> Selection:
        """Fixes the period, and gives the repositories their current names. With none named, it takes them all."""
        period = self.period(now)
        names = repos.current_names(db, self.repos or repos.reportable(db))
        if not names:
            raise UsageError("no repository is stored yet; name one with --repo OWNER/NAME")
        selection = Selection(names, period.since, period.until, self.workflow, self.branch, self.event)
        refuse_unknown_workflow(db, selection)
        return selection
