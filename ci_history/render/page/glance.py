"""The top of the page: the two shares, their change and the cost."""

from collections.abc import Sequence
from dataclasses import dataclass

from ci_history.analysis.replacements import LOST_RESULTS, Replacement
from ci_history.app.comparison import Change
from ci_history.app.costs import AVOIDABLE_CAUSES
from ci_history.app.report import Report
from ci_history.causes.vocabulary import Cause
from ci_history.render.page.parts import CONCURRENCY, TIMED_OUT, Cell, Series
from ci_history.render.page.plotting import Sparkline, sparkline
from ci_history.render.page.tags import HIDDEN_TIMEOUT, Runs, any_of
from ci_history.render.report_tables import compares_like_with_like
from ci_history.words import count, dollars, percent

AVOIDABLE = any_of(*AVOIDABLE_CAUSES, *LOST_RESULTS)


@dataclass(frozen=True)
class Tile:
    title: str
    value: str
    swatch: str | None = None
    is_known: bool = True
    basis: Cell | None = None
    qualifier: str = ""
    change: str = ""
    direction: str = "steady"
    sparkline: Sparkline | None = None
    notes: Sequence[Cell] = ()


def tiles(report: Report) -> list[Tile]:
    comparison = report.comparison if compares_like_with_like(report) else None
    timeouts, concurrency = (comparison.timeouts, comparison.concurrency) if comparison else (None, None)
    return [
        _share_tile(report, "Timed out", TIMED_OUT, timeouts, _about_timeouts(report)),
        _share_tile(report, "Cancelled by concurrency", CONCURRENCY, concurrency, _about_concurrency(report)),
        _cost_tile(report),
    ]


def _share_tile(report: Report, title: str, series: Series, change: Change | None, notes: list[Cell]) -> Tile:
    totals = report.figures.totals
    hits, unknown = totals.count(*series.causes), totals.unread.total() + totals.unfetched.total()
    if unknown and not hits:
        yet = " yet" if totals.awaits_sync else ""
        why = Cell(f"{count(unknown, 'attempt')} {'is' if unknown == 1 else 'are'} not read{yet}.")
        has_read_some = totals.count(*Cause) > totals.unread.total()
        value = "None known" if has_read_some else f"Causes not read{yet}"
        return Tile(title, value, series.name, is_known=False, basis=why)
    of_attempts = f"{hits:,} of {count(totals.attempts, 'attempt')}"
    trends = zip(*(report.figures.trend[cause] for cause in series.causes), strict=True)
    shares = [None if None in parts else sum(parts) for parts in trends]
    words, direction = _change(change)
    return Tile(
        title=title,
        value=percent(totals.share(hits)) if hits else "None",
        swatch=series.name,
        qualifier="at least" if unknown else "",
        basis=Cell(of_attempts, runs=Runs(any_of(*series.causes), title, hits) if hits else None),
        change=words,
        direction=direction,
        sparkline=sparkline(shares, hits),
        notes=notes,
    )


def _change(change: Change | None) -> tuple[str, str]:
    if change is None or not (change.before.hits or change.after.hits):
        return "", "steady"
    before = percent(change.before.value)
    if not change.is_clear:
        return f"No clear change from {before}", "steady"
    return (f"Up from {before}", "up") if change.rose else (f"Down from {before}", "down")


def _about_timeouts(report: Report) -> list[Cell]:
    notes = []
    totals = report.figures.totals
    if labelled := totals.timeouts_shown_as_cancelled:
        which = "it" if totals.timeouts == 1 else "them all" if labelled == totals.timeouts else f"{labelled:,} of them"
        notes.append(Cell(note=f'GitHub labels {which} "cancelled".'))
    if hidden := report.figures.hidden_timeouts:
        runs = Runs(HIDDEN_TIMEOUT, "Timeouts that a green re-run hides", hidden)
        looks = "it now looks" if hidden == 1 else "they now look"
        notes.append(Cell(f"{hidden:,} passed on a re-run", f", so {looks} green.", runs))
    return notes


def _about_concurrency(report: Report) -> list[Cell]:
    replacements, notes = report.advice.replacements, []
    if lost := sum(replacements[kind] for kind in LOST_RESULTS):
        runs = Runs(any_of(*LOST_RESULTS), "Cancels that lost a result", lost)
        notes.append(Cell(f"{lost:,} lost a result", " that was still wanted.", runs))
    if routine := replacements[Replacement.ROUTINE]:
        runs = Runs(Replacement.ROUTINE, "Routine cancels", routine)
        notes.append(Cell(f"{routine:,} {'was' if routine == 1 else 'were'} routine", ": a newer commit came.", runs))
    if unclear := replacements[Replacement.UNCLEAR]:
        runs = Runs(Replacement.UNCLEAR, "Cancels whose successor is unclear", unclear)
        notes.append(Cell(f"{unclear:,} {'is' if unclear == 1 else 'are'} unclear", ".", runs))
    return notes


def _cost_tile(report: Report) -> Tile:
    costs, totals = report.costs, report.figures.totals
    title, cost, is_partial = "Avoidable cost", costs.avoidable, not totals.jobs_complete
    stops = sum(repo.avoidable_attempts for repo in report.ranking)
    runs = Runs(AVOIDABLE, "Avoidable stops", stops)
    basis = Cell(count(stops, "avoidable stop"), "Timeouts, lost results, runner trouble", runs) if stops else None
    notes = []
    if cost.priced_minutes and cost.unpriced_minutes:
        notes.append(Cell(note=f"Another {cost.unpriced_minutes:,} min have no known price."))
    if costs.routine.priced_minutes:
        about = "at least" if is_partial or costs.routine.unpriced_minutes else "about"
        notes.append(Cell(note=f"Routine cancels: {about} {dollars(costs.routine.usd)} more."))
    if cost.priced_minutes:
        return Tile(title, dollars(cost.usd), qualifier="at least" if is_partial else "about", basis=basis, notes=notes)
    if cost.minutes:
        notes.append(Cell(note="No price is known for these runners."))
        return Tile(
            title, f"{cost.minutes:,} min", qualifier="at least" if is_partial else "", basis=basis, notes=notes
        )
    # Only the jobs that were cut short have a cost, so those of green runs need not be fetched.
    if not totals.complete or (is_partial and (stops or totals.causes[Cause.UNREAD].jobs)):
        return Tile(title, "Not known", is_known=False, basis=basis or Cell("Some jobs are not read."))
    return Tile(title, "None", basis=basis, notes=notes)
