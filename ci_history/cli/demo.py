import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from ci_history.cli import options
from ci_history.cli.output import output_to
from ci_history.cli.report import ByOption, Format, one_breakdown, print_report
from ci_history.clock import Clock
from ci_history.render.formats import ReportFormat
from ci_history.times import DAY, Moment

REPORTED_DAYS = 14


def demo(
    by: ByOption = None,
    output_format: Format = ReportFormat.TABLE,
    output: options.Output = None,
    show_all: options.ShowAll = False,
    db: Annotated[
        Path | None,
        Option(metavar="FILE", help="Where to keep the simulated data. By default, your cache folder."),
    ] = None,
) -> None:
    """Try it on a made-up repository, with no token and no network."""
    import shlex

    import platformdirs

    from ci_history.app.report.build import ReportRequest, build_report
    from ci_history.app.shared.scope import Scope
    from ci_history.demo.shop import NAME
    from ci_history.demo.tour import EXAMPLE_PULL_REQUEST, sync_demo, write_example_edit

    settings = options.parse_settings(db or platformdirs.user_cache_path("cihist", appauthor=False) / "demo.db")
    clock, breakdown = Clock(), one_breakdown(by, output_format)
    with output_to(output, settings) as out:
        # These notes go with a table, but must stay out of data and documents.
        notes = sys.stdout if out is sys.stdout and output_format is ReportFormat.TABLE else sys.stderr
        sync_demo(settings, clock)
        write_example_edit(settings)
        print(f"Simulated data: {NAME} is made up.\n", file=notes, flush=True)
        scope = Scope((NAME,), since=Moment(REPORTED_DAYS * DAY, is_age=True))
        request = ReportRequest(
            scope, breakdown, with_details=output_format.shows_details, with_past=output_format.tells_first_sightings
        )
        print_report(build_report(settings, request, clock), output_format, out, show_all=show_all)
    db_flag = f"--db {shlex.quote(str(settings.path))}"
    print("\nNext, try:", file=notes)
    for command in (f"explain '#{EXAMPLE_PULL_REQUEST}'", "limits", "fix", "review"):
        print(f"  cihist {command} {db_flag}", file=notes)
