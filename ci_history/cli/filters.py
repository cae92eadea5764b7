"""The repositories, the period, the filters and the kinds of finding, as people type them."""

from ci_history.analysis.kinds import Kind, parse_id
from ci_history.analysis.mutes import Mute
from ci_history.app.shared.scope import Scope
from ci_history.app.shared.settings import Settings
from ci_history.cli import options
from ci_history.cli.quantities import parse_moment
from ci_history.errors import UsageError


def parse_scope(
    settings: Settings,
    repo: options.Repos,
    since: options.Since,
    until: options.Until,
    workflow: options.Workflow,
    branch: options.Branch,
    event: options.Event,
    org: options.Orgs = None,
    skip_workflow: options.SkipWorkflow = None,
) -> Scope:
    return Scope(
        repos=options.parse_repos(settings, repo),
        owners=options.parse_owners(settings, org),
        until=None if until is None else parse_moment("--until", until),
        since=None if since is None else parse_moment("--since", since),
        workflows=_parse_names("--workflow", workflow),
        branches=_parse_names("--branch", branch),
        events=_parse_names("--event", event),
        skipped_workflows=_parse_names("--skip-workflow", skip_workflow),
    )


def _parse_names(option: str, typed: list[str] | None) -> tuple[str, ...]:
    """Commas are left in, since only the database can tell whether one is part of a name."""
    for value in typed or ():
        if not value.replace(",", "").strip():
            raise UsageError(f"{option} '{value}' is empty; give a name, or leave {option} out")
    return tuple(value.strip() for value in typed or ())


def parse_kinds(option: str, typed: list[str] | None, *other_choices: str) -> frozenset[Kind]:
    return frozenset(_parse_kind(option, kind, *other_choices) for value in typed or () for kind in value.split(","))


def parse_ids(option: str, typed: list[str] | None) -> tuple[str, ...]:
    ids = []
    for value in options.split_commas(typed):
        parsed = parse_id(value)
        if parsed is None:
            raise UsageError(
                f"{option} '{value}' is not a finding's id. `cihist report` prints them, as in hang-3f2a9c"
            )
        ids.append(parsed[1])
    return tuple(ids)


def parse_mutes(typed: list[str] | None) -> tuple[Mute, ...]:
    mutes = []
    for value in typed or ():
        if parsed := parse_id(value):
            mutes.append(Mute(parsed[0], id=parsed[1]))
            continue
        kind, colon, subject = value.partition(":")
        if colon and not subject.strip():  # An unset shell variable must not mute every workflow.
            raise UsageError(f"--ignore '{value}' names no workflow; add one, or drop the colon to mute them all")
        mutes.append(Mute(_parse_kind("--ignore", kind), subject.strip() or None))
    return tuple(mutes)


def _parse_kind(option: str, typed: str, *other_choices: str) -> Kind:
    kind = Kind.from_typed(typed)
    if kind is None:
        raise UsageError(f"{option} '{typed}' is not a kind of finding: {', '.join([*Kind, *other_choices])}")
    return kind
