"""Applies every rule to every repository of a report, and ranks what they find."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from ci_history.analysis.finding import Finding, Unjudged
from ci_history.analysis.history import History
from ci_history.analysis.kinds import Kind
from ci_history.analysis.places import placed
from ci_history.analysis.registry import RULES
from ci_history.analysis.replacements import Replacement, classify
from ci_history.analysis.rule_input import RuleInput
from ci_history.analysis.time_limits import TimeLimit
from ci_history.queries.attempts import Attempt
from ci_history.queries.pools import names_pool


@dataclass(frozen=True)
class Mute:
    kind: Kind
    subject: str | None = None  # This is a workflow's name or file, or a runner's labels. None mutes them all.


@dataclass(frozen=True)
class Advice:
    findings: list[Finding]  # The active come first, and then the more harmful.
    unjudged: list[Unjudged]
    muted: int
    time_limits: list[TimeLimit]  # Those with the most timeouts come first.
    replaced: dict[tuple[str, Replacement], list[Attempt]]  # The key starts with the repository.
    quietly_unjudged: list[Unjudged]

    @property
    def replacements(self) -> Counter[Replacement]:
        counts: Counter[Replacement] = Counter()
        for (_, kind), attempts in self.replaced.items():
            counts[kind] += len(attempts)
        return counts


def advise(repositories: Iterable[RuleInput], mutes: Sequence[Mute] = ()) -> Advice:
    findings: list[Finding] = []
    unjudged: list[Unjudged] = []
    quietly_unjudged: list[Unjudged] = []
    time_limits: list[TimeLimit] = []
    replaced = defaultdict(list)
    muted = 0
    for inputs in repositories:
        history = inputs.history
        time_limits += inputs.time_limits
        for attempt in history.attempts:
            if attempt.was_replaced:
                replaced[history.repo.name, classify(history, attempt)].append(attempt)
        for kind, rule in RULES.items():
            for result in rule.find(inputs):
                is_muted = _is_muted(history, kind, result.subjects, mutes)
                if isinstance(result, Unjudged):
                    if result.is_quiet:
                        quietly_unjudged += [] if is_muted else [result]
                    elif not is_muted and result not in unjudged:  # Two rules can be missing the same thing.
                        unjudged.append(result)
                elif is_muted:
                    muted += 1
                else:
                    findings.append(_fitted(history, placed(inputs, result), mutes))
    time_limits.sort(key=lambda limit: -len(limit.timeouts))
    return Advice(sorted(findings, key=_rank), unjudged, muted, time_limits, dict(replaced), quietly_unjudged)


def _fitted(history: History, finding: Finding, mutes: Sequence[Mute]) -> Finding:
    """Adds what holds for every kind: whether there is a file to edit, and that a muted kind needs no stand-in."""
    workflow_id = finding.key.workflow_id
    unmuted = tuple(kind for kind in finding.stands_in_for if not _is_muted(history, kind, finding.subjects, mutes))
    return replace(
        finding, stands_in_for=unmuted, has_file=workflow_id is None or history.workflows[workflow_id].has_file
    )


def _is_muted(history: History, kind: Kind, subjects: Sequence[str], mutes: Sequence[Mute]) -> bool:
    if not mutes:
        return False
    muted = _muted_subjects(history, kind, mutes)
    if None in muted:
        return True
    if kind is Kind.RUNNER_TROUBLE:
        return any(labels and names_pool(labels, subjects[0]) for labels in muted)
    return all(subject.lower() in muted for subject in subjects)


def _rank(finding: Finding) -> tuple[bool, float, str]:
    harm = RULES[finding.key.kind].harm * finding.sightings
    return not finding.active, -harm, finding.wording.title


def _muted_subjects(history: History, kind: Kind, mutes: Sequence[Mute]) -> set[str | None]:
    """Gives them in lower case. None stands for every subject."""
    subjects = {mute.subject and mute.subject.lower() for mute in mutes if mute.kind is kind}
    for workflow in history.workflows.values():
        if subjects & {spelling.lower() for spelling in workflow.spellings}:
            subjects.add(workflow.label.lower())
    return subjects
