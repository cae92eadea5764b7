"""A report as the body of a Slack webhook. It leads with what to act on, and its readers cannot run commands."""

from ci_history.analysis.finding import Finding
from ci_history.app.report.build import Report
from ci_history.render.report import headline
from ci_history.render.words import findings, notices
from ci_history.render.writers import slack
from ci_history.render.writers.slack import Json
from ci_history.words import count, date

MOST_FINDINGS = 3  # Each takes two blocks, and the rest of the message at most six.
MOST_LINES = 5


def message(report: Report) -> Json:
    subject, gaps = notices.subject(report), [line.text for line in notices.notices(report)]
    active = sorted(report.advice.active, key=lambda finding: not report.is_new(finding))
    blocks = [] if active or not report.figures.totals.attempts else slack.section(findings.heading(report))
    for finding in active[:MOST_FINDINGS]:
        title = f"{'New: ' if report.is_new(finding) else ''}{findings.title(finding, report)}"
        blocks += finding_blocks(finding, title, findings.figures(finding, report))
    more = f"And {len(active[MOST_FINDINGS:]):,} more to fix." if active[MOST_FINDINGS:] else None
    blocks += slack.section(more, *_first([line.text for line in findings.loose_ends(report)]))
    fixed = [one for one in report.advice.findings if one.is_fixed]
    blocks += slack.section(
        *_first([f"{findings.title(one, report)}. {findings.figures(one, report)}" for one in fixed])
    )
    change = line.text if report.comparison and (line := headline.comparison(report)) else None
    blocks += slack.section(
        *gaps, headline.shares(report), headline.hidden_timeouts(report), headline.time_lost(report), change
    )
    blocks.append(slack.small_print(notices.context(report)))
    marks = ", ".join(mark for mark, holds in (("simulated", report.simulated), ("incomplete", gaps)) if holds)
    to_fix = f"{count(len(active), 'thing')} to fix. " if active else ""
    notification = f"{subject}{f' ({marks})' if marks else ''}: {to_fix}{headline.shares(report)}"
    return slack.message(notification, f"CI report: {subject}{' (simulated)' if report.simulated else ''}", blocks)


def finding_blocks(finding: Finding, title: str, figures: str) -> list[Json]:
    place = finding.place
    links = [
        ("See a run", finding.url),
        ("What changed", finding.changes_url),
        ("The file", place.url if place else None),
    ]
    setting = (finding.yaml or "").splitlines()
    return [
        *slack.section(title, figures, f"What to do: {finding.fix}", *setting),
        slack.small_print(f"Last seen {date(finding.life.last_seen_at)}", links),
    ]


def _first(lines: list[str]) -> list[str]:
    return [*lines[:MOST_LINES], f"And {len(lines[MOST_LINES:]):,} more."] if lines[MOST_LINES:] else lines
