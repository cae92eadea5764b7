import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from sqlalchemy import create_engine
from sqlmodel import SQLModel

from ci_history.store import database, tables, upgrade, versions
from tests.builders import YESTERDAY, run, timed_out

REBUILDS_A_TABLE = pytest.mark.filterwarnings("ignore:Skipped unsupported reflection")


def schema(path):
    """Gives each table's columns and keys in no order, and the SQL of each index."""
    query = """
        SELECT type, name, sql FROM sqlite_master WHERE type != 'view' AND sql NOT NULL AND name != 'alembic_version'
    """
    with closing(sqlite3.connect(path)) as db:
        return {name: sql if kind == "index" else table(db, name, sql) for kind, name, sql in db.execute(query)}


def table(db, name, sql):
    columns = db.execute('SELECT name, type, "notnull", dflt_value, pk FROM pragma_table_info(?)', (name,))
    keys = db.execute('SELECT "table", "from", "to", on_delete FROM pragma_foreign_key_list(?)', (name,))
    options = [sql.count(option) for option in ("WITHOUT ROWID", "NOCASE", "UNIQUE")]
    return set(columns), set(keys), options


def test_the_models_and_the_migrations_make_the_same_schema(tmp_path):
    engine = create_engine(f"sqlite:///{tmp_path / 'models.db'}")
    SQLModel.metadata.create_all(engine)
    engine.dispose()
    with database.open_database(tmp_path / "migrated.db", create=True):
        pass
    assert tables.Job.__tablename__ in schema(tmp_path / "models.db")
    assert schema(tmp_path / "migrated.db") == schema(tmp_path / "models.db")


def execute(path, script):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)


@pytest.mark.parametrize("command", [("sync", "--repo", "acme/app"), ("report",), ("sql", "SELECT 1"), ("status",)])
@pytest.mark.parametrize(
    "make", [lambda path: path.write_text("notes\n" * 99), lambda path: execute(path, "CREATE TABLE runs (id)")]
)
def test_a_file_that_is_not_ours_is_refused_untouched(site, command, make):
    make(site.db)
    before = site.db.read_bytes()
    assert "not a cihist database" in site.run(*command, code=1).err
    assert site.db.read_bytes() == before


@pytest.mark.parametrize(
    "newer", ["UPDATE alembic_version SET version_num = '9999'", f"PRAGMA user_version = {versions.RULES_VERSION + 1}"]
)
def test_a_file_from_a_newer_cihist_is_refused_untouched(site, newer):
    site.host()
    site.sync()
    execute(site.db, newer)
    before = site.db.read_bytes()
    assert "newer cihist" in site.sync(code=1).err
    assert site.db.read_bytes() == before


def test_a_first_migration_that_breaks_off_leaves_an_empty_file(tmp_path, monkeypatch):
    def interrupt(db):
        raise KeyboardInterrupt

    monkeypatch.setattr(upgrade.verdicts, "classify_everything", interrupt)
    with pytest.raises(KeyboardInterrupt), database.open_database(tmp_path / "new.db", create=True):
        pass
    assert schema(tmp_path / "new.db") == {}


@pytest.fixture
def add_migration(tmp_path, monkeypatch):
    def add(body):
        folder = shutil.copytree(versions.MIGRATIONS, tmp_path / "migrations")
        head = versions.known_revisions()[-1]
        (folder / "versions" / "9000_later.py").write_text(
            f"from alembic import op\nrevision, down_revision = '9000', '{head}'\ndef upgrade():\n"
            "    with op.batch_alter_table('jobs', recreate='always') as jobs:\n"
            "        jobs.create_index('later', ['name'])\n"
            f"    {body}\n"
        )
        monkeypatch.setattr(versions, "MIGRATIONS", folder)

    return add


@REBUILDS_A_TABLE
def test_a_migration_copies_the_file_first_and_keeps_rows_and_the_users_own_views(site, add_migration):
    site.host(run(timed_out(YESTERDAY, steps=(("test", 9999),))))
    site.sync()
    execute(site.db, "CREATE VIEW mine AS SELECT job FROM job_outcomes")
    before, old_schema = site.everything(), schema(site.db)
    add_migration("pass")
    site.run("status")
    [backup] = site.db.parent.glob("*.bak")
    assert (schema(backup), "later" in schema(site.db)) == (old_schema, True)
    assert (site.everything(), site.column("SELECT * FROM mine")) == (before, ["build"])


@REBUILDS_A_TABLE
def test_a_migration_that_fails_changes_nothing(site, add_migration):
    site.host(run(timed_out(YESTERDAY)))
    site.sync()
    before = site.everything(), schema(site.db)
    add_migration("op.execute('nonsense')")
    site.run("status", code=1)
    assert (site.everything(), schema(site.db)) == before


def test_new_rules_classify_stored_history_again_with_no_request(site):
    stopped = run(timed_out(YESTERDAY))
    site.host(stopped)
    site.sync()
    execute(
        site.db, "UPDATE attempts SET cause = 'unknown'; UPDATE jobs SET cause = 'unknown'; PRAGMA user_version = 0"
    )
    assert site.run("status").paths == []
    assert site.causes(stopped) == site.column("SELECT cause FROM job_outcomes") == ["job_timeout"]


def test_reading_a_current_database_loads_nothing_heavy(site):
    stopped = run(timed_out(YESTERDAY))
    site.host(stopped)
    site.sync()
    commands = [["report", "--repo", "acme/app"], ["status"], ["explain", str(stopped.id)], ["sql", "SELECT 1"]]
    program = (
        f"import sys; from ci_history.cli.main import run; codes = [run(command) for command in {commands}]\n"
        "print(codes, {'sqlmodel', 'sqlalchemy', 'alembic', 'httpx', 'ci_history.github.payloads'} & set(sys.modules))"
    )
    output = subprocess.run([sys.executable, "-c", program], capture_output=True, encoding="utf-8", check=True).stdout
    assert output.splitlines()[-1] == "[0, 0, 0, 0] set()"
