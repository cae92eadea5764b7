"""Writes a report as one HTML file that loads nothing. It shows all, since whoever is sent it cannot ask for more."""

import base64
import hashlib
from importlib.resources import files
from typing import TextIO

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ci_history.app.report.build import Report
from ci_history.app.report.page_details import PageDetails
from ci_history.queries.by import By
from ci_history.render.page import attempts, calendar, cards, durations, tiles
from ci_history.render.report import headline, tables
from ci_history.render.report.views import workflow_tag
from ci_history.render.words import findings, notices
from ci_history.render.writers.text import visible
from ci_history.words import count, date, span

MOST_GROUPS = 300


def write_html(report: Report, out: TextIO) -> None:
    if report.details is None:
        raise ValueError("the page needs a report that was built with its details")
    script = (files(__package__) / "templates" / "report.js").read_text("utf-8")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    template = _environment().get_template("report.html")
    out.writelines(template.generate(_parts(report, report.details), script=Markup(script), script_hash=digest))


def _parts(report: Report, details: PageDetails) -> dict[str, object]:
    figures, by = report.figures, report.figures.by
    groups = [group for group in figures.folded_groups if group.total]
    has_breakdown = groups and by not in (By.REPO, By.WORKFLOW, details.calendar_by)
    return {
        "simulated": report.simulated,
        "subject": notices.subject(report),
        "facts": _facts(report),
        "notices": notices.notices(report),
        "if_empty": [] if figures.totals.attempts else _why_empty(report, details),
        "menus": _menus(report, details),
        "tiles": tiles.tiles(report),
        "comparison": headline.comparison(report),
        "cards": cards.cards(report, details),
        "findings_heading": findings.heading(report),
        "loose_ends": findings.loose_ends(report, show_all=True),
        "unjudged": [notices.in_repo(one.about.repo, report) + one.reason for one in findings.unjudged(report)],
        "muted": findings.muted_sentence(report.advice.muted) if report.advice.muted else None,
        "calendar": calendar.calendar(report, details),
        "causes": tables.cause_table(report),
        "not_counted": headline.left_out(figures.totals),
        "repos": tables.ranking_table(report, report.ranking, with_causes=True) if report.has_several_repos else None,
        "workflows": tables.ranking_table(report, details.workflows, with_causes=True) if details.workflows else None,
        "by": by,
        "breakdown": by
        and has_breakdown
        and tables.group_table(report, by, groups[:MOST_GROUPS], groups[MOST_GROUPS:]),
        "durations": durations.durations(report, details),
        "attempts": attempts.attempt_list(report, details, groups[:MOST_GROUPS] if has_breakdown else []),
    }


def _facts(report: Report) -> list[str]:
    """The page may be read weeks later, so no time is relative."""
    figures, selection = report.figures, report.figures.selection
    facts = [span(selection.since, selection.until)]
    facts += [f"{name} {' or '.join(values)}" for name, values in selection.filters.items()]
    facts += [count(figures.runs, "run")] if figures.totals.attempts else []
    return [*facts, f"data up to {date(report.synced_at, with_time=True)} UTC"] if report.synced_at else facts


def _why_empty(report: Report, details: PageDetails) -> list[str]:
    if details.latest_run_at:
        return [headline.shares(report), f"The latest run that matches is from {date(details.latest_run_at)}."]
    return [headline.shares(report), *([] if report.unmatched else ["No run is stored at all."])]


def _menus(report: Report, details: PageDetails) -> dict[str, dict[str, str]]:
    workflows = {
        workflow_tag(one.repo, one.workflow.id): one.workflow.label
        + (f" ({one.repo})" if report.has_several_repos else "")
        for one in details.workflows
        if one.workflow
    }
    return {
        "repo": {name: name for name in sorted(report.repos)} if report.has_several_repos else {},
        "workflow": workflows,
    }


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("ci_history.render.page"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_finalize,
    )
    environment.filters |= {"href": _href, "thousands": "{:,}".format}
    return environment


def _finalize(value: object) -> object:
    if isinstance(value, float):
        return f"{round(value, 2):g}"
    return visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _href(url: str) -> str:
    """A server chose these addresses, and one such as javascript: must lead nowhere."""
    return url if url.startswith(("https://", "http://", "#")) else "#"
