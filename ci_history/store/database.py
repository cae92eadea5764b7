"""Opens the database, bringing it up to date first. An up-to-date one loads neither Alembic nor SQLModel."""

import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path

from ci_history.errors import CihistError

APPLICATION_ID = int.from_bytes(b"CIhs")
BUSY_SECONDS = 60

_PACKAGE = Path(__file__).parent.parent
VIEWS = _PACKAGE / "store" / "views.sql"
# Inside the package in a wheel, beside it in a checkout.
MIGRATIONS = next(path for path in (_PACKAGE / "migrations", _PACKAGE.parent / "migrations") if path.is_dir())


@contextmanager
def open_database(path: Path, *, create: bool = False) -> Iterator[sqlite3.Connection]:
    if create:
        path.parent.mkdir(parents=True, exist_ok=True)
    elif not path.exists():
        raise CihistError(f"there is no database at {path}; `cihist sync --repo OWNER/NAME` makes it")
    with closing(connect(path, "rwc" if create else "rw")) as db:
        if stored_revision(db, path) != known_revisions()[-1] or not derived_is_current(db):
            from ci_history.store.upgrade import upgrade

            upgrade(db, path)
        db.execute("PRAGMA foreign_keys = ON")
        if create:
            db.execute("PRAGMA journal_mode = WAL")
            db.execute("PRAGMA synchronous = NORMAL")  # a power cut may cost the last commits, never the file
        yield db


def connect(path: Path, mode: str) -> sqlite3.Connection:
    try:
        uri = f"{path.resolve().as_uri()}?mode={mode}"
        return sqlite3.connect(uri, uri=True, timeout=BUSY_SECONDS, isolation_level=None)
    except sqlite3.Error as problem:
        raise CihistError(f"cannot open {path}: {problem}") from None


@contextmanager
def transaction(db: sqlite3.Connection, *, write: bool = True) -> Iterator[None]:
    """Without `write`, a snapshot: figures agree with each other while a sync is at work."""
    db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
    with db:
        yield


def known_revisions() -> list[str]:
    """Oldest first. A migration's file name starts with its revision."""
    return sorted(file.name.partition("_")[0] for file in (MIGRATIONS / "versions").glob("[0-9]*.py"))


def stored_revision(db: sqlite3.Connection, path: Path) -> str | None:
    """None for an empty file. Refuses a file that this version must not touch."""
    try:
        application_id, tables = db.execute(
            "SELECT application_id, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id"
        ).fetchone()
    except sqlite3.DatabaseError as problem:
        if problem.sqlite_errorcode != sqlite3.SQLITE_NOTADB:
            raise
        application_id = tables = None
    if (application_id, tables) == (0, 0):
        return None
    if application_id != APPLICATION_ID:
        raise CihistError(f"{path} is not a cihist database, and was left untouched; name another with --db")
    revision: str = db.execute("SELECT max(version_num) FROM alembic_version").fetchone()[0]
    if revision not in known_revisions():
        raise CihistError(f"{path} was written by a newer cihist, and was left untouched; upgrade cihist")
    return revision


def derived_is_current(db: sqlite3.Connection) -> bool:
    return bool(db.execute("PRAGMA user_version").fetchone()[0] == rules_fingerprint())


@cache
def rules_fingerprint() -> int:
    """Changes with the source of the rules and views, so that nobody has to remember to raise a number."""
    sources = [*sorted((_PACKAGE / "causes").glob("*.py")), _PACKAGE / "store" / "verdicts.py", VIEWS]
    return zlib.crc32("".join(source.read_text("utf-8") for source in sources).encode()) >> 1
