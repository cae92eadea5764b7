"""The top of the page: the two shares, their change, and the time wasted."""

from collections.abc import Sequence
from dataclasses import dataclass

from ci_history.analysis.advice import Harm
from ci_history.app.report.build import Report
from ci_history.app.report.comparison import Trend
from ci_history.render.report import headline
from ci_history.render.report.views import AVOIDABLE, CONCURRENCY, HIDDEN, TIMED_OUT, Series, view
from ci_history.render.words.vocabulary import HARMS
from ci_history.render.writers.blocks import Cell
from ci_history.words import count, percent, runner_time


@dataclass(frozen=True)
class Tile:
    title: str
    value: str
    swatch: str | None = None
    is_known: bool = True
    qualifier: str = ""
    facts: Sequence[Cell] = ()
    change: str = ""
    direction: str = "steady"


def tiles(report: Report) -> list[Tile]:
    compared = report.comparison if report.compares_like_with_like else None
    hidden_url = view(cause=HIDDEN) if report.figures.hidden_timeouts else None
    about_timeouts = [Cell(hidden, url=hidden_url)] if (hidden := headline.hidden_timeouts(report)) else []
    harms = {harm: len(report.advice.cancelled(harm)) for harm in Harm}
    about_cancels = [
        Cell(f"{number:,} {HARMS[harm]}", url=view(cause=harm)) for harm, number in harms.items() if number
    ]
    return [
        _share_tile(report, "Timed out", TIMED_OUT, about_timeouts, compared.timeouts if compared else None),
        _share_tile(
            report, "Cancelled by concurrency", CONCURRENCY, about_cancels, compared.lost if compared else None
        ),
        _time_tile(report),
    ]


def _share_tile(report: Report, title: str, series: Series, facts: list[Cell], trend: Trend | None) -> Tile:
    totals = report.figures.totals
    hits, unknown = totals.count(*series.causes), totals.unread.total() + totals.unfetched.total()
    if unknown and not hits:
        why = Cell(f"{count(unknown, 'attempt')} not checked")
        return Tile(title, "None known", series.name, is_known=False, facts=[why])
    change, direction = "", "steady"
    if trend and trend.is_clear:
        direction = "up" if trend.rose else "down"
        what = "" if series is TIMED_OUT else f"{HARMS[Harm.LOST]}: "
        change = f"{what}{direction} from {percent(trend.before.value)} to {percent(trend.after.value)}".capitalize()
    counted = Cell(f"{hits:,} of {count(totals.attempts, 'attempt')}", url=view(cause=series.name) if hits else None)
    value = percent(totals.share(hits)) if hits else "None"
    return Tile(title, value, series.name, True, "at least" if unknown else "", [counted, *facts], change, direction)


def _time_tile(report: Report) -> Tile:
    title, seconds, totals = "Runner time wasted", report.avoidable_cost.seconds, report.figures.totals
    stops = sum(repo.avoidable_attempts for repo in report.ranking)
    facts = [Cell(f"{count(stops, 'attempt')} went wrong", "(routine cancels do not count)", view(cause=AVOIDABLE))]
    facts = [*(facts if stops else []), *map(Cell, filter(None, [headline.share_lost(report), headline.money(report)]))]
    if seconds:
        return Tile(title, runner_time(seconds), qualifier="" if totals.jobs_complete else "at least", facts=facts)
    is_known = totals.complete and (totals.jobs_complete or not stops)
    return Tile(title, "None" if is_known else "Not known", is_known=is_known, facts=facts)
