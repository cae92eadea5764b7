"""Which repository, and which workflow, to look at first."""

import sqlite3
from collections import Counter, defaultdict
from dataclasses import dataclass

from ci_history.analysis.advice import Advice
from ci_history.analysis.prices import Cost, Prices
from ci_history.analysis.replacements import LOST_RESULTS
from ci_history.app.costs import AVOIDABLE_CAUSES, Costs
from ci_history.queries import billing
from ci_history.queries.by import By
from ci_history.queries.figures import Figures
from ci_history.queries.groups import Group, break_down
from ci_history.queries.totals import Totals
from ci_history.queries.workflows import Workflow, workflows_by_repo


@dataclass(frozen=True)
class RankedRepo:
    name: str
    totals: Totals
    avoidable_attempts: int
    avoidable_cost: Cost
    active_findings: int


@dataclass(frozen=True)
class RankedWorkflow:
    repo: str
    workflow: Workflow
    group: Group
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


def rank_workflows(db: sqlite3.Connection, figures: Figures, advice: Advice, prices: Prices) -> list[RankedWorkflow]:
    """Ranks them as `rank` does repositories."""
    workflows = workflows_by_repo(db)
    findings = Counter(
        (finding.key.repo, label)
        for finding in advice.findings
        if finding.active and finding.key.runner is None
        for label in finding.subjects
    )
    lost_results = defaultdict(list)
    for (name, kind), attempts in advice.replaced.items():
        for attempt in attempts if kind in LOST_RESULTS else ():
            lost_results[name, attempt.workflow_id].append(attempt)
    ranked = []
    for group in break_down(db, figures.selection, By.WORKFLOW, figures.totals.coverage):
        [(repo, workflow_id, _)] = group.ids
        if repo is None or workflow_id is None or not group.total:
            continue
        workflow, lost = workflows[repo][workflow_id], lost_results[repo, workflow_id]
        cost = prices.cost(group.billed(*AVOIDABLE_CAUSES) + billing.of_replaced(db, lost))
        avoidable = group.count(*AVOIDABLE_CAUSES) + len(lost)
        ranked.append(RankedWorkflow(repo, workflow, group, avoidable, cost, findings[repo, workflow.label]))
    return sorted(ranked, key=lambda one: (-one.avoidable_attempts, -one.active_findings))
