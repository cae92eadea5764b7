"""Writes a report in the format that was asked for. A library is loaded only for its own format."""

from typing import TextIO

from ci_history.app.report.build import Report
from ci_history.render.formats import ReportFormat
from ci_history.render.report import records, slack
from ci_history.render.report.outline import outline
from ci_history.render.writers import data
from ci_history.render.writers.outlines import write_outline


def write_report(report: Report, output_format: ReportFormat, out: TextIO, *, show_all: bool = False) -> None:
    """JSON, CSV and HTML always show all."""
    match output_format:
        case ReportFormat.JSON:
            data.write_json(records.report_json(report), out)
        case ReportFormat.CSV:
            data.write_csv(records.CSV_COLUMNS, records.report_rows(report), out)
        case ReportFormat.SLACK:
            data.write_json(slack.message(report), out)
        case ReportFormat.HTML:
            from ci_history.render.page.html import write_html

            write_html(report, out)
        case ReportFormat.PROMETHEUS:
            from ci_history.render.report.prometheus import write_prometheus

            write_prometheus(report, out)
        case _:
            quotes_files = show_all or output_format is ReportFormat.MARKDOWN
            write_outline(outline(report, show_all=show_all, quotes_files=quotes_files), output_format, out)
