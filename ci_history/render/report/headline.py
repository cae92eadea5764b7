"""What a report says first, in plain sentences for any format."""

from ci_history.app.report.build import Report
from ci_history.app.report.comparison import Trend
from ci_history.causes.vocabulary import Cause
from ci_history.queries.totals import Totals
from ci_history.render.words.notices import sync_command
from ci_history.render.writers.blocks import Line
from ci_history.times import MINUTE
from ci_history.words import count, counts, dollars, percent, runner_time, span

FEWEST_DOLLARS = 10  # A smaller sum only argues against the fix.


def shares(report: Report) -> str:
    totals = report.figures.totals
    if not totals.attempts:
        return _nothing_to_count(report)
    cancelled, timeouts = totals.count(Cause.CONCURRENCY), totals.timeouts
    attempts = count(totals.attempts, "attempt")
    unknown = totals.unread.total() + totals.unfetched.total()
    at_least = "at least " if unknown else ""
    if cancelled:
        first = f"Concurrency cancelled {at_least}{cancelled:,} of {attempts} ({percent(totals.share(cancelled))})"
        if timeouts:
            return f"{first}; {at_least}{timeouts:,} timed out ({percent(totals.share(timeouts))})."
        return f"{first}; {'no timeout is known' if unknown else 'none timed out'}."
    if timeouts:
        first = f"{at_least.capitalize()}{timeouts:,} of {attempts} timed out ({percent(totals.share(timeouts))})"
        return f"{first}; {'no concurrency cancel is known' if unknown else 'concurrency cancelled none'}."
    if unread := totals.unread.total():
        return f"{attempts} finished, and it is not known why {unread:,} of them stopped."
    if unknown:  # These are not among the attempts counted, and may have passed.
        return f"No timeout or concurrency cancel is known in {attempts}."
    return f"No timeouts and no concurrency cancels in {attempts}."


def hidden_timeouts(report: Report) -> str:
    totals, sentences = report.figures.totals, []
    if labelled := totals.timeouts_shown_as_cancelled:
        which = f"{labelled:,} of the {totals.timeouts:,} timeouts"
        if labelled == totals.timeouts:
            which = {1: "the timeout", 2: "both timeouts"}.get(labelled, f"all {labelled:,} timeouts")
        sentences.append(f'GitHub labels {which} "cancelled".')
    if hidden := report.figures.hidden_timeouts:
        looks = "it now looks" if hidden == 1 else "they now look"
        sentences.append(f"{hidden:,} passed on a re-run, so {looks} green.")
    return " ".join(sentences)


def time_lost(report: Report) -> str:
    seconds = report.avoidable_cost.seconds
    if seconds < MINUTE:
        return ""
    amount = f"{'' if report.figures.totals.jobs_complete else 'at least '}{runner_time(seconds)}"
    share = f", {share_lost(report)}" if share_lost(report) else ""
    return f"What went wrong wasted {amount}{share}. {money(report)}".strip()


def share_lost(report: Report) -> str:
    totals, seconds = report.figures.totals, report.avoidable_cost.seconds
    return f"{percent(seconds / totals.seconds)} of all runner time" if seconds and totals.jobs_complete else ""


def money(report: Report) -> str:
    cost, totals = report.avoidable_cost, report.figures.totals
    if cost.usd < FEWEST_DOLLARS:
        return ""
    amount = f"{'About' if totals.jobs_complete and not cost.unpriced_minutes else 'At least'} {dollars(cost.usd)}"
    if not cost.list_price_minutes:
        return f"{amount} at your prices."
    is_billed = all(coverage.repo.private for coverage in totals.coverage)
    return f"{amount} at list prices{'' if is_billed else ', which public repositories do not pay'}."


def comparison(report: Report) -> Line | None:
    """Gives a headline only for a change that is unlikely to be luck."""
    compared, figures = report.comparison, report.figures
    if compared is None:
        if figures.before.totals or not figures.totals.attempts:
            has_runs = figures.before.totals and figures.before.totals.attempts
            why = "this period is not wholly fetched" if has_runs else "nothing ran in the period before"
            return Line(f"No comparison: {why}.", "quiet") if figures.totals.attempts else None
        if not figures.before.awaits_sync:
            return Line("No comparison: runs of the period before may be missing for good.", "quiet")
        # One command at a time is enough, and the notices may have given one.
        command = None if figures.awaits_sync else sync_command(report, with_period_before=True)
        return Line("No comparison yet: the period before is not fetched.", "quiet", command=command)
    which = ""
    if len(compared.repos) < len(report.repos):
        which = f", in the {len(compared.repos)} of {len(report.repos)} repositories that have both periods"
    trends = {"timeouts": compared.timeouts, "cancels of wanted runs": compared.lost}
    if clear := [_moved(what, trend) for what, trend in trends.items() if trend.is_clear]:
        before = span(compared.before.since, compared.before.until)
        return Line(f"Against {before}, {', and '.join(clear)}{which}.", "headline")
    return Line(f"No clear change from the period before{which}.", "quiet")


def left_out(totals: Totals) -> str:
    return counts({"never ran": totals.not_run, "still running": totals.running})


def _nothing_to_count(report: Report) -> str:
    totals = report.figures.totals
    if not report.is_all_fetched:
        return "Nothing to count: no finished run of this period has been fetched."
    sentence = "No finished runs match" if report.figures.selection.filters else "No runs finished in this period"
    if any(coverage.seconds_after_sync(coverage.period) >= MINUTE for coverage in totals.coverage):
        sentence += ", up to the last sync"
    why = left_out(totals)
    return f"{sentence} ({why})." if why else f"{sentence}."


def _moved(what: str, trend: Trend) -> str:
    before, after = (
        f"{share.hits:,} of {share.attempts:,} ({percent(share.value)})" for share in (trend.before, trend.after)
    )
    return f"{what} {'rose' if trend.rose else 'fell'} from {before} to {after}"
