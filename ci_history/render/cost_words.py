"""Costs in plain sentences, for any format."""

from datetime import date

from ci_history.analysis.prices import LIST_PRICES_DATE, Cost
from ci_history.app.report import Report
from ci_history.words import dollars

_PRICES_MONTH = f"{date.fromisoformat(LIST_PRICES_DATE):%b %Y}"


def amount(cost: Cost, *, is_partial: bool = False) -> str:
    """Minutes that have no price are given as minutes, so that none goes missing."""
    about = "at least" if is_partial else "about"
    if not cost.priced_minutes:
        return f"{about} {cost.unpriced_minutes:,} runner min"
    money = f"{about} {dollars(cost.usd)}"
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


def brief_cost_sentence(report: Report) -> str | None:
    """Says in two lines what `cost_sentence` and `prices_note` spell out."""
    costs, total = report.costs, report.costs.total
    if not total.priced_minutes:
        return prices_note(report)
    parts = {"avoidable stops": costs.avoidable, "routine cancels": costs.routine, "other stops": costs.other}
    (first, first_usd), *rest = [(what, dollars(cost.usd)) for what, cost in parts.items() if cost.priced_minutes]
    about = "about" if report.figures.totals.jobs_complete else "at least"
    spent = [f"{first.capitalize()} cost {about} {first_usd}", *(f"{what} {usd}" for what, usd in rest)]
    prices = "your prices"
    if total.list_price_minutes:
        yours = "your prices or " if total.own_price_minutes else ""
        prices = f"{yours}GitHub's {_PRICES_MONTH} prices (standard runners are free in public repos)"
    sentences = [f"{', '.join(spent)}, at {prices}."]
    if total.unpriced_minutes:
        sentences.append(f"Another {total.unpriced_minutes:,} min had no price.")
    if total.unpriced_minutes > total.priced_minutes:
        sentences += _how_to_price(report)
    return " ".join(sentences)


def prices_note(report: Report) -> str | None:
    """Says where the prices come from, and how to supply those that are missing."""
    total, sentences = report.costs.total, []
    if total.list_price_minutes:
        yours = "yours, or else " if total.own_price_minutes else ""
        sentences.append(
            f"Prices are {yours}GitHub's of {_PRICES_MONTH}; its standard runners are free in public repositories."
        )
    elif total.own_price_minutes:
        sentences.append("Prices are your own.")
    return " ".join(sentences + _how_to_price(report)) or None


def _how_to_price(report: Report) -> list[str]:
    runner = _busiest_unpriced_runner(report)
    return [f'To price "{runner}", add it to [prices] in .github/cihist.toml.'] if runner else []


def _busiest_unpriced_runner(report: Report) -> str | None:
    for runner, _ in report.figures.totals.billed(*report.costs.by_cause).most_common():
        if runner and report.costs.prices.is_missing(runner):
            return runner
    return None
