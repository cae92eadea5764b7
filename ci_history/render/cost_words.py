"""Costs in plain sentences, for any format."""

from datetime import date

from ci_history.analysis.prices import LIST_PRICES_DATE, Cost
from ci_history.app.report import Report
from ci_history.words import dollars


def amount(cost: Cost, *, is_partial: bool = False) -> str:
    """Minutes that have no price are given as minutes, so that none goes missing."""
    minutes = f"{cost.unpriced_minutes:,} runner min"
    if not cost.priced_minutes:
        return f"at least {minutes}" if is_partial else minutes
    money = f"{'at least' if is_partial else 'about'} {dollars(cost.usd)}"
    return f"{money} plus {cost.unpriced_minutes:,} unpriced min" if cost.unpriced_minutes else money


def cost_cell(cost: Cost, *, is_partial: bool) -> str:
    if not cost.priced_minutes:
        return "no price" if cost.minutes else ""
    return ("≥" if is_partial or cost.unpriced_minutes else "") + dollars(cost.usd)


def cost_sentence(report: Report) -> str | None:
    """Gives None where no job that was cut short had started, or none of them has a price."""
    costs, is_partial = report.costs, not report.figures.totals.jobs_complete
    if not costs.total.priced_minutes:
        return None
    parts = {
        "Avoidable stops (timeouts, lost runners, lost results)": costs.avoidable,
        "Routine cancels": costs.routine,
        "Other stops": costs.other,
    }
    spent = [(what, amount(cost, is_partial=is_partial)) for what, cost in parts.items() if cost.minutes]
    (first, first_amount), *rest = spent
    return "; ".join([f"{first} cost {first_amount}", *(f"{what.lower()} {much}" for what, much in rest)]) + "."


def prices_note(report: Report) -> str | None:
    """Says where the prices come from, and how to supply those that are missing."""
    total, sentences = report.costs.total, []
    if total.list_price_minutes:
        yours = "yours, or else " if total.own_price_minutes else ""
        sentences.append(
            f"Prices are {yours}GitHub's of {date.fromisoformat(LIST_PRICES_DATE):%b %Y};"
            " its standard runners are free in public repositories."
        )
    elif total.own_price_minutes:
        sentences.append("Prices are your own.")
    if runner := _busiest_unpriced_runner(report):
        sentences.append(f'To price "{runner}", add it to [prices] in .github/cihist.toml.')
    return " ".join(sentences) or None


def _busiest_unpriced_runner(report: Report) -> str | None:
    for runner, _ in report.figures.totals.billed(*report.costs.by_cause).most_common():
        if runner and report.costs.prices.is_missing(runner):
            return runner
    return None
