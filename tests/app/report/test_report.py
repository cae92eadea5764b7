"""The use cases, called as a library."""

import sqlite3

import pytest

from ci_history.analysis.kinds import Kind
from ci_history.analysis.registry import RULES
from ci_history.app.report.build import ReportRequest, build_report
from ci_history.app.shared.feedback import Feedback
from ci_history.app.shared.scope import Scope
from ci_history.app.shared.settings import Settings
from ci_history.clock import Clock
from ci_history.demo import API_URL
from ci_history.errors import AlreadyReported, Exit
from ci_history.github.server import Server
from ci_history.times import DAY, HOUR, iso
from tests.analysis.rules.test_rules import ON_MAIN, cancel
from tests.builders import YESTERDAY, greens, run, timed_out
from tests.site import NOW, REPO

REQUEST = ReportRequest(Scope((REPO,)))


@pytest.fixture
def settings(site):
    site.host(run(timed_out(YESTERDAY)), *greens(10, NOW - 3 * DAY, HOUR))
    site.github.reindex()
    return Settings(site.db, Server(API_URL), server_is_named=True)


def test_a_report_is_fetched_and_built_without_printing(settings, capsys):
    report = build_report(settings, REQUEST, Clock())
    assert (report.figures.totals.attempts, report.figures.totals.timeouts) == (11, 1)
    [finding] = report.advice.findings
    assert finding.kind == "hang"
    assert capsys.readouterr() == ("", "")


def test_a_report_with_nothing_to_fetch_opens_the_database_once(site, settings, monkeypatch):
    site.sync()
    requests_before, openings, connect = len(site.requests), [], sqlite3.connect

    def counting_connect(*arguments, **options):
        openings.append(arguments)
        return connect(*arguments, **options)

    monkeypatch.setattr(sqlite3, "connect", counting_connect)
    build_report(settings, REQUEST, Clock())
    assert (len(openings), len(site.requests)) == (1, requests_before)


def test_a_report_goes_by_the_clock_that_it_is_given(site, settings):
    class NextYear(Clock):
        def now(self):
            return NOW + 365 * DAY

    site.sync()
    report = build_report(settings, REQUEST, NextYear())
    assert (report.now, report.figures.totals.attempts) == (NOW + 365 * DAY, 0)


def test_complaints_go_to_the_caller(settings, capsys):
    complaints = []
    with pytest.raises(AlreadyReported) as stop:
        build_report(settings, ReportRequest(Scope(("acme/missing",))), Clock(), Feedback(complain=complaints.append))
    [complaint] = complaints
    assert (stop.value.exit_code, complaint.startswith("acme/missing: ")) == (Exit.ERROR, True)
    assert capsys.readouterr() == ("", "")


def test_a_finding_keeps_its_id_when_its_figures_change(site, settings):
    [before] = build_report(settings, REQUEST, Clock()).advice.findings
    site.github.repos[0].runs.append(run(timed_out(NOW + HOUR)))
    site.time.advance(2 * HOUR)
    site.sync()
    [after] = build_report(settings, REQUEST, Clock()).advice.findings
    assert (len(before.sightings), len(after.sightings), before.id) == (1, 2, after.id)


def test_every_kind_has_a_rule():
    assert list(RULES) == list(Kind)


def test_a_finding_is_first_seen_when_the_stored_history_says_whatever_the_period(site):
    nightly = {"event": "schedule", "branch": "main"}
    site.host(*(one for days in (50, 3, 2) for one in cancel(NOW - days * DAY, nightly, ON_MAIN)))
    site.sync()
    [finding] = site.report("--since", "7d")["findings"]
    assert (finding["sightings"], finding["first_seen_at"][:10]) == (2, iso(NOW - 50 * DAY)[:10])


def test_a_recent_timeout_with_no_pattern_is_no_all_clear(site):
    site.host(*greens(10, NOW - 20 * DAY, HOUR, 600), run(timed_out(NOW - 6 * DAY)))
    site.sync()
    [entry] = site.report()["unexplained"]
    assert (entry["job"], entry["cause"], entry["attempts"]) == ("build", "job_timeout", 1)
    for form in ("table", "slack", "html"):
        printed = site.run("report", "--format", form).out
        assert ("Nothing needs attention" in printed, "CI / build timed out once" in printed) == (False, True)
    site.time.advance(2 * DAY)
    site.sync()
    assert "Nothing needs attention.\n--all shows 1 more with no pattern" in site.run("report").out
