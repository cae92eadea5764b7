"""Writes a report as one HTML file that loads nothing."""

from typing import TextIO

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ci_history.app.report import Report
from ci_history.render import charts, report_outline
from ci_history.render.blocks import Card, Table
from ci_history.render.report_tables import limit_label
from ci_history.render.text import visible, visible_lines

MOST_CHARTS = 12


def write_html(report: Report, out: TextIO) -> None:
    environment = Environment(
        loader=PackageLoader("ci_history.render"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_finalize,
    )
    environment.tests |= {
        "table": lambda block: isinstance(block, Table),
        "card": lambda block: isinstance(block, Card),
    }
    environment.filters |= {"lines": visible_lines, "href": _href}
    limits = report.advice.time_limits[:MOST_CHARTS]
    # The page shows all, since whoever is sent it cannot ask for more.
    page = environment.get_template("report.html").generate(
        subject=report_outline.subject(report),
        opening=report_outline.opening(report),
        causes=report_outline.causes(report),
        ranking=report_outline.ranking(report, show_all=True),
        findings=report_outline.findings(report, show_all=True),
        groups=report_outline.groups(report, show_all=True),
        time_limits=report_outline.time_limits(report, show_all=True),
        day_chart=charts.day_chart(report.figures.days) if report.figures.totals.attempts else None,
        limit_charts=[
            charts.limit_chart(limit, limit_label(limit, name_repos=report.has_several_repos)) for limit in limits
        ],
    )
    out.writelines(page)


def _finalize(value: object) -> object:
    if isinstance(value, float):
        return round(value, 2)
    return visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _href(url: str) -> str:
    return url if url.startswith(("https://", "http://")) else "#"
