"""What `report` and `check` are asked about: the repositories, the period and the filters."""

import sqlite3
from dataclasses import dataclass, replace

from ci_history.errors import UsageError
from ci_history.queries import repos, stored_names
from ci_history.queries.coverage import Span
from ci_history.queries.selection import Selection
from ci_history.times import DAY, Moment, iso

DEFAULT_SECONDS = 30 * DAY


@dataclass(frozen=True)
class Scope:
    repos: tuple[str, ...] = ()
    since: Moment | None = None
    until: Moment | None = None
    # Each filter means any of its values, and a value may be a list with commas.
    workflows: tuple[str, ...] = ()
    branches: tuple[str, ...] = ()
    events: tuple[str, ...] = ()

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
        selection = Selection(names, period.since, period.until)
        typed = {"workflow": self.workflows, "branch": self.branches, "event": self.events}
        filters = {name: _split(db, selection, name, values) for name, values in typed.items() if values}
        return replace(selection, filters=filters)

    def unlisted_owners(self, db: sqlite3.Connection) -> tuple[str, ...]:
        """Names the owners whose repositories belong in this scope, but are not all known yet."""
        return () if self.repos else repos.unlisted_owners(db)


def _split(db: sqlite3.Connection, selection: Selection, name: str, typed: tuple[str, ...]) -> tuple[str, ...]:
    """Splits each value at its commas, unless the whole of it is a stored name."""
    values = []
    for value in typed:
        whole = _tidy(name, value)
        if "," in value and stored_names.has_matching_run(db, replace(selection, filters={name: (whole,)})):
            values.append(whole)
        else:
            values += [_tidy(name, part.strip()) for part in value.split(",") if part.strip()]
    return tuple(dict.fromkeys(values))


def _tidy(name: str, value: str) -> str:
    if name == "branch":
        return value.removeprefix("refs/heads/")
    if name == "event":
        return value.replace("-", "_").replace(" ", "_")
    return value
