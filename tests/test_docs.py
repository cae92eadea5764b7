"""The manual is run, not only read."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
import typer
import yaml

from ci_history.cli.main import app
from ci_history.times import iso
from tests.builders import YESTERDAY, run, timed_out
from tests.site import NOW, REPO, TOKEN

WIDTH = 120
MOST_WORDS = 11_000
PROMTOOL = shutil.which("promtool")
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
    assert len(shown) >= 10
    for line in shown:
        typed = line.replace("RUN_ID", str(example.id)).replace("OWNER/NAME", REPO)
        result = site.run(*shlex.split(typed, comments=True)[1:], code=None)
        assert result.code == (4 if "check" in line else 0), f"{line}: {result.err}"


def test_every_query_shown_finds_something(demo):
    queries = blocks("sql", PAGES[ROOT / "docs" / "sql.md"])
    assert len(queries) >= 6
    for query in queries:
        on_the_demos_day = query.replace("'now'", f"'{iso(NOW)}'")
        assert demo.run("sql", on_the_demos_day, "--format", "json").json, query


@pytest.mark.skipif(not PROMTOOL, reason="It needs promtool.")
@pytest.mark.parametrize(("workflow", "alerts"), [("CI", [{"exp_labels": {"repo": "example/shop"}}]), ("Main", [])])
def test_the_alert_rule_fires_only_on_timeouts(demo, tmp_path, workflow, alerts):
    [rules] = blocks("yaml", PAGES[ROOT / "docs" / "output.md"])
    gauges = demo.run("report", "--workflow", workflow, "--format", "prometheus").out.splitlines()
    samples = [line.rpartition(" ") for line in gauges if not line.startswith("#")]
    case = {
        "interval": "1m",
        "input_series": [{"series": series, "values": value} for series, _, value in samples],
        "alert_rule_test": [{"eval_time": "1m", "alertname": "CITimesOut", "exp_alerts": alerts}],
    }
    (tmp_path / "rules.yml").write_text(rules, "utf-8")
    (tmp_path / "test.yml").write_text(yaml.safe_dump({"rule_files": ["rules.yml"], "tests": [case]}), "utf-8")
    tried = subprocess.run([PROMTOOL, "test", "rules", tmp_path / "test.yml"], capture_output=True, encoding="utf-8")
    assert tried.returncode == 0, tried.stdout + tried.stderr


@pytest.mark.parametrize(
    ("in_manual", "in_report"),
    [
        ("normally takes 7 minutes", "The job normally takes 7 min"),
        ("needs 51 seconds", "this step 51 s"),
        ("gets 13 minutes", "timeout-minutes: 13"),
        ("18 of its 20 minutes", "normally takes 18."),
        ("the job gets 40", "timeout-minutes: 40"),
        *((same, same) for same in ("56 more runs would have finished, for about 3,500", "runners died during 6 runs")),
    ],
)
def test_the_worked_examples_are_the_demos(demo, in_manual, in_report):
    assert in_manual in " ".join(PAGES[ROOT / "docs" / "findings.md"].split())
    assert in_report in " ".join(demo.run("report", "--all").out.split())


def test_the_cron_lines_work_and_are_silent(site, monkeypatch, tmp_path):
    site.host()
    [crontab] = blocks("crontab", PAGES[ROOT / "docs" / "scheduling.md"])
    assert "%" not in crontab  # cron would cut the line there.
    sync, check = crontab.splitlines()
    setting, _, *arguments = sync.split()[5:]
    (tmp_path / ".cihist-token").write_text(f"{TOKEN}\n")
    monkeypatch.delenv("GH_TOKEN")
    monkeypatch.setenv(*setting.replace("$HOME", str(tmp_path)).split("="))
    result = site.run(*arguments)
    assert (result.out + result.err, site.requests[0].headers["authorization"]) == ("", f"Bearer {TOKEN}")
    result = site.run(*check.split()[6:])
    assert result.out + result.err == ""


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
                anchors = [heading.lower().replace(" ", "-").replace("'", "") for heading in headings]
                assert anchor in anchors, f"{page.name}: {anchor}"


def test_prose_keeps_to_the_width():
    """A table's row cannot be wrapped, and nor can a command."""
    for page, text in PAGES.items():
        prose = re.sub(r"^```.*?^```", "", text, flags=re.MULTILINE | re.DOTALL).splitlines()
        assert [line for line in prose if len(line) > WIDTH and not line.startswith("|")] == [], page.name


def test_the_manual_stays_short():
    assert sum(len(text.split()) for page, text in PAGES.items() if page.parent.name == "docs") < MOST_WORDS


def test_the_readme_leads_to_every_page():
    readme = PAGES[ROOT / "README.md"]
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []
