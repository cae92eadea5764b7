"""Prices what was cut short, and keeps what could have been avoided apart from what is routine."""

import sqlite3
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

from ci_history.analysis.advice import Advice
from ci_history.analysis.finding import Finding
from ci_history.analysis.prices import Cost, Prices
from ci_history.analysis.replacements import LOST_RESULTS, Replacement
from ci_history.causes.vocabulary import TIMEOUTS, Cause
from ci_history.queries import billing
from ci_history.queries.billing import RunnerMinutes
from ci_history.queries.figures import Figures

# Nobody chose these, and a team can do something about them. So it is with a cancel that lost a result.
AVOIDABLE_CAUSES = (*TIMEOUTS, Cause.RUNNER_LOST, Cause.NO_RUNNER, Cause.BLOCKED)


@dataclass(frozen=True)
class Costs:
    """These cover the jobs that were cut short. `avoidable`, `routine` and `other` add up to `total`."""

    prices: Prices
    total: Cost
    avoidable: Cost
    routine: Cost  # A newer commit replaced these on their pull request or side branch.
    other: Cost
    by_cause: dict[Cause, Cost]
    avoidable_by_repo: dict[str, Cost]


def read_costs(db: sqlite3.Connection, figures: Figures, advice: Advice, prices: Prices) -> Costs:
    def cancelled(repo: str, kinds: Iterable[Replacement]) -> RunnerMinutes:
        return billing.of_replaced(db, [attempt for kind in kinds for attempt in advice.replaced.get((repo, kind), [])])

    avoidable: RunnerMinutes = Counter()
    routine: RunnerMinutes = Counter()
    avoidable_by_repo = {}
    for repo, totals in figures.by_repo.items():
        minutes = totals.billed(*AVOIDABLE_CAUSES) + cancelled(repo, LOST_RESULTS)
        avoidable_by_repo[repo] = prices.cost(minutes)
        avoidable.update(minutes)
        routine.update(cancelled(repo, [Replacement.ROUTINE]))
    total = figures.totals.billed(*Cause)
    return Costs(
        prices=prices,
        total=prices.cost(total),
        avoidable=prices.cost(avoidable),
        routine=prices.cost(routine),
        other=prices.cost(total - avoidable - routine),
        by_cause={cause: prices.cost(tally.billed) for cause, tally in figures.totals.causes.items()},
        avoidable_by_repo=avoidable_by_repo,
    )


def with_costs(db: sqlite3.Connection, advice: Advice, prices: Prices) -> Advice:
    return replace(advice, findings=[_priced(db, finding, prices) for finding in advice.findings])


def _priced(db: sqlite3.Connection, finding: Finding, prices: Prices) -> Finding:
    waste = finding.waste
    minutes = (
        billing.of_jobs(db, waste.job_ids)
        + billing.of_replaced(db, waste.replaced)
        + billing.saved_by_cancelling(db, waste.outdated_at)
    )
    return replace(finding, cost=prices.cost(minutes))
