"""The estimates of `status` and the progress line, against what a sync then takes."""

import re
import sqlite3
from contextlib import closing, contextmanager, nullcontext

import pytest

from ci_history.app.shared import progress
from ci_history.app.shared.feedback import Feedback
from ci_history.cli import report, sync
from ci_history.demo import shop
from ci_history.github.budget import Quota
from ci_history.github.endpoints import checks
from ci_history.render.progress import progress_text
from ci_history.sync import requests_left
from ci_history.sync.depth import Stage
from ci_history.sync.time_left import Conditions, Stopwatch, time_left
from ci_history.times import DAY, HOUR
from tests.builders import YESTERDAY, greens, run, timed_out
from tests.site import NOW, REPO


@pytest.fixture
def shown(monkeypatch):
    """Collects the progress lines that a terminal would show."""
    lines = []

    def show(progress):
        lines.append(progress_text(progress))

    for command in (report, sync):
        monkeypatch.setattr(command, "STDERR", Feedback(progress=lambda: nullcontext(show)))
    return lines


def take_seconds(site, seconds):
    site.fault = lambda request: site.time.advance(seconds)


def needed(site):
    [line] = re.findall("Requests still needed.*", site.run("status").out)
    return sum(int(number.replace(",", "")) for number in re.findall(r"\d[\d,]*", line))


def work(**rest):
    left = requests_left.RequestsLeft()
    left.rest.update({Stage[name.upper()]: requests for name, requests in rest.items()})
    return [left]


def test_status_foretells_the_requests_of_a_history_that_is_partly_listed(site):
    site.host(*shop.build(NOW, 16).runs)
    site.sync("--since", "16d", "--max-requests", 80, code=3)
    assert "Not listed yet" in site.run("status").out
    assert needed(site) == pytest.approx(site.run("sync").charged, rel=0.25)


def test_status_counts_batches_once_graphql_is_in_use(site):
    site.host(*(run(timed_out(YESTERDAY + n)) for n in range(60)))
    site.sync("--depth", "runs")
    status = site.run("status").out
    assert "GraphQL" not in status
    assert "120 for causes, 3 for workflow files." in status
    with site_database(site) as db:
        db.execute("UPDATE runs SET check_suite_node_id = 'CS_' || id")
        db.execute("UPDATE server SET points_limit = 5000, points_remaining = 4200, points_reset_at = ?", (NOW + 60,))
    status = site.run("status").out
    assert "4,200 of 5,000 points left" in status
    assert "3 for causes, 60 for the other jobs" in status
    with site_database(site) as db:
        db.execute("UPDATE server SET graphql_off_until = ?", (NOW + HOUR,))
    status = site.run("status").out
    assert "GraphQL is not in use until" in status
    assert "120 for causes, 3 for workflow files." in status


@contextmanager
def site_database(site):
    with closing(sqlite3.connect(site.db)) as db, db:
        yield db


def test_the_estimate_supposes_the_batches_that_are_sent():
    assert checks.SUITES.largest_batch == requests_left.SUITES_A_QUERY
    assert checks.JOBS.largest_batch == requests_left.JOBS_A_QUERY


def test_time_is_told_only_once_requests_have_been_timed(site, shown):
    site.host(*greens(90, YESTERDAY, 60))
    take_seconds(site, 2)
    site.sync("--max-requests", 10, code=3)
    assert "takes about" not in site.run("status").out
    site.sync("--max-requests", 25, code=3)
    assert not any("left" in line for line in shown)
    assert "takes about 2 min." in site.run("status").out
    shown.clear()
    site.sync()
    times = [line.rpartition("; ")[2] for line in shown if "left" in line]
    assert (times[0], times[-1]) == ("about 2 min left", "about 10 s left")


def test_nothing_is_estimated_for_cron(site, monkeypatch):
    monkeypatch.setattr(progress, "requests_left", lambda *_, **__: pytest.fail("cron paid for an estimate"))
    site.host(*greens(3, YESTERDAY, 60))
    assert site.sync().err == ""


def test_a_first_report_says_how_far_it_has_got(site, shown):
    site.host(*(run(timed_out(NOW - n * DAY - 12 * HOUR)) for n in range(10)))
    take_seconds(site, 1)
    site.run("report", "--repo", REPO, "--since", "10d")
    days = [re.search(r"known for (\d+) of 10 days; .*\d+ of 300 requests", line) for line in shown]
    assert list(dict.fromkeys(int(match[1]) for match in days if match)) == list(range(11))


@pytest.mark.parametrize(
    ("rest", "seconds", "waits"),
    [
        ({"causes": 900}, 900, False),
        ({"causes": 1000}, 1800 + 100, True),
        ({"green_jobs": 1100}, 1800 + HOUR + 100, True),
        ({"causes": 600, "green_jobs": 100}, 1800 + 100, True),
    ],
)
def test_waits_follow_the_reserve_of_each_stage(rest, seconds, waits):
    left = time_left(work(**rest), Conditions(NOW, 1, Quota(1000, 1000, NOW + 1800), is_paced=False))
    assert (left.seconds, left.waits_for_quota) == (seconds, waits)


def test_a_few_slow_requests_do_not_set_the_pace():
    stopwatch = Stopwatch()
    stopwatch.add(5, 50)
    stopwatch.add(0, 50)
    stopwatch.add(20, 10)
    assert stopwatch.request_seconds == 0.5


def test_quick_requests_are_held_to_the_pace():
    assert time_left(work(causes=8800), Conditions(NOW, 0.01, None, is_paced=True)).seconds == pytest.approx(600)
