"""Which repository to look at first."""

from collections import Counter
from dataclasses import dataclass

from ci_history.analysis.advice import Advice
from ci_history.analysis.prices import Cost
from ci_history.analysis.replacements import LOST_RESULTS
from ci_history.app.costs import AVOIDABLE_CAUSES, Costs
from ci_history.queries.figures import Figures
from ci_history.queries.totals import Totals


@dataclass(frozen=True)
class RankedRepo:
    name: str
    totals: Totals
    avoidable_attempts: int
    avoidable_cost: Cost
    active_findings: int


def rank(figures: Figures, advice: Advice, costs: Costs) -> list[RankedRepo]:
    """The most avoidable stops come first. Routine cancels do not count, or the busiest would always lead."""
    findings = Counter(finding.key.repo for finding in advice.findings if finding.active)
    ranked = []
    for name, totals in figures.by_repo.items():
        lost_results = sum(len(advice.replaced.get((name, kind), [])) for kind in LOST_RESULTS)
        avoidable = totals.count(*AVOIDABLE_CAUSES) + lost_results
        ranked.append(RankedRepo(name, totals, avoidable, costs.avoidable_by_repo[name], findings[name]))
    return sorted(ranked, key=lambda repo: (-repo.avoidable_attempts, -repo.active_findings, repo.name))
