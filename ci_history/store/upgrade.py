"""Makes or migrates a database, and rebuilds what is derived: all in one transaction."""

import sqlite3
from contextlib import closing
from pathlib import Path

from ci_history.store import database, verdicts


def upgrade(db: sqlite3.Connection, path: Path) -> None:
    with database.transaction(db):
        revision = database.stored_revision(db, path)  # again: another process may have got here first
        outdated = revision != database.known_revisions()[-1]
        if not outdated and database.derived_is_current(db):
            return
        if outdated and revision:
            _back_up(path, revision)
        views = dict(_view_definitions())
        for name in views:  # users' own views stay
            db.execute(f"DROP VIEW IF EXISTS {name}")
        if outdated:
            _migrate(db)
        for definition in views.values():
            db.execute(definition)
        verdicts.classify_everything(db)
        db.execute(f"PRAGMA application_id = {database.APPLICATION_ID}")
        db.execute(f"PRAGMA user_version = {database.rules_fingerprint()}")


def _view_definitions() -> list[tuple[str, str]]:
    # Read back from SQLite, because executescript() on the real file would commit the transaction.
    with closing(sqlite3.connect(":memory:")) as scratch:
        scratch.executescript(database.VIEWS.read_text("utf-8"))
        return scratch.execute("SELECT name, sql FROM sqlite_master").fetchall()


def _back_up(path: Path, revision: str) -> None:
    """The file may be the only record of runs that GitHub has deleted."""
    backup = path.with_name(f"{path.name}.format-{revision}.bak")
    partial = backup.with_suffix(".partial")
    partial.unlink(missing_ok=True)
    with closing(database.connect(path, "ro")) as source:
        source.execute("VACUUM INTO ?", (str(partial),))
    partial.replace(backup)


def _migrate(db: sqlite3.Connection) -> None:
    from alembic import command
    from alembic.config import Config
    from sqlalchemy import StaticPool, create_engine
    from sqlalchemy.exc import DBAPIError

    engine = create_engine("sqlite://", creator=lambda: _Uncommitted(db), poolclass=StaticPool)
    config = Config()
    config.set_main_option("script_location", str(database.MIGRATIONS).replace("%", "%%"))
    db.execute("PRAGMA legacy_alter_table = ON")  # or rebuilding a table trips over users' views of it
    try:
        with engine.connect() as connection:
            config.attributes["connection"] = connection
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
