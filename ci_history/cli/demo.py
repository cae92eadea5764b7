import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from ci_history.cli import options
from ci_history.cli.report import ByOption, Format
from ci_history.render.formats import ReportFormat


def demo(
    by: ByOption = None,
    output_format: Format = ReportFormat.TABLE,
    show_all: options.ShowAll = False,
    db: Annotated[
        Path | None,
        Option(metavar="FILE", help="Where to keep the simulated data. By default, your cache folder."),
    ] = None,
) -> None:
    """The real sync and report on a simulated GitHub. Needs no token and no network."""
    import shlex

    import platformdirs

    from ci_history.cli import reporting, scope
    from ci_history.demo.shop import NAME
    from ci_history.demo.tour import sync_demo

    settings = options.Settings.of(db or platformdirs.user_cache_path("cihist", False) / "demo.db")
    # In a table or a document the words go with the report; beside data, to stderr.
    notes = sys.stdout if output_format is ReportFormat.TABLE else sys.stderr
    requests = sync_demo(settings.path)
    print(
        f"Simulated data: {NAME} is made up, and took {requests:,} requests to sync.\n",
        file=notes,
        flush=True,
    )
    report = reporting.print_report(
        settings,
        (NAME,),
        lambda now: scope.parse_selection(now, "14d", None, None, None, None),
        reporting.Layout(output_format, by, show_all),
    )
    example = report.advice.time_limits[0].timeouts[-1].run_id
    print(f"\nTry: cihist explain {example} --db {shlex.quote(str(settings.path))}", file=notes)
