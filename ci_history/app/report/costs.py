"""The runner time that could have been avoided, and the repositories and workflows ranked by what went wrong."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

from ci_history.analysis.advice import Advice, Harm
from ci_history.analysis.finding import Finding
from ci_history.analysis.grouping import grouped
from ci_history.analysis.prices import Prices
from ci_history.causes.model import Attempt
from ci_history.causes.vocabulary import TIMEOUTS, Cause
from ci_history.queries import billing
from ci_history.queries.billing import Usage
from ci_history.queries.breakdown import BreakdownRow, break_down
from ci_history.queries.by import By
from ci_history.queries.figures import Figures
from ci_history.queries.totals import Totals
from ci_history.queries.workflows import Workflow, workflows_by_repo

# Nobody chose these, and a team can do something about them. So it is with a cancel that lost a result.
AVOIDABLE_CAUSES = (*TIMEOUTS, Cause.RUNNER_LOST, Cause.NO_RUNNER, Cause.BLOCKED)


@dataclass(frozen=True)
class Ranked:
    """A repository, or one of its workflows."""

    repo: str
    workflow: Workflow | None
    attempts: int
    counts: Totals | BreakdownRow
    avoidable_attempts: int
    wasted: Usage
    active_findings: int


def rank_repos(db: sqlite3.Connection, figures: Figures, advice: Advice) -> list[Ranked]:
    active = Counter(finding.about.repo for finding in advice.active)
    findings = grouped(advice.findings, lambda finding: finding.about.repo)
    ranked = []
    for repo, totals in figures.by_repo.items():
        lost = advice.cancelled(Harm.LOST, repo)
        wasted = _wasted(db, totals, lost, findings[repo])
        avoidable = totals.count(*AVOIDABLE_CAUSES) + len(lost)
        ranked.append(Ranked(repo, None, totals.attempts, totals, avoidable, wasted, active[repo]))
    return sorted(ranked, key=_worst_first)


def rank_workflows(db: sqlite3.Connection, figures: Figures, advice: Advice) -> list[Ranked]:
    workflows = workflows_by_repo(db)
    active = Counter((one.about.repo, workflow.id) for one in advice.active for workflow in one.about.workflows)
    findings = grouped(advice.findings, lambda finding: (finding.about.repo, finding.about.workflows))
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
        wasted = _wasted(db, group, lost, findings[repo, (workflow,)])
        avoidable = group.count(*AVOIDABLE_CAUSES) + len(lost)
        ranked.append(Ranked(repo, workflow, group.total, group, avoidable, wasted, active[repo, workflow_id]))
    return sorted(ranked, key=_worst_first)


def priced(db: sqlite3.Connection, finding: Finding, prices: Prices) -> Finding:
    waste = finding.waste
    usage = billing.of_jobs(db, waste.job_ids) + billing.of_replaced(db, waste.replaced)
    if waste.outdated_at:
        usage += billing.saved_by_cancelling(db, waste.outdated_at)
    # Only `fix` works a change out again, and the means to do so would keep the whole history in memory.
    return replace(finding, cost=prices.cost(usage), change_for=None)


def _wasted(
    db: sqlite3.Connection, counts: Totals | BreakdownRow, lost: list[Attempt], findings: Iterable[Finding]
) -> Usage:
    """The time of the avoidable stops. A hang that a push or a person ended counts, though its cause is routine."""
    lost_keys = {attempt.key for attempt in lost}
    overruns = {
        one.job_id
        for finding in findings
        for one in finding.sightings
        if one.job_id and finding.waste.job_ids and one.key not in lost_keys
    }
    usage = counts.usage(*AVOIDABLE_CAUSES) + billing.of_replaced(db, lost)
    return usage + billing.of_jobs(db, overruns, other_than=AVOIDABLE_CAUSES)


def _worst_first(one: Ranked) -> tuple[int, int, str]:
    """Routine cancels do not count, or the busiest would always lead."""
    return -one.avoidable_attempts, -one.active_findings, one.repo
