"""The period, the filters and the kinds of finding, as people type them."""

from ci_history.analysis.advice import Mute
from ci_history.analysis.kinds import Kind
from ci_history.app.scope import Scope
from ci_history.cli.quantities import parse_moment
from ci_history.errors import UsageError


def parse_scope(
    repos: tuple[str, ...],
    *,
    since: str | None,
    until: str | None,
    workflow: str | None,
    branch: str | None,
    event: str | None,
) -> Scope:
    return Scope(
        repos=repos,
        until=None if until is None else parse_moment("--until", until),
        since=None if since is None else parse_moment("--since", since),
        workflow=workflow and workflow.strip(),
        branch=branch and branch.strip().removeprefix("refs/heads/"),
        event=event and event.strip().replace("-", "_").replace(" ", "_"),
    )


def parse_kinds(option: str, typed: list[str] | None) -> frozenset[Kind]:
    return frozenset(_parse_kind(option, kind) for value in typed or () for kind in value.split(","))


def parse_mutes(typed: list[str] | None) -> tuple[Mute, ...]:
    mutes = []
    for value in typed or ():
        kind, _, subject = value.partition(":")
        mutes.append(Mute(_parse_kind("--ignore", kind), subject.strip() or None))
    return tuple(mutes)


def _parse_kind(option: str, typed: str) -> Kind:
    try:
        return Kind(typed.strip().lower().replace("-", "_"))
    except ValueError:
        raise UsageError(f"{option} '{typed}' is not a kind of finding: {', '.join(Kind)}") from None
