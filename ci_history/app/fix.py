"""Works out the patch for a repository's findings, from the database and the clone alone."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ci_history.analysis.finding import Change, Finding
from ci_history.analysis.kinds import Kind
from ci_history.analysis.mutes import Mute, MutedFinding
from ci_history.analysis.registry import RULES, Topic
from ci_history.analysis.rule_input import RuleInput
from ci_history.analysis.timing.unset import unset_changes
from ci_history.analysis.unexplained import Unexplained
from ci_history.app.shared.advising import advise_each
from ci_history.app.shared.default_repo import Checkout, locate
from ci_history.app.shared.patches import Made, Patch, Skipped
from ci_history.app.shared.reading import current_time, snapshot
from ci_history.app.shared.scope import Scope
from ci_history.app.shared.settings import Settings
from ci_history.app.shared.unmatched import Unmatched, find_unmatched, refuse_unknown_workflow
from ci_history.clock import Clock
from ci_history.errors import UsageError
from ci_history.queries import repos
from ci_history.queries.coverage import Span, coverage_of
from ci_history.queries.workflow_files import MissingFiles
from ci_history.workflows.files import with_callees
from ci_history.workflows.model import WorkflowFile


@dataclass(frozen=True)
class FixRequest:
    scope: Scope  # It names one repository at most.
    kinds: frozenset[Kind] = frozenset()
    ids: tuple[str, ...] = ()
    takes_all: bool = False
    unset: bool = False  # Jobs that have no limit are to get one.
    default_minutes: int | None = None
    mutes: tuple[Mute, ...] = ()
    write: bool = False

    def takes(self, finding: Finding) -> bool:
        if finding.id in self.ids:
            return True
        is_plain = not (self.kinds or self.ids or self.unset)
        is_of_kind = self.kinds.intersection(finding.kinds) or (is_plain and RULES[finding.kind].topic is Topic.JOB)
        return finding.is_active and bool(self.takes_all or is_of_kind)


@dataclass(frozen=True)
class Fix:
    checkout: Checkout
    flags: str  # A suggested command needs these options in order to reach the same database and server.
    period: Span | None = None  # This is None if the repository is not synced.
    diff: bytes = b""
    made: Sequence[Made] = ()
    skipped: Sequence[Skipped] = ()
    already_made: int = 0
    not_asked_for: Sequence[Finding] = ()
    muted: Sequence[MutedFinding] = ()
    unexplained: Sequence[Unexplained] = ()
    unmatched: Sequence[Unmatched] = ()
    missing_files: MissingFiles = field(default_factory=MissingFiles)


def run_fix(settings: Settings, request: FixRequest, clock: Clock) -> Fix:
    if len(request.scope.repos) > 1:
        raise UsageError("a patch is for one repository; give --repo once")
    checkout = locate(settings, request.scope.repos)
    if request.write and checkout.clone is None:
        raise UsageError(
            f"--write needs a clone of {checkout.repo}, but {checkout.why_no_clone}."
            " Run it in one, or drop --write to get a diff"
        )
    if not settings.path.exists():
        return Fix(checkout, settings.flags)
    with snapshot(settings) as db:
        if repos.never_listed(db, [checkout.repo]):
            return Fix(checkout, settings.flags)
        fix, patch = _fix(db, Fix(checkout, settings.flags), request, current_time(db, clock))
    if request.write and checkout.clone:
        checkout.clone.write(patch.changed)
    return fix


def _fix(db: sqlite3.Connection, empty: Fix, request: FixRequest, now: int) -> tuple[Fix, Patch]:
    selection = replace(request.scope, repos=(empty.checkout.repo,)).select(db, now)
    refuse_unknown_workflow(db, selection)
    [(inputs, advice)] = advise_each(db, selection, coverage_of(db, selection), request.mutes, every_job=request.unset)
    # A finding that is named is taken even if it is muted.
    findings = [*advice.findings, *(one.finding for one in advice.muted if one.finding.id in request.ids)]
    _refuse_unknown_ids(request.ids, findings)
    taken = list(filter(request.takes, findings))
    patch = Patch(empty.checkout.clone.files() if empty.checkout.clone else inputs.files.parsed)
    limits: list[tuple[Finding | None, Change]] = []
    for finding in taken:
        if finding.is_fixed:
            patch.skip(finding, "it is fixed already")
        elif finding.change.declined and not finding.change_for:
            patch.skip(finding, finding.change.declined)
        elif not finding.change_for:
            limits.append((finding, finding.change))
    patch.make_each(
        [
            *limits,
            *(_first_limits(patch, inputs, request, is_filtered=bool(selection.filters)) if request.unset else ()),
        ]
    )
    for finding in taken:
        if finding.change_for and not finding.is_fixed:
            _change_group(patch, finding, finding.change_for(patch.files), is_named=finding.id in request.ids)
    fix = replace(
        empty,
        period=inputs.history.period,
        diff=patch.diff(),
        made=patch.made,
        skipped=patch.skipped,
        already_made=len(patch.already_made),
        not_asked_for=[finding for finding in advice.active if not request.takes(finding)],
        muted=[one for one in advice.muted if request.takes(one.finding) and one.finding.id not in request.ids],
        unexplained=[one for one in advice.unexplained if one.is_recent(inputs.history.as_of)],
        unmatched=find_unmatched(db, selection, request.mutes),
        missing_files=inputs.files.missing,
    )
    return fix, patch


def _change_group(patch: Patch, finding: Finding, change: Change, *, is_named: bool) -> None:
    if change.declined:
        patch.skip(finding, change.declined)
    elif change.doubt and not is_named:
        patch.skip(finding, f"{change.doubt}. If it does not, add --finding {finding.id}")
    else:
        patch.make_whole(finding, change)


def _first_limits(
    patch: Patch, inputs: RuleInput, request: FixRequest, *, is_filtered: bool
) -> Iterator[tuple[None, Change]]:
    history = inputs.history
    files: Mapping[str, WorkflowFile] = patch.files
    if is_filtered:
        files = with_callees(files, (history.paths[one] for one in history.by_workflow), history.repo.name)
    for path, job, change in unset_changes(history, inputs.judgements, files, request.default_minutes):
        if change.declined:
            patch.skipped.append(Skipped(None, path, job.line, change.declined, job_key=job.key))
        else:
            yield None, change
    for path, problem in patch.files.problems.items():
        patch.skipped.append(Skipped(None, path, None, problem))


def _refuse_unknown_ids(ids: Sequence[str], findings: Sequence[Finding]) -> None:
    if unknown := [one for one in ids if one not in {finding.id for finding in findings}]:
        raise UsageError(
            f"--finding '{unknown[0]}' is no finding of this period. `cihist report --all` lists their ids"
        )
