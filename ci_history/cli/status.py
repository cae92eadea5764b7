from ci_history.cli import options
from ci_history.cli.output import output_to
from ci_history.clock import Clock
from ci_history.render.formats import StatusFormat


def status(
    output_format: options.TextOrJson = StatusFormat.TABLE, output: options.Output = None, db: options.Db = None
) -> None:
    """Show what is stored, what is missing and why, and the quota."""
    from ci_history.app.status import read_status
    from ci_history.render.status import write_status

    settings = options.parse_settings(db)
    with output_to(output, settings) as out:
        write_status(read_status(settings, Clock()), output_format, out)
