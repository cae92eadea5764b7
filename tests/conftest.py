import os
import shutil
import sqlite3
import ssl
from contextlib import closing
from functools import cache
from itertools import count

import pytest
import respx
from hypothesis import Phase, settings

from ci_history.app.shared.settings import Settings
from ci_history.clock import Clock
from ci_history.demo import API_URL, model
from ci_history.demo.tour import write_example_edit
from ci_history.store import upgrade
from tests.clones import GIT
from tests.site import TOKEN, FakeTime, Site

FIRST_ID = 20_000_000_001

# Shrinking a failure would repeat whole syncs for minutes.
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, phases=[Phase.explicit, Phase.generate]
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _bare_environment(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.upper().startswith(("GH_", "GITHUB_", "CIHIST_", "XDG_", "SSL_", "GIT_")) or "PROXY" in name.upper():
            monkeypatch.delenv(name)
    for name in ("FORCE_COLOR", "TTY_COMPATIBLE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("COLUMNS", "200")
    # The developer's own clone must name no repository and bring no settings file.
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))


_real_migrate = upgrade._migrate
_shared_tls_context = cache(ssl.create_default_context)


@cache
def _migrated_schema():
    with closing(sqlite3.connect(":memory:")) as db:
        _real_migrate(db)
        return [statement for statement in db.iterdump() if statement.startswith(("CREATE", "INSERT"))]


def _quick_migrate(db):
    if db.execute("SELECT 1 FROM sqlite_master").fetchone():
        _real_migrate(db)
        return
    for statement in _migrated_schema():
        db.execute(statement)


@pytest.fixture
def quick_start(monkeypatch):
    """Migrating an empty file and loading certificates would take most of each test's time, so they happen once."""
    monkeypatch.setattr(upgrade, "_migrate", _quick_migrate)
    monkeypatch.setattr(ssl, "create_default_context", _shared_tls_context)


@pytest.fixture
def time(monkeypatch):
    """Every Clock reads this, and sleeping only moves it on."""
    fake = FakeTime()
    monkeypatch.setattr(Clock, "now", lambda self: fake.now + fake.local_error)
    monkeypatch.setattr(Clock, "monotonic", lambda self: fake.elapsed)
    monkeypatch.setattr(Clock, "sleep", lambda self, seconds: fake.sleep(seconds))
    return fake


@pytest.fixture
def site(time, quick_start, monkeypatch, tmp_path, capsys):
    """The command line, a database, and a simulated GitHub that answers every request."""
    site = Site(time, tmp_path / "history.db", capsys)
    monkeypatch.setenv("CIHIST_DB", str(site.db))
    monkeypatch.setenv("GITHUB_API_URL", API_URL)
    monkeypatch.setenv("GH_TOKEN", TOKEN)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))  # no `gh` but a test's own
    with respx.mock(assert_all_called=False) as router:
        router.route().mock(side_effect=site.answer)
        yield site


@pytest.fixture
def with_graphql(site):
    site.uses_graphql = True


@pytest.fixture
def with_git(site, tmp_path):
    if not GIT:
        pytest.skip("needs git")
    (tmp_path / "bin").mkdir(exist_ok=True)
    (tmp_path / "bin" / "git").symlink_to(GIT)


@pytest.fixture
def demo(site, monkeypatch, tmp_path_factory):
    """The site, with the demo's database. That is synced once, and then copied."""
    synced = tmp_path_factory.getbasetemp() / "demo.db"
    if synced.exists():
        shutil.copy(synced, site.db)
        write_example_edit(Settings(site.db))
    else:
        monkeypatch.setattr(model, "_ids", count(FIRST_ID))
        site.run("demo", "--db", site.db)
        shutil.copy(site.db, synced)
    return site
