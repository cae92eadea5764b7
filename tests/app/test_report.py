"""The use cases, called as a library."""

import sqlite3

import pytest

from ci_history.analysis.finding import FindingKey
from ci_history.analysis.kinds import Kind
from ci_history.analysis.registry import RULES
from ci_history.app.feedback import Feedback
from ci_history.app.report import ReportRequest, build_report
from ci_history.app.scope import Scope
from ci_history.app.settings import Settings
from ci_history.clock import Clock
from ci_history.demo import API_URL
from ci_history.errors import AlreadyReported, Exit
from ci_history.github.server import Server
from ci_history.times import DAY, HOUR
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
    assert (finding.facts.limit.p95_seconds, finding.facts.suggested_limit_minutes) == (30, 10)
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


def test_a_finding_keeps_its_key_when_its_figures_change(site, settings):
    [before] = build_report(settings, REQUEST, Clock()).advice.findings
    site.github.repos[0].runs.append(run(timed_out(NOW + HOUR)))
    site.time.advance(2 * HOUR)
    site.sync()
    [after] = build_report(settings, REQUEST, Clock()).advice.findings
    [workflow_id] = site.column("SELECT DISTINCT workflow_id FROM run_outcomes")
    assert (before.sightings, after.sightings) == (1, 2)
    assert before.key == after.key == FindingKey(Kind.HANG, REPO, workflow_id, job="build")


def test_every_kind_has_a_rule():
    assert list(RULES) == list(Kind)
