"""What a report says first, in plain sentences for any format."""

from ci_history.analysis.luck import Share
from ci_history.app.comparison import Change
from ci_history.app.report import Report
from ci_history.causes.vocabulary import Cause
from ci_history.queries.totals import Totals
from ci_history.times import MINUTE
from ci_history.words import count, counts, percent, span


def headline(report: Report) -> list[str]:
    """The first sentence can stand alone."""
    totals = report.figures.totals
    if not totals.attempts:
        return [_nothing_to_count(report)]
    hidden = _hidden_timeouts(report)
    return [_shares(totals), hidden] if hidden else [_shares(totals)]


def change_sentence(report: Report) -> str | None:
    """Gives None unless there is a change that is unlikely to be luck."""
    comparison = report.comparison
    if comparison is None:
        return None
    changes = {"timeouts": comparison.timeouts, "concurrency cancels": comparison.concurrency}
    clear = [(what, change) for what, change in changes.items() if change.is_clear]
    if not clear:
        return None
    (what, change), *others = clear
    before = _in_period(change.before, span(comparison.before.since, comparison.before.until))
    after = _in_period(change.after, span(comparison.after.since, comparison.after.until))
    sentence = f"{what.capitalize()} {_verb(change)} from {before} to {after}"
    for what, change in others:
        sentence += f", and {what} {_verb(change)} from {_briefly(change.before)} to {_briefly(change.after)}"
    return f"{sentence}{_which_repos(report)}."


def no_change_sentence(report: Report) -> str | None:
    """Gives None unless the periods were compared, and luck could explain every difference."""
    comparison = report.comparison
    if comparison is None or comparison.timeouts.is_clear or comparison.concurrency.is_clear:
        return None
    before = span(comparison.before.since, comparison.before.until)
    return f"No clear change from the period before ({before}){_which_repos(report)}."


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


def _shares(totals: Totals) -> str:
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


def _hidden_timeouts(report: Report) -> str:
    totals, sentences = report.figures.totals, []
    if labelled := totals.timeouts_shown_as_cancelled:
        which = f"{labelled:,} of the {totals.timeouts:,} timeouts"
        if labelled == totals.timeouts:
            which = {1: "the timeout", 2: "both timeouts"}.get(labelled, f"all {labelled:,} timeouts")
        sentences.append(f'GitHub labels {which} "cancelled".')
    if hidden := report.figures.hidden_timeouts:
        sentences.append(
            f"{hidden:,} passed on a re-run, so {'it now looks' if hidden == 1 else 'they now look'} green."
        )
    return " ".join(sentences)


def _verb(change: Change) -> str:
    return "rose" if change.rose else "fell"


def _in_period(share: Share, dates: str) -> str:
    return f"{share.hits:,} of {count(share.attempts, 'attempt')} ({percent(share.value)}, {dates})"


def _briefly(share: Share) -> str:
    return f"{share.hits:,} ({percent(share.value)})"


def _which_repos(report: Report) -> str:
    compared = report.comparison.repos if report.comparison else ()
    if len(compared) == len(report.repos):
        return ""
    which = compared[0] if len(compared) == 1 else f"the {len(compared)} of {len(report.repos)} repositories"
    return f", counting only {which}{', which has' if len(compared) == 1 else ' that have'} both periods"
