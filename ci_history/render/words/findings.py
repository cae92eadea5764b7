"""Findings in plain sentences, for any format."""

from collections import Counter
from collections.abc import Sequence

from ci_history.analysis.finding import Finding, Unjudged
from ci_history.analysis.mutes import MutedFinding
from ci_history.analysis.unexplained import Unexplained
from ci_history.app.report.build import Report
from ci_history.render.words.notices import in_repo
from ci_history.render.writers.blocks import Line
from ci_history.words import count, date, runner_time


def heading(report: Report) -> str:
    if report.advice.active:
        return "Needs attention"
    if loose_ends(report):
        return "No pattern found, but worth a look"
    if unjudged(report) or not report.figures.totals.complete or not report.is_all_fetched:
        return "No findings so far, but some things could not be checked."
    return "Nothing needs attention."


def title(finding: Finding, report: Report) -> str:
    repo = in_repo(finding.about.repo, report)
    if finding.is_active:
        return repo + finding.title
    if finding.is_fixed:
        return f"Fixed: {repo}{finding.title_once_fixed}"
    return f"Not seen since {date(finding.life.last_seen_at)}: {repo}{finding.title}"


def figures(finding: Finding, report: Report) -> str:
    """Says how often it happens and what that costs, or once it is fixed, before against after."""
    life, cost = finding.life, finding.cost
    if finding.is_fixed:
        change = f"{life.change[0].upper()}{life.change[1:]}. " if life.change else ""
        after = f"none of {life.clean_runs:,}" if life.clean_runs else "no run has tried it yet"
        return f"{change}Before: {life.sightings:,} of {count(life.chances, 'run')}. Since: {after}."
    if cost is None or not cost.minutes or finding.waste.outdated_at:  # Outdated runs' figures give their time.
        return finding.figures
    at_least = "" if report.figures.by_repo[finding.about.repo].jobs_complete else "at least "
    return f"{finding.figures} That wasted {at_least}{runner_time(cost.seconds)}."


def loose_ends(report: Report, *, show_all: bool = False) -> list[Line]:
    """Tells of the recent timeouts, cancels and errors that belong to no finding."""
    lines = [
        Line(in_repo(one.about.repo, report) + one.summary, "item", url=one.url)
        for one in (report.advice.unexplained if show_all else _recent(report))
    ]
    if errors := report.unknown_errors:
        text = f"{count(errors, 'attempt')} stopped this week with an error that cihist does not know."
        lines.append(Line(text, "item", command=f"cihist status{report.flags}"))
    return lines


def unjudged(report: Report) -> list[Unjudged]:
    """Leaves out the jobs that `loose_ends` has named."""
    named = [one.about for one in _recent(report) if one.about.job]
    return [one for one in report.advice.unjudged if not one.is_quiet and one.about not in named]


def muted_sentence(muted: Sequence[MutedFinding]) -> str:
    by_source = Counter(one.mute.source for one in muted)
    return "; ".join(f"{count(number, 'finding')} muted by {source}" for source, number in by_source.items()) + "."


def _recent(report: Report) -> list[Unexplained]:
    return [one for one in report.advice.unexplained if one.is_recent(min(report.now, report.figures.selection.until))]
