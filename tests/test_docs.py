"""The manual is run, not only read."""

import re
import shlex
from datetime import UTC, datetime
from pathlib import Path

import pytest
import typer

from ci_history.cli.main import app
from ci_history.demo import shop
from tests.builders import YESTERDAY, run, timed_out
from tests.site import REPO, TOKEN

ROOT = Path(__file__).parent.parent
PAGES = {path: path.read_text("utf-8") for path in (ROOT / "README.md", *ROOT.glob("docs/*.md"))}
COMMANDS = PAGES[ROOT / "docs" / "commands.md"]


def blocks(language, text):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def section(title):
    return re.search(rf"^## {title}\n.*?(?=^## )", COMMANDS, re.MULTILINE | re.DOTALL)[0]


def flags(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]+", text)) - {"--help"}


@pytest.mark.parametrize("command", typer.main.get_command(app).commands)
def test_the_manual_and_help_have_the_same_flags(site, command):
    in_help = flags(site.run(command, "--help").out)
    assert in_help <= flags(section(command) + section("Shared options") + section("Filters"))
    assert flags(section(command)) <= in_help


def test_every_command_shown_runs(site, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # Some of them save a file.
    example = run(timed_out(YESTERDAY))
    site.host(example)
    lines = [line for block in blocks("sh", "".join(PAGES.values())) for line in block.splitlines()]
    shown = [line.partition(" > ")[0] for line in lines if line.startswith("cihist ")]
    assert len(shown) >= 15
    for line in shown:
        typed = line.replace("RUN_ID", str(example.id)).replace("OWNER/NAME", REPO)
        result = site.run(*shlex.split(typed, comments=True)[1:], code=None)
        assert result.code == (4 if "check" in line else 0), f"{line}: {result.err}"


def test_every_query_shown_finds_something(site, time):
    time.now = int(datetime.now(UTC).timestamp())  # the queries ask SQLite for the date
    repo = shop.build(time.now, days=6)
    repo.name = REPO
    site.github.repos.append(repo)
    site.sync()
    queries = blocks("sql", PAGES[ROOT / "docs" / "sql.md"])
    assert len(queries) >= 12
    for query in queries:
        assert site.run("sql", query, "--format", "json").json, query


def test_the_cron_line_works_and_is_silent(site, monkeypatch, tmp_path):
    site.host()
    [line] = blocks("crontab", PAGES[ROOT / "docs" / "scheduling.md"])
    setting, _, *arguments = line.split()[5:]
    (tmp_path / ".cihist-token").write_text(f"{TOKEN}\n")
    monkeypatch.delenv("GH_TOKEN")
    monkeypatch.setenv(*setting.replace("$HOME", str(tmp_path)).split("="))
    result = site.run(*arguments)
    assert (result.out + result.err, site.requests[0].headers["authorization"]) == ("", f"Bearer {TOKEN}")


def test_the_task_scheduler_line_works_with_no_variable_set(site, monkeypatch, tmp_path):
    site.host()
    line = blocks("bat", PAGES[ROOT / "docs" / "scheduling.md"])[0].partition(" 2>>")[0]
    (tmp_path / ".cihist-token").write_text(f"{TOKEN}\n")
    monkeypatch.delenv("GH_TOKEN")
    site.run(*shlex.split(line.replace("%USERPROFILE%\\", f"{tmp_path.as_posix()}/"))[1:])
    assert site.requests[0].headers["authorization"] == f"Bearer {TOKEN}"


def test_every_link_leads_somewhere():
    for page, text in PAGES.items():
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            path = (page.parent / target).resolve() if target else page
            assert path.exists(), f"{page.name}: {target}"
            if anchor:
                headings = re.findall("^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
                assert anchor in [heading.lower().replace(" ", "-") for heading in headings], f"{page.name}: {anchor}"
