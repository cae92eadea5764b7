import shlex

import pytest

from ci_history.demo import shop
from ci_history.times import HOUR
from tests.site import NOW


def test_the_demo_needs_nothing_and_its_runs_can_be_explained(site, monkeypatch):
    for name in ("GH_TOKEN", "GITHUB_API_URL"):
        monkeypatch.delenv(name)
    demo = site.run("demo")
    assert demo.out.startswith("Simulated data")
    assert all(kind in demo.out for kind in ("starved_branch", "hang", "tight_limit"))
    assert (demo.paths, site.db.exists()) == ([], False)
    suggested = [shlex.split(line)[1:] for line in demo.out.partition("Next, try:\n")[2].splitlines()]
    explained, limits, fix, review = (site.run(*command, code=None) for command in suggested)
    assert (review.code, review.out.count("(harm)"), review.out.count("(fine)")) == (4, 2, 1)
    assert 'in "Install browsers"' in explained.out
    assert explained.out.startswith("Nothing is wrong now")
    assert limits.out.startswith("9 jobs")
    assert "+    timeout-minutes: 40" in fix.out
    site.time.advance(3600)
    assert site.run("demo").out.splitlines()[2] == demo.out.splitlines()[2]


def test_the_demo_refuses_a_database_with_real_history(site):
    site.host()
    site.sync("--api-url", "https://ghe.example")
    assert "left untouched" in site.run("demo", "--db", site.db, code=1).err
    assert site.column("SELECT repo FROM coverage") == ["acme/app"]


@pytest.mark.parametrize("hours", [0, 13])
def test_at_any_hour_the_demo_has_four_findings_and_its_default_period_is_whole(site, monkeypatch, hours):
    monkeypatch.delenv("GITHUB_API_URL")
    site.time.advance(hours * HOUR)
    demo = site.run("demo", "--db", site.db, "--format", "json").json
    assert {one["kind"] for one in demo["findings"]} == {"starved_branch", "hang", "tight_limit", "near_limit"}
    monkeypatch.setenv("COLUMNS", "80")
    assert len(site.run("report").out.splitlines()) <= 50
    assert site.run("report", "--format", "json").json["coverage"]["complete"]
    assert "has no pull request #9" in site.run("explain", "#9", code=1).err


def test_a_busier_shop_still_gives_each_pull_request_its_own_number_and_branch():
    pull_requests = shop.build(NOW, days=3, pull_requests_a_day=9).pull_requests
    assert sorted(pull_requests) == list(range(101, 128))
    assert len({pull.branch for pull in pull_requests.values()}) == 27
