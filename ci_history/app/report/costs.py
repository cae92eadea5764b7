"""Prices what was cut short, and keeps what could have been avoided apart from what is routine."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

from ci_history.analysis.advice import Advice, Harm
from ci_history.analysis.finding import Finding
from ci_history.analysis.prices import Cost, Prices
from ci_history.causes.model import Attempt
from ci_history.causes.vocabulary import TIMEOUTS, Cause
from ci_history.queries import billing
from ci_history.queries.billing import Usage
from ci_history.queries.breakdown import BreakdownRow
from ci_history.queries.figures import Figures
from ci_history.queries.totals import Totals

# Nobody chose these, and a team can do something about them. So it is with a cancel that lost a result.
AVOIDABLE_CAUSES = (*TIMEOUTS, Cause.RUNNER_LOST, Cause.NO_RUNNER, Cause.BLOCKED)


@dataclass(frozen=True)
class Costs:
    """What the jobs that were cut short cost, where that could have been avoided."""

    prices: Prices
    avoidable: Cost
    avoidable_by_repo: dict[str, Cost]


def wasted(
    db: sqlite3.Connection, counts: Totals | BreakdownRow, lost: list[Attempt], findings: Iterable[Finding]
) -> Usage:
    """A hang that a push or a person ended counts too, though its cause is a routine one."""
    lost_keys, usage = (
        {attempt.key for attempt in lost},
        counts.usage(*AVOIDABLE_CAUSES) + billing.of_replaced(db, lost),
    )
    overruns = {
        one.job_id
        for finding in findings
        for one in finding.sightings
        if one.job_id and finding.waste.job_ids and one.key not in lost_keys
    }
    return usage + billing.of_jobs(db, overruns, other_than=AVOIDABLE_CAUSES)


def read_costs(db: sqlite3.Connection, figures: Figures, advice: Advice, prices: Prices) -> Costs:
    findings = defaultdict(list)
    for finding in advice.findings:
        findings[finding.about.repo].append(finding)
    avoidable = {
        repo: wasted(db, totals, advice.cancelled(Harm.LOST, repo), findings[repo])
        for repo, totals in figures.by_repo.items()
    }
    return Costs(
        prices=prices,
        avoidable=prices.cost(sum(avoidable.values(), Usage())),
        avoidable_by_repo={repo: prices.cost(usage) for repo, usage in avoidable.items()},
    )


def priced(db: sqlite3.Connection, finding: Finding, prices: Prices) -> Finding:
    waste = finding.waste
    usage = billing.of_jobs(db, waste.job_ids) + billing.of_replaced(db, waste.replaced)
    if waste.outdated_at:
        usage += billing.saved_by_cancelling(db, waste.outdated_at)
    # Only `fix` works a change out again, and the means to do so would keep the whole history in memory.
    return replace(finding, cost=prices.cost(usage), change_for=None)
