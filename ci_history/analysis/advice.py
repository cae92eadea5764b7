"""Applies every rule to every repository of a report, and ranks what they find."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from ci_history.analysis.finding import Finding, Unjudged
from ci_history.analysis.history import History
from ci_history.analysis.mutes import Mute as Mute
from ci_history.analysis.mutes import MutedFinding, find_mute
from ci_history.analysis.places import placed
from ci_history.analysis.registry import RULES
from ci_history.analysis.replacements import Replacement, classify
from ci_history.analysis.rule_input import RuleInput
from ci_history.analysis.time_limits import TimeLimit
from ci_history.queries.attempts import Attempt


@dataclass(frozen=True)
class Advice:
    findings: list[Finding]  # The active come first, and then the more harmful.
    unjudged: list[Unjudged]
    muted: list[MutedFinding]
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
    muted: list[MutedFinding] = []
    for inputs in repositories:
        history = inputs.history
        time_limits += inputs.time_limits
        for attempt in history.attempts:
            if attempt.was_replaced:
                replaced[history.repo.name, classify(history, attempt)].append(attempt)
        for kind, rule in RULES.items():
            for result in rule.find(inputs):
                mute = find_mute(history, kind, result, mutes)
                if isinstance(result, Unjudged):
                    if result.is_quiet:
                        quietly_unjudged += [] if mute else [result]
                    elif not mute and result not in unjudged:  # Two rules can be missing the same thing.
                        unjudged.append(result)
                elif mute:
                    muted.append(MutedFinding(result, mute))
                else:
                    findings.append(_fitted(history, placed(inputs, result), mutes))
    time_limits.sort(key=lambda limit: -len(limit.timeouts))
    return Advice(sorted(findings, key=_rank), unjudged, muted, time_limits, dict(replaced), quietly_unjudged)


def _fitted(history: History, finding: Finding, mutes: Sequence[Mute]) -> Finding:
    """Adds what holds for every kind: whether there is a file to edit, and that a muted kind needs no stand-in."""
    workflow_id = finding.key.workflow_id
    unmuted = tuple(kind for kind in finding.stands_in_for if not find_mute(history, kind, finding, mutes))
    return replace(
        finding, stands_in_for=unmuted, has_file=workflow_id is None or history.workflows[workflow_id].has_file
    )


def _rank(finding: Finding) -> tuple[bool, float, str]:
    harm = RULES[finding.key.kind].harm * finding.sightings
    return not finding.active, -harm, finding.wording.title
