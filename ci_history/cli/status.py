import sys

from ci_history.cli import options
from ci_history.clock import Clock


def status(db: options.Db = None) -> None:
    """What is stored, what is missing and why, the last sync and the quota."""
    from ci_history.app.status import read_status
    from ci_history.render.status import outline
    from ci_history.render.terminal import write_terminal

    settings = options.parse_settings(db)
    stored = read_status(settings, Clock())
    if stored is None:
        print(f"Nothing is stored yet. `cihist sync --repo OWNER/NAME` starts {settings.path}.")
    else:
        write_terminal(outline(stored), sys.stdout)
