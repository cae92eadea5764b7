"""The demo's output, word for word. To accept a change, run `UPDATE_SNAPSHOTS=1 pytest` and read the diff."""

import os
import re
from itertools import count
from pathlib import Path

import pytest

from ci_history.demo import API_URL, model

SNAPSHOTS = Path(__file__).with_name("snapshots")
FIRST_ID = 20_000_000_001
TIMED_OUT_RUN = "SELECT max(run_id) FROM attempt_outcomes WHERE cause = 'job_timeout'"
REPLACED_RUN = "SELECT max(run_id) FROM attempt_outcomes WHERE replaced_by NOT NULL AND basis = 'annotation'"
BREAKDOWNS = ("repo", "workflow", "job", "branch", "event", "group", "runner", "day", "week")


def review(site):
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("GITHUB_API_URL")  # Only then is the database taken for the demo's.
        return site.run("review", code=4).out


def outputs(site):
    """Maps each snapshot's file name to what cihist prints now."""

    def report(*options):
        return site.run("report", "--since", "14d", *options).out

    printed = {"demo.txt": site.run("demo", "--db", site.db).out}
    [timed_out], [replaced] = site.column(TIMED_OUT_RUN), site.column(REPLACED_RUN)
    query = "SELECT workflow, cause, count(*) AS attempts FROM attempt_outcomes GROUP BY 1, 2"
    return printed | {
        "report-all.txt": report("--all"),
        "report-by.txt": "\n".join(report("--by", key).partition("\nBy ")[2] for key in BREAKDOWNS),
        "report.json": report("--format", "json", "--by", "workflow"),
        "report.csv": report("--format", "csv") + report("--format", "csv", "--by", "job"),
        "report.md": report("--format", "markdown"),
        "report-slack.json": report("--format", "slack"),
        "report.html": report("--format", "html").partition("</head>")[2],  # The head has only styles and script.
        "limits.txt": "".join(
            site.run("limits", "--since", "14d", "--format", form).out for form in ("table", "csv", "markdown")
        ),
        "runs.txt": "".join(
            site.run("runs", "--since", "14d", "--limit", "6", *options).out
            for options in ((), ("--cause", "timeout", "--format", "markdown"))
        ),
        "explain.txt": site.run("explain", timed_out).out + site.run("explain", replaced).out,
        "explain.json": site.run("explain", timed_out, "--format", "json").out,
        "check.txt": site.run("check", "--max-timeout-rate", "2%", "--fail-on", "hang", code=4).out,
        "review.txt": review(site),
        "status.txt": re.sub(r"[\d.]+ MB", "N MB", site.run("status").out),
        "sql.txt": "".join(site.run("sql", query, "--format", form).out for form in ("table", "csv", "markdown")),
    }


def test_the_demo_prints_what_it_printed_before(site, monkeypatch):
    monkeypatch.setattr(model, "_ids", count(FIRST_ID))
    monkeypatch.setenv("COLUMNS", "100")
    monkeypatch.setenv("GITHUB_API_URL", API_URL)
    # A relative path keeps this machine's folders out of the output.
    monkeypatch.chdir(site.db.parent)
    site.db = Path(site.db.name)
    monkeypatch.setenv("CIHIST_DB", str(site.db))
    for name, printed in outputs(site).items():
        printed = printed.replace(f"{Path.cwd().as_uri()}/", "")
        if os.environ.get("UPDATE_SNAPSHOTS"):
            (SNAPSHOTS / name).write_text(printed, "utf-8", newline="\n")
        assert printed == (SNAPSHOTS / name).read_text("utf-8"), name
