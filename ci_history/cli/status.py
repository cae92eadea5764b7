import sys

from ci_history.cli import options


def status(db: options.Db = None) -> None:
    """What is stored, what is missing and why, the last sync and the quota."""
    from ci_history.cli import scope
    from ci_history.queries.status import status_of_all
    from ci_history.render import status as wording
    from ci_history.render.terminal import write_terminal
    from ci_history.store import follows, servers
    from ci_history.store.connection import transaction
    from ci_history.store.database import open_database

    path = options.Settings.of(db).path
    if not path.exists():
        print(f"Nothing is stored yet. `cihist sync --repo OWNER/NAME` starts {path}.")
        return
    with open_database(path) as connection, transaction(connection, write=False):
        now, server = scope.current_time(connection), servers.stored(connection)
        overview = wording.overview(
            f"{path}, {path.stat().st_size / 1e6:,.1f} MB" + (f", from {server.api_url}" if server else ""),
            servers.last_quota(connection),
            follows.owners(connection),
            list(follows.requested_repos(connection)),
            now,
        )
        sections = [wording.repository(one, now) for one in status_of_all(connection, now)]
    write_terminal([overview, *sections], sys.stdout)
