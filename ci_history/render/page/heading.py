"""What the page is about and when it was made. It may be read weeks later, so no time is relative."""

from dataclasses import dataclass

from ci_history.app.page_details import PageDetails
from ci_history.app.report import Report
from ci_history.render import headline, notices, report_outline
from ci_history.times import utc
from ci_history.words import count, date, span


@dataclass(frozen=True)
class Heading:
    subject: str
    facts: list[str]
    notices: list[str]
    if_empty: list[str]  # These say why there is nothing to count, and what to do.


def heading(report: Report, details: PageDetails) -> Heading:
    figures = report.figures
    selection = figures.selection
    facts = [span(selection.since, selection.until)]
    facts += [f"{name} {' or '.join(values)}" for name, values in selection.filters.items()]
    facts += [count(figures.runs, "run")] if figures.totals.attempts else []
    facts.append(f"made {date(report.now, with_time=True)} UTC")
    syncs = [one.repo.synced_at for one in figures.totals.coverage if one.repo.synced_at and not one.is_finished]
    facts += [f"data up to {date(min(syncs), with_time=True)} UTC"] if syncs else []
    return Heading(
        subject=report_outline.subject(report),
        facts=facts,
        notices=notices.all_notices(report, with_dates=True),
        if_empty=[] if figures.totals.attempts else [*headline.headline(report), *_next_step(report, details)],
    )


def _next_step(report: Report, details: PageDetails) -> list[str]:
    """A filter that matches nothing at all, or a period that is not fetched, has a notice of its own."""
    selection, latest = report.figures.selection, details.latest_run_at
    if latest is None:
        return [] if report.slips else ["No run is stored at all. Has this repository run a workflow?"]
    filters = " and ".join(f"--{name} {','.join(values)}" for name, values in selection.filters.items())
    sentence = f"The latest run{f' that matches {filters}' if filters else ''} is from {date(latest)}."
    if latest < selection.since:
        return [f"{sentence} To see it, make the report with --since {utc(latest):%Y-%m-%d}."]
    if latest >= selection.until:
        return [f"{sentence} To see it, make the report without --until."]
    return [sentence]
