import re
import shutil
import subprocess
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from ci_history.demo import payloads
from ci_history.times import DAY, HOUR, MINUTE
from tests.builders import YESTERDAY, greens, hourly_timeouts, passed, replaced, run, timed_out
from tests.site import NOW, REPO, refusal

PROMTOOL = shutil.which("promtool")
ODD = 'a "b" \\ {c}'


def gauges(text):
    """Maps a name, less its prefix, and the labels' values in the order of their names, to the value."""
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    values = {
        (sample.name.removeprefix("cihist_"), *(value for _, value in sorted(sample.labels.items()))): sample.value
        for sample in samples
    }
    assert len(values) == len(samples), "Prometheus refuses a series that is there twice."
    return values


def scrape(site, *options):
    return gauges(site.run("report", "--format", "prometheus", *options).out)


@pytest.fixture
def busy(site):
    site.host(*hourly_timeouts(3), *greens(10, NOW - 3 * DAY, HOUR), run(replaced(YESTERDAY), workflow=ODD))
    return site


def test_the_gauges_count_each_workflows_attempts_with_zeros_too(busy):
    busy.sync()
    values = scrape(busy)
    assert values["attempts", "job_timeout", REPO, "CI"] == 3
    assert values["attempts", "none", REPO, "CI"] == 10
    assert values["attempts", "concurrency", REPO, "CI"] == 0
    assert values["attempts", "concurrency", REPO, ODD] == 1
    assert values["job_seconds", "job_timeout", REPO, "CI"] == 3 * (20 * MINUTE + 20)
    assert (values["findings", "hang", REPO], values["findings", "tight_limit", REPO]) == (1, 0)
    assert (values["complete", REPO], values["jobs_complete", REPO], values["stale", REPO]) == (1, 1, 0)
    assert values["last_sync_timestamp_seconds", REPO] == NOW
    assert values["period_seconds",] == pytest.approx(30 * DAY, abs=1)


def test_another_breakdown_is_refused(busy):
    assert "--by day" in busy.run("report", "--repo", REPO, "--format", "prometheus", "--by", "day", code=2).err


def test_workflows_of_one_name_never_repeat_a_series(site, monkeypatch):
    files = {"one": "a.yml", "two": "b.yml", "made again": "b.yml"}
    genuine = payloads.workflow
    monkeypatch.setattr(
        payloads, "workflow", lambda name: genuine(name) | {"name": "CI", "path": f".github/workflows/{files[name]}"}
    )
    site.host(*(run(timed_out(YESTERDAY), workflow=name) for name in files))
    site.sync()
    values = scrape(site)
    assert [values["attempts", "job_timeout", REPO, name] for name in ("CI (a.yml)", "CI (b.yml)")] == [1, 2]


def test_each_repository_says_whether_its_own_data_is_whole(busy):
    busy.host(*hourly_timeouts(2), name="acme/unread")
    busy.sync()
    busy.run("sync", "--repo", "acme/unread", "--depth", "runs")
    values = scrape(busy)
    assert [values["complete", repo] for repo in (REPO, "acme/unread")] == [1, 0]
    assert values["attempts", "unread", "acme/unread", "CI"] == 2
    busy.time.advance(2 * DAY)
    assert scrape(busy)["stale", REPO] == 1


@pytest.mark.skipif(not PROMTOOL, reason="It needs promtool.")
def test_promtool_accepts_them(site):
    site.host(run(passed(YESTERDAY), workflow=f"{ODD}\n\r\x1b é"))
    text = site.run("report", "--repo", REPO, "--format", "prometheus").out
    checked = subprocess.run([PROMTOOL, "check", "metrics"], input=text, capture_output=True, encoding="utf-8")
    assert (checked.returncode, checked.stderr) == (0, "")


def test_a_sync_saves_the_same_gauges_less_what_is_muted(busy, tmp_path):
    config, metrics = tmp_path / "cihist.toml", tmp_path / "ci.prom"
    config.write_text('[[ignore]]\nkind = "hang"\n')
    busy.sync("--metrics", metrics, "--config", config)
    assert gauges(metrics.read_text("utf-8")) == scrape(busy) | {("findings", "hang", REPO): 0}


def test_an_unfinished_sync_saves_that_it_is_incomplete(busy, tmp_path):
    busy.sync("--metrics", tmp_path / "ci.prom", "--max-requests", 1, code=3)
    values = gauges((tmp_path / "ci.prom").read_text("utf-8"))
    assert (values["complete", REPO], values["last_sync_timestamp_seconds", REPO]) == (0, 0)
    assert ("findings", "hang", REPO) not in values


@pytest.mark.parametrize("typed", ["-", "no/such/folder.prom", "history.db"])
def test_a_bad_metrics_file_costs_no_request(busy, tmp_path, monkeypatch, typed):
    monkeypatch.chdir(tmp_path)
    refused = busy.sync("--metrics", typed, code=2)
    assert (refused.paths, f"--metrics '{typed}'" in refused.err) == ([], True)


def test_a_single_sync_that_cannot_save_them_is_an_error(busy, tmp_path):
    folder = tmp_path / "metrics"
    folder.mkdir()
    busy.fault = lambda request: shutil.rmtree(folder, ignore_errors=True)
    assert "could not be saved" in busy.sync("--metrics", folder / "ci.prom", code=1).err
    assert busy.report()["coverage"]["complete"]


def test_every_round_refreshes_the_file_and_a_failure_to_write_stops_nothing(busy, tmp_path, monkeypatch):
    folder = tmp_path / "metrics"
    folder.mkdir()
    metrics, synced_at = folder / "ci.prom", []
    mishaps = [lambda: shutil.rmtree(folder), folder.mkdir, lambda: busy.fail("", lambda: refusal(401))]

    def between_rounds(seconds):
        if seconds < 10 * MINUTE:  # This is a pause before a retry.
            return
        text = metrics.read_text("utf-8") if metrics.exists() else ""
        synced_at.append(gauges(text).get(("last_sync_timestamp_seconds", REPO)))
        if not mishaps:
            raise KeyboardInterrupt
        metrics.unlink(missing_ok=True)
        mishaps.pop(0)()
        busy.time.advance(seconds)

    monkeypatch.setattr(busy.time, "sleep", between_rounds)
    assert busy.sync("--every", "1h", "--metrics", metrics).err.count("could not be saved") == 1
    assert synced_at == [NOW, None, NOW + 2 * HOUR, NOW + 2 * HOUR]
    assert list(folder.iterdir()) == [metrics]


def test_the_manual_has_every_gauge(busy):
    busy.sync()
    manual = (Path(__file__).parents[3] / "docs" / "output.md").read_text("utf-8")
    assert {key[0] for key in scrape(busy)} == set(re.findall(r"`cihist_(\w+)`", manual))


def test_a_control_character_in_a_label_is_spelt_out(site):
    site.host(run(passed(YESTERDAY), workflow="CI\x1b[2J"))
    site.sync()
    assert scrape(site)["attempts", "none", REPO, "CI\\x1b[2J"] == 1
