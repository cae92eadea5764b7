"""A finding in plain sentences, for any format. Names in them are strangers' text, and are not escaped."""

from ci_history.analysis.activity import DORMANT_SECONDS
from ci_history.analysis.finding import Finding
from ci_history.analysis.kinds import Kind
from ci_history.app.report import Report
from ci_history.render.cost_words import amount
from ci_history.words import ago, count, roughly

_END_WITHOUT_COUNTING = (Kind.BLOCKED, Kind.STUCK_GROUP, Kind.NEAR_LIMIT)


def title(finding: Finding, report: Report) -> str:
    return in_repo(finding.key.repo, report) + finding.wording.title


def fixed_title(finding: Finding, report: Report) -> str:
    """Reads well after "Fixed: "."""
    activity = finding.activity
    has_clean_runs = activity.clean_runs >= activity.clean_runs_needed
    proof = count(activity.clean_runs, "clean run") if has_clean_runs else "its limit was raised"
    return f"{in_repo(finding.key.repo, report)}{finding.wording.title_once_fixed} ({proof})"


def state(finding: Finding, report: Report) -> str:
    activity = finding.activity
    last_seen = f"last seen {ago(finding.last_seen_at, report.now)}"
    if finding.is_fixed:
        return f"fixed, {last_seen}"
    if not finding.active:
        return f"{last_seen}; not known to be fixed, as no run has tested it for {roughly(DORMANT_SECONDS)}"
    if finding.key.kind in _END_WITHOUT_COUNTING:
        return last_seen
    missing = activity.clean_runs_needed - activity.clean_runs
    runs = count(missing, "more clean run" if activity.clean_runs else "clean run")
    return f"{last_seen}; counts as fixed after {runs}"


def cost_sentence(finding: Finding, report: Report) -> str | None:
    """Gives None where it wasted no runner time."""
    cost = finding.cost
    if cost is None or not cost.minutes:
        return None
    if finding.key.kind is Kind.NO_CANCEL and not cost.priced_minutes:
        return None  # Its figures already give the minutes.
    is_partial = not report.figures.by_repo[finding.key.repo].jobs_complete
    verb = "is" if finding.key.kind is Kind.NO_CANCEL else "wasted"  # Its figures end with the time to be saved.
    return f"That {verb} {amount(cost, is_partial=is_partial)}."


def in_repo(repo: str, report: Report) -> str:
    return f"{repo}: " if report.has_several_repos else ""
