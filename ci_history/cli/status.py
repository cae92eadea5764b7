from ci_history.cli import options
from ci_history.cli.output import output_to
from ci_history.clock import Clock
from ci_history.render.formats import StatusFormat


def status(
    output_format: options.TextOrJson = StatusFormat.TABLE, output: options.Output = None, db: options.Db = None
) -> None:
    """Show what is stored, what is missing and why, and the quota."""
    from ci_history.app.status import read_status
    from ci_history.render.status import outline
    from ci_history.render.status_data import status_json
    from ci_history.render.writers.data import write_json
    from ci_history.render.writers.terminal import write_terminal

    settings = options.parse_settings(db)
    with output_to(output, settings) as out:
        stored = read_status(settings, Clock())
        if output_format is StatusFormat.JSON:
            write_json(status_json(stored), out)
        else:
            write_terminal(outline(stored), out)
