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
    last_seen = f"last seen {ago(finding.last_seen_at, report.now)}"
    if finding.is_fixed:
        return f"fixed, {last_seen}"
    if not finding.active:
        return f"{last_seen}; not known to be fixed, as no run has tested it for {roughly(DORMANT_SECONDS)}"
    return "; ".join(filter(None, [last_seen, until_fixed(finding)]))


def until_fixed(finding: Finding) -> str | None:
    if not finding.active or finding.key.kind in _END_WITHOUT_COUNTING:
        return None
    activity = finding.activity
    missing = activity.clean_runs_needed - activity.clean_runs
    return f"counts as fixed after {count(missing, 'more clean run' if activity.clean_runs else 'clean run')}"


def caveats(findings: list[Finding]) -> list[str | None]:
    """A caveat is spelled out once. Later fixes that need it point back to it, by its number in the list."""
    told: list[str | None] = []
    first_with: dict[str, int] = {}
    for number, finding in enumerate(findings, 1):
        caveat = None if finding.is_fixed else finding.wording.caveat
        if caveat and (first := first_with.setdefault(caveat, number)) != number:
            caveat = f"Does it deploy, publish or share state? Then see the warning under {first}."
        told.append(caveat)
    return told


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
