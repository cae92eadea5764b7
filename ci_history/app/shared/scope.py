"""What a command is asked about: the repositories, the period and the filters."""

import sqlite3
from dataclasses import dataclass, replace

from ci_history.analysis.nearest import nearest
from ci_history.errors import UsageError
from ci_history.queries import repos, stored_names
from ci_history.queries.coverage import Span
from ci_history.queries.selection import SKIP_WORKFLOW, Selection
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
    owners: tuple[str, ...] = ()  # Each stands for those of its repositories that are stored.
    skipped_workflows: tuple[str, ...] = ()

    @property
    def names_any(self) -> bool:
        return bool(self.repos or self.owners)

    def repo_names(self, db: sqlite3.Connection) -> tuple[str, ...]:
        """Gives the repositories' current names. With none named, it takes them all."""
        if not self.names_any:
            return repos.reportable(db)
        return repos.current_names(db, [*self.repos, *(name for owner in self.owners for name in _owned(db, owner))])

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
        """Fixes the period, the repositories and the filters."""
        period = self.period(now)
        names = self.repo_names(db)
        if not names and (owners := self.unlisted_owners(db)):
            raise UsageError(f"no repository of {owners[0]} is stored yet. Run `cihist sync` first")
        if not names:
            raise UsageError("no repository is stored yet; name one with --repo OWNER/NAME")
        selection = Selection(names, period.since, period.until)
        typed = {"workflow": self.workflows, "branch": self.branches, "event": self.events}
        filters = {name: _split(db, selection, name, values) for name, values in typed.items() if values}
        if self.skipped_workflows:
            filters[SKIP_WORKFLOW] = _split(db, selection, "workflow", self.skipped_workflows)
        return replace(selection, filters=filters)

    def unlisted_owners(self, db: sqlite3.Connection) -> tuple[str, ...]:
        """Names the owners whose repositories belong in this scope, but are not all known yet."""
        named = [owner.lower() for owner in self.owners]
        return tuple(owner for owner in repos.unlisted_owners(db) if not self.names_any or owner.lower() in named)


def _owned(db: sqlite3.Connection, owner: str) -> list[str]:
    """The owner's stored repositories. A mistyped owner is refused, or it would pass for one with nothing wrong."""
    owners = {name: name.partition("/")[0] for name in repos.reportable(db)}
    owned = [name for name in owners if owners[name].lower() == owner.lower()]
    if owned or owner.lower() in map(str.lower, repos.unlisted_owners(db)):
        return owned
    meant = nearest(owner, list(owners.values()))
    remedy = f"Did you mean '{meant}'?" if meant else f"Fetch them with `cihist sync --org {owner}`"
    raise UsageError(f"--org '{owner}' has no stored repositories. {remedy}")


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
