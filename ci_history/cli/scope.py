"""What `report` and `check` are asked about: the period, the filters and the repositories."""

import sqlite3
from dataclasses import replace

from ci_history.cli.quantities import parse_moment
from ci_history.clock import Clock
from ci_history.errors import UsageError
from ci_history.findings.advice import Mute
from ci_history.findings.kinds import Kind
from ci_history.queries.selection import Selection, refuse_unknown_workflow
from ci_history.store import repositories
from ci_history.times import DAY, iso

DEFAULT_SECONDS = 30 * DAY


def parse_selection(
    now: int,
    since: str | None,
    until: str | None,
    workflow: str | None,
    branch: str | None,
    event: str | None,
) -> Selection:
    end = now + 1 if until is None else min(parse_moment("--until", until).resolve(now), now + 1)
    start = max(0, min(end, now) - DEFAULT_SECONDS) if since is None else parse_moment("--since", since).resolve(now)
    if start >= end:
        typed = f"--until '{until}'" if since is None else f"--since '{since}'"
        raise UsageError(f"{typed} leaves an empty period: it would run from {iso(start)} to {iso(end)}")
    branch = branch and branch.strip().removeprefix("refs/heads/")
    event = event and event.strip().replace("-", "_").replace(" ", "_")
    return Selection((), start, end, workflow and workflow.strip(), branch, event)


def with_repos(db: sqlite3.Connection, selection: Selection, asked: tuple[str, ...]) -> Selection:
    """Under their current names. With none asked for: all."""
    current = [repo.name if (repo := repositories.find(db, name)) else name for name in asked or everything(db)]
    if not current:
        raise UsageError("no repository is stored yet; name one with --repo OWNER/NAME")
    selection = replace(selection, repos=tuple(dict.fromkeys(current)))
    refuse_unknown_workflow(db, selection)
    return selection


def parse_kind(option: str, typed: str) -> Kind:
    try:
        return Kind(typed.strip().lower().replace("-", "_"))
    except ValueError:
        raise UsageError(f"{option} '{typed}' is not a kind of finding: {', '.join(Kind)}") from None


def parse_mutes(typed: list[str] | None) -> tuple[Mute, ...]:
    pairs = (one.partition(":") for one in typed or ())
    return tuple(Mute(parse_kind("--ignore", kind), subject.strip() or None) for kind, _, subject in pairs)


def current_time(db: sqlite3.Connection) -> int:
    """Never before the last sync, or a slow clock here would hide the newest runs."""
    return max([int(Clock().now()), *(repo.synced_at or 0 for repo in repositories.everything(db))])


def everything(db: sqlite3.Connection) -> tuple[str, ...]:
    """The repositories that a sync has listed, or is to list."""
    return tuple(repo.name for repo in repositories.everything(db) if repo.synced_at or repo.is_followed)


def followed(db: sqlite3.Connection) -> tuple[str, ...]:
    return tuple(repo.name for repo in repositories.everything(db) if repo.is_followed)
