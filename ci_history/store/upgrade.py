"""Makes or migrates a database, and rebuilds what is derived: all in one transaction."""

import sqlite3
from contextlib import closing
from pathlib import Path

from ci_history.store import connection, from_files, job_names, verdicts, versions, workflow_files


def upgrade(db: sqlite3.Connection, path: Path) -> None:
    with connection.transaction(db):
        # Another process may have got here first, so the version is read again.
        stored, current = versions.stored_version(db, path), versions.current_version()
        if stored == current:
            return
        needs_migrating = stored.revision != current.revision
        if needs_migrating and stored.revision:
            _back_up(path, stored.revision)
        views = dict(_view_definitions())
        # Only cihist's views are dropped, so that users' own stay.
        for name in views:
            db.execute(f"DROP VIEW IF EXISTS {name}")
        if needs_migrating:
            _migrate(db)
        for definition in views.values():
            db.execute(definition)
        verdicts.classify_everything(db)
        workflow_files.parse_everything(db)
        job_names.drop_all_traces(db)
        from_files.derive(db)
        db.execute(f"PRAGMA application_id = {versions.APPLICATION_ID}")
        db.execute(f"PRAGMA user_version = {current.rules}")


def _view_definitions() -> list[tuple[str, str]]:
    # They are read back from SQLite, because executescript() on the real file would commit the transaction.
    with closing(sqlite3.connect(":memory:")) as scratch:
        scratch.executescript(versions.VIEWS.read_text("utf-8"))
        return scratch.execute("SELECT name, sql FROM sqlite_master").fetchall()


def _back_up(path: Path, revision: str) -> None:
    """The file may be the only record of runs that GitHub has deleted."""
    backup = path.with_name(f"{path.name}.format-{revision}.bak")
    partial = backup.with_suffix(".partial")
    partial.unlink(missing_ok=True)
    with closing(connection.connect(path, "ro")) as source:
        source.execute("VACUUM INTO ?", (str(partial),))
    partial.replace(backup)


def _migrate(db: sqlite3.Connection) -> None:
    from alembic import command
    from alembic.config import Config
    from sqlalchemy import StaticPool, create_engine
    from sqlalchemy.exc import DBAPIError

    engine = create_engine("sqlite://", creator=lambda: _Uncommitted(db), poolclass=StaticPool)
    config = Config()
    config.set_main_option("script_location", str(versions.MIGRATIONS).replace("%", "%%"))
    # Without this, rebuilding a table trips over users' views of it.
    db.execute("PRAGMA legacy_alter_table = ON")
    try:
        with engine.connect() as migrating:
            config.attributes["connection"] = migrating
            command.upgrade(config, "head")
    except DBAPIError as problem:
        raise problem.orig or problem from None
    finally:
        db.execute("PRAGMA legacy_alter_table = OFF")


class _Uncommitted:
    """The connection as SQLAlchemy gets it: it may not end the transaction that it is part of."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def __getattr__(self, name: str) -> object:
        return (lambda: None) if name in ("commit", "rollback", "close") else getattr(self._db, name)
