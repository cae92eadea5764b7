"""Applies every rule to a repository, once; and then mutes and ranks what they found."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

from ci_history.analysis.finding import Finding, Unjudged
from ci_history.analysis.groups.faults import Fault
from ci_history.analysis.life import State
from ci_history.analysis.mutes import Mute, MutedFinding, find_mute
from ci_history.analysis.registry import RULES
from ci_history.analysis.rule_input import RuleInput
from ci_history.analysis.timing.rows import HitLimit, hit_limits
from ci_history.analysis.unexplained import Unexplained, unexplained
from ci_history.causes.model import Attempt
from ci_history.causes.replacements import Replacement


class Harm(StrEnum):
    """What a cancel by concurrency did."""

    LOST = "lost"  # The run's result was still wanted.
    ROUTINE = "routine"
    UNCLEAR = "unclear"


@dataclass(frozen=True)
class Advice:
    findings: list[Finding] = field(default_factory=list)  # The active come first, and then the more harmful.
    unjudged: list[Unjudged] = field(default_factory=list)
    unexplained: list[Unexplained] = field(default_factory=list)  # The latest comes first.
    hit_limits: list[HitLimit] = field(default_factory=list)  # Those with the most timeouts come first.
    harms: Mapping[str, Mapping[Attempt, Harm]] = field(default_factory=dict)  # These are by repository.
    muted: list[MutedFinding] = field(default_factory=list)

    @property
    def active(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.is_active]

    @property
    def replacements(self) -> Counter[str]:
        return Counter(one.replacement or Replacement.UNCLEAR for harms in self.harms.values() for one in harms)

    def cancelled(self, harm: Harm, repo: str | None = None) -> list[Attempt]:
        repos = [self.harms.get(repo, {})] if repo else self.harms.values()
        return [attempt for harms in repos for attempt, its_harm in harms.items() if its_harm is harm]


def advise(inputs: RuleInput) -> Advice:
    history = inputs.history
    results = [result for rule in RULES.values() for result in rule.find(inputs)]
    findings = [result for result in results if isinstance(result, Finding)]
    faults = {cancel.victim: cancel.fault for cancel in inputs.groups.cancels}
    return Advice(
        findings=sorted(findings, key=_rank),
        unjudged=[result for result in results if isinstance(result, Unjudged)],
        unexplained=unexplained(inputs, findings),
        hit_limits=[limit for judgement in inputs.judgements for limit in hit_limits(judgement)],
        harms={history.repo.name: {one: _harm(one, faults[one]) for one in history.attempts if one.was_replaced}},
    )


def combined(parts: Iterable[Advice]) -> Advice:
    whole = list(parts)
    return Advice(
        findings=sorted((finding for part in whole for finding in part.findings), key=_rank),
        unjudged=[unjudged for part in whole for unjudged in part.unjudged],
        unexplained=sorted((one for part in whole for one in part.unexplained), key=lambda one: -one.last_seen_at),
        hit_limits=sorted(
            (limit for part in whole for limit in part.hit_limits),
            key=lambda one: (-one.timeouts, one.workflow, one.job),
        ),
        harms={repo: harms for part in whole for repo, harms in part.harms.items()},
        muted=[muted for part in whole for muted in part.muted],
    )


def with_mutes(advice: Advice, mutes: Sequence[Mute]) -> Advice:
    findings, muted = [], []
    for finding in advice.findings:
        if mute := find_mute(mutes, finding.kind, finding.about, finding.id):
            muted.append(MutedFinding(finding, mute))
        else:
            findings.append(finding)
    unjudged = []
    for doubt in advice.unjudged:
        if kinds := tuple(kind for kind in doubt.kinds if not find_mute(mutes, kind, doubt.about)):
            unjudged.append(doubt._replace(kinds=kinds))
    return replace(advice, findings=findings, unjudged=unjudged, muted=muted)


def _harm(attempt: Attempt, fault: Fault) -> Harm:
    if fault is Fault.NONE:
        return Harm.ROUTINE
    return Harm.UNCLEAR if fault is Fault.UNCLEAR and attempt.replacement == Replacement.UNCLEAR else Harm.LOST


def _rank(finding: Finding) -> tuple[bool, bool, float, str]:
    harm = RULES[finding.kind].harm * len(finding.sightings)
    return not finding.is_active, finding.life.state is State.CONTAINED, -harm, finding.title
