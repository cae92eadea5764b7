"""Writes a report as one HTML file that loads nothing. It shows all, since whoever is sent it cannot ask for more."""

import base64
import hashlib
from importlib.resources import files
from typing import TextIO

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ci_history.analysis.mutes import muted_sentence
from ci_history.app.page_details import PageDetails
from ci_history.app.report import Report
from ci_history.render import finding_words, headline, report_outline
from ci_history.render.files_notice import files_notices
from ci_history.render.page import attempts, calendar, causes, durations, findings, glance, heading, rankings
from ci_history.render.page.tags import Tags
from ci_history.render.text import visible

_MOST_FILE_NOTICES = 8


def write_html(report: Report, out: TextIO) -> None:
    if report.details is None:
        raise ValueError("the page needs a report that was built with its details")
    script = (files(__package__) / "templates" / "report.js").read_text("utf-8")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    template = _environment().get_template("report.html")
    out.writelines(template.generate(_parts(report, report.details), script=Markup(script), script_hash=digest))


def _parts(report: Report, details: PageDetails) -> dict[str, object]:
    advice = report.advice
    kinds = {attempt.key: kind for (_, kind), replaced in advice.replaced.items() for attempt in replaced}
    tags = Tags(details.cut_short, kinds)
    cause_table = causes.cause_table(report)
    return {
        "simulated": report.simulated,
        "heading": heading.heading(report, details),
        "tiles": glance.tiles(report),
        "change": headline.change_sentence(report),
        "comparison_note": report_outline.comparison_note(report),
        "jobs_are_partial": not report.figures.totals.jobs_complete,
        "findings": findings.findings(report, details, tags),
        "no_findings": report_outline.findings_heading(report),
        "unjudged": [finding_words.in_repo(doubt.repo, report) + doubt.reason for doubt in advice.unjudged],
        "muted": muted_sentence(advice.muted) if advice.muted else None,
        "calendar": calendar.calendar(report, details, tags),
        "causes": cause_table,
        "causes_note": causes.footnote(report, cause_table) if cause_table else "",
        "repos": rankings.repo_table(report, tags),
        "workflows": rankings.workflow_table(report, details, tags),
        "breakdown": rankings.breakdown(report, details, tags),
        "durations": durations.durations(report, details, tags),
        "file_notices": _file_notices(report, details),
        # This comes last, when the other parts have given out their tags.
        "attempts": attempts.attempt_list(report, details, tags),
    }


def _file_notices(report: Report, details: PageDetails) -> list[str]:
    notices = [
        finding_words.in_repo(repo, report) + notice
        for repo, missing in details.missing_files.items()
        for notice in files_notices(missing)
    ]
    if len(notices) > _MOST_FILE_NOTICES:
        notices[_MOST_FILE_NOTICES:] = ["More workflow files are missing: see `cihist status`."]
    return notices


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
