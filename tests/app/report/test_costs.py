import json
import re
from collections import Counter
from pathlib import Path

import pytest

from ci_history.analysis.prices import Cost, Prices
from ci_history.queries.billing import Usage
from ci_history.times import DAY, HOUR, MINUTE
from tests.analysis.rules.test_rules import lost_runner
from tests.builders import YESTERDAY, greens, passed, replaced, run, timed_out
from tests.site import NOW


def printed(site, *options):
    return " ".join(site.run("report", *options).out.split())


@pytest.mark.parametrize(
    ("runner", "usd"),
    [
        ("ubuntu-24.04", 0.006),
        ("Ubuntu-Latest", 0.006),
        ("ubuntu-24.04-arm", 0.005),
        ("ubuntu-slim", 0.002),
        ("windows-2022", 0.010),
        ("macos-15-intel", 0.062),
        ("xcode-27", 0.062),
        ("xcode-27-xlarge", 0.102),
        ("windows-11-vs2026-arm", 0.010),
        ("macos-15-large", 0.077),
        ("macos-latest-xlarge", 0.102),
    ],
)
def test_list_prices(runner, usd):
    assert Prices().cost(Usage(0, Counter({runner: 1}))) == Cost(usd, list_price_minutes=1)


@pytest.mark.parametrize("runner", ["ubuntu-latest-16-cores", "self-hosted,ubuntu-latest", "", None])
def test_a_runner_that_only_looks_standard_has_no_price(runner):
    assert Prices().cost(Usage(0, Counter({runner: 3}))) == Cost(unpriced_minutes=3)


@pytest.mark.parametrize(
    ("runner", "usd"),
    [("ubuntu-latest", 0), ("linux,self-hosted", 1), ("GPU,self-hosted", 5), ("arm,gpu", 3), ("runs-on=123/8cpu", 7)],
)
def test_the_most_exact_own_price_wins(runner, usd):
    prices = Prices({"ubuntu-latest": 0, "self-hosted": 1, "gpu": 5, "gpu, arm": 3, "runs-on=*/8cpu": 7})
    assert prices.cost(Usage(0, Counter({runner: 1}))) == Cost(usd, own_price_minutes=1)


@pytest.fixture
def spent(site):
    routine_at, trunk_at = NOW - 2 * DAY, NOW - 3 * DAY
    site.host(
        run(timed_out(YESTERDAY, 99)),
        run(timed_out(YESTERDAY + HOUR, 9, name="train", runner="spot-16")),
        run(replaced(routine_at, 61, "a", runner="macos-15"), replaced(routine_at, 61, "b", runner="macos-15")),
        run(passed(routine_at + 55)),
        run(replaced(trunk_at, 10 * MINUTE, runner="windows-latest"), event="push", branch="main"),
        run(passed(trunk_at + 595, 30), event="push", branch="main"),
        *greens(10, NOW - 5 * DAY, HOUR),
    )
    return site


def test_routine_is_kept_apart_from_avoidable_and_each_job_is_rounded_up(spent):
    spent.sync()
    text = printed(spent)
    assert re.search(r"wasted (.*?) of all runner time. No comparison", text)[1] == "119 min, 90.4%"
    report = spent.report("--by", "runner")
    assert (report["causes"]["job_timeout"]["cost_usd"], report["causes"]["job_timeout"]["unpriced_minutes"]) == (
        0.6,
        10,
    )
    assert {group["key"]: group["causes"]["concurrency"]["cost_usd"] for group in report["groups"]}["macos-15"] == 0.248
    assert [(finding["kind"], finding["cost_usd"]) for finding in report["findings"]] == [("hang", 0.6)]


def test_runs_that_were_not_cancelled_cost_what_cancelling_would_have_saved(site):
    site.host(run(passed(YESTERDAY, 100 * MINUTE + 1)), run(passed(YESTERDAY + 10 * MINUTE + 1)))
    site.sync()
    assert [(one["kind"], one["cost_usd"]) for one in site.report()["findings"]] == [("no_cancel", 0.54)]


def test_the_manuals_recipe_misses_no_minutes(spent):
    spent.sync()
    manual = (Path(__file__).parents[3] / "docs/sql.md").read_text("utf-8")
    [recipe] = re.findall(r"WITH price[^`]+", manual)
    rows = json.loads(spent.run("sql", recipe, "--format", "json").out)
    assert rows == [{"dollars": 0.6, "unpriced_minutes": 10, "unpriced_runners": "spot-16"}]


def test_cancelling_saves_no_more_of_a_late_job_than_it_ran(site):
    late = passed(YESTERDAY + 30 * MINUTE, 100 * MINUTE, "late")
    site.host(run(passed(YESTERDAY), late), run(passed(YESTERDAY + 10 * MINUTE)))
    site.sync()
    assert [(one["kind"], one["cost_usd"]) for one in site.report()["findings"]] == [("no_cancel", 0.6)]


def test_money_is_told_once_it_matters_and_as_a_lower_bound_while_jobs_are_missing(spent, tmp_path):
    (tmp_path / "cihist.toml").write_text('[prices]\n"spot-16" = 1\n')
    spent.sync("--depth", "causes")
    assert "wasted at least 119 min. At least $11 at list prices" in printed(spent, "--config", "cihist.toml")
    spent.sync()
    assert "runner time. About $11 at list prices, which public" in printed(spent, "--config", "cihist.toml")


def test_a_routine_cancel_wastes_nothing_and_a_runner_lost_in_it_does(site):
    [lost] = lost_runner(YESTERDAY + 550).attempts[0].jobs
    site.host(run(passed(YESTERDAY, 60, "lint"), replaced(YESTERDAY, 600), lost), run(passed(YESTERDAY + 595)))
    site.sync()
    assert "What went wrong wasted 2 min," in printed(site)


def test_the_headline_the_table_and_a_finding_agree(site):
    site.host(*(lost_runner(NOW - n * DAY) for n in (1, 2, 3)))
    site.sync()
    assert re.findall(r"(?:wasted|100.0%) (\d+ min)", printed(site)) == ["5 min"] * 3


def test_a_hang_that_a_push_ended_is_in_the_headline_too(site):
    site.host(*greens(10, NOW - 5 * DAY, HOUR), run(replaced(YESTERDAY, HOUR)), run(passed(YESTERDAY + HOUR - 5, 30)))
    site.sync()
    assert re.findall(r"wasted (\d+ min)", printed(site)) == ["60 min"] * 2
