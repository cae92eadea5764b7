"""A database has two versions: the format of its tables, and the rules from which its causes and views derive."""

import sqlite3
from dataclasses import dataclass
from pathlib import Path

from ci_history.errors import CihistError
from ci_history.store.connection import error_code
from ci_history.store.corruption import way_back

APPLICATION_ID = int.from_bytes(b"CIhs")

# Raise this with any change to causes/, tracing, views.sql or the code that applies them. A test says when that is due.
RULES_VERSION = 4

_PACKAGE = Path(__file__).parent.parent
VIEWS = _PACKAGE / "store" / "views.sql"
# The migrations are inside the package in a wheel, and beside it in a checkout.
MIGRATIONS = next(path for path in (_PACKAGE / "migrations", _PACKAGE.parent / "migrations") if path.is_dir())


@dataclass(frozen=True)
class Version:
    revision: str | None  # It is None for an empty file.
    rules: int


def known_revisions() -> list[str]:
    """Lists them oldest first. A migration's file name starts with its revision."""
    return sorted(file.name.partition("_")[0] for file in (MIGRATIONS / "versions").glob("[0-9]*.py"))


def current_version() -> Version:
    return Version(known_revisions()[-1], RULES_VERSION)


def stored_version(db: sqlite3.Connection, path: Path) -> Version:
    """Refuses a file that this cihist must not touch."""
    query = """
        SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)
        FROM pragma_application_id, pragma_user_version
    """
    try:
        application_id, rules, tables = db.execute(query).fetchone()
    except sqlite3.DatabaseError as problem:
        if error_code(problem) != sqlite3.SQLITE_NOTADB:
            raise
        # A file whose first bytes are damaged looks the same as somebody else's.
        raise CihistError(
            f"{path} is corrupt or is not a cihist database, and was left untouched. If it is the wrong file,"
            f" name another with --db. If it is the right one, {way_back(path)}"
        ) from None
    if (application_id, tables) == (0, 0):
        return Version(None, 0)
    if application_id != APPLICATION_ID:
        raise CihistError(f"{path} is not a cihist database, and was left untouched; name another with --db")
    revision: str = db.execute("SELECT max(version_num) FROM alembic_version").fetchone()[0]
    # The first format kept a checksum there, which is neither older nor newer than anything.
    rules = 0 if revision == "0001" else rules
    if revision not in known_revisions() or rules > RULES_VERSION:
        raise CihistError(f"{path} was written by a newer cihist, and was left untouched; upgrade cihist")
    return Version(revision, rules)
