"""Writes a report in the format that was asked for. A library is loaded only for its own format."""

from typing import TextIO

from ci_history.app.report import Report
from ci_history.render import data, report_data, report_outline, slack
from ci_history.render.formats import ReportFormat
from ci_history.render.markdown import write_markdown


def write_report(report: Report, output_format: ReportFormat, out: TextIO, *, show_all: bool = False) -> None:
    """JSON, CSV and HTML always show all."""
    match output_format:
        case ReportFormat.JSON:
            data.write_json(report_data.report_json(report), out)
        case ReportFormat.CSV:
            data.write_csv(report_data.CSV_COLUMNS, report_data.report_rows(report), out)
        case ReportFormat.MARKDOWN:
            write_markdown(report_outline.outline(report, show_all=show_all), out)
        case ReportFormat.HTML:
            from ci_history.render.page.html import write_html

            write_html(report, out)
        case ReportFormat.SLACK:
            data.write_json(slack.message(report), out)
        case ReportFormat.PROMETHEUS:
            from ci_history.render.prometheus import write_prometheus

            write_prometheus(report, out)
        case ReportFormat.TABLE:
            from ci_history.render.terminal import write_terminal

            write_terminal(report_outline.outline(report, show_all=show_all), out)
