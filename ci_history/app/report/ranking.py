"""Which repository, and which workflow, to look at first."""

import sqlite3
from collections import Counter, defaultdict
from dataclasses import dataclass

from ci_history.analysis.advice import Advice, Harm
from ci_history.analysis.prices import Cost, Prices
from ci_history.app.report.costs import AVOIDABLE_CAUSES, Costs, wasted
from ci_history.queries.breakdown import BreakdownRow, break_down
from ci_history.queries.by import By
from ci_history.queries.figures import Figures
from ci_history.queries.totals import Totals
from ci_history.queries.workflows import Workflow, workflows_by_repo


@dataclass(frozen=True)
class Ranked:
    repo: str
    workflow: Workflow | None
    attempts: int
    counts: Totals | BreakdownRow
    avoidable_attempts: int
    avoidable_cost: Cost
    active_findings: int


def rank(figures: Figures, advice: Advice, costs: Costs) -> list[Ranked]:
    findings = Counter(finding.about.repo for finding in advice.active)
    ranked = []
    for name, totals in figures.by_repo.items():
        avoidable = totals.count(*AVOIDABLE_CAUSES) + len(advice.cancelled(Harm.LOST, name))
        ranked.append(
            Ranked(name, None, totals.attempts, totals, avoidable, costs.avoidable_by_repo[name], findings[name])
        )
    return sorted(ranked, key=_worst_first)


def rank_workflows(db: sqlite3.Connection, figures: Figures, advice: Advice, prices: Prices) -> list[Ranked]:
    workflows = workflows_by_repo(db)
    findings = Counter((one.about.repo, workflow.id) for one in advice.active for workflow in one.about.workflows)
    lost_results = defaultdict(list)
    for name in advice.harms:
        for attempt in advice.cancelled(Harm.LOST, name):
            lost_results[name, attempt.workflow_id].append(attempt)
    ranked = []
    for group in break_down(db, figures.selection, By.WORKFLOW, figures.totals.coverage):
        [(repo, workflow_id, _)] = group.ids
        if repo is None or workflow_id is None or not group.total:
            continue
        workflow, lost = workflows[repo][workflow_id], lost_results[repo, workflow_id]
        cost = prices.cost(
            wasted(
                db,
                group,
                lost,
                (one for one in advice.findings if one.about.repo == repo and one.about.workflows == (workflow,)),
            )
        )
        avoidable = group.count(*AVOIDABLE_CAUSES) + len(lost)
        ranked.append(Ranked(repo, workflow, group.total, group, avoidable, cost, findings[repo, workflow_id]))
    return sorted(ranked, key=_worst_first)


def _worst_first(one: Ranked) -> tuple[int, int, str]:
    """Routine cancels do not count, or the busiest would always lead."""
    return -one.avoidable_attempts, -one.active_findings, one.repo
