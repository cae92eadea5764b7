import pytest

from ci_history.times import DAY, HOUR, MINUTE
from tests.builders import failed, passed, run, timed_out
from tests.site import NOW

LAST_WEEK = NOW - 7 * DAY
STEPS = (("Install", 60), ("Test", 240))
HUNG = (("Install", DAY), ("Test", 240))


def passes(how_many, minutes, first=LAST_WEEK, **options):
    return [run(passed(first + n * HOUR, int(minutes * MINUTE), **options), branch=f"b{n}") for n in range(how_many)]


def report_of(site, *runs, depth="jobs"):
    site.host(*runs)
    site.sync("--depth", depth)
    return site.report()


@pytest.mark.parametrize(
    ("minutes", "limit", "runner", "suggested"),
    [
        (18, 20, "ubuntu-latest", 30),
        (4, 5, "ubuntu-latest", 10),
        (280, 300, "ubuntu-latest", 360),
        (330, 360, "ubuntu-latest", None),
        (330, 360, "gpu,self-hosted", 495),
        (14, 15, "ubuntu-slim", None),
    ],
)
def test_a_tight_limit_is_raised_as_far_as_the_runner_allows(site, minutes, limit, runner, suggested):
    report = report_of(site, *passes(10, minutes, runner=runner), run(timed_out(NOW - DAY, limit, runner=runner)))
    [finding] = report["findings"]
    assert (finding["kind"], finding["active"], finding["suggested_limit_minutes"]) == ("tight_limit", True, suggested)
    assert suggested or "Split the job" in finding["fix"]


@pytest.mark.parametrize(
    ("limit", "steps", "step", "suggested"),
    [(25, HUNG, "Install", None), (360, HUNG, "Install", 15), (25, (), None, None)],
)
def test_a_hang_names_its_step_and_never_gets_a_higher_limit(site, limit, steps, step, suggested):
    report = report_of(site, *passes(10, 5, steps=STEPS), run(timed_out(NOW - DAY, limit, steps=steps)))
    [finding] = report["findings"]
    assert (finding["kind"], finding["step"], finding["suggested_limit_minutes"]) == ("hang", step, suggested)
    [row] = report["time_limits"]
    assert [row[key] for key in ("limit_seconds", "green_runs", "p95_seconds")] == [limit * MINUTE, 10, 300]


def test_a_job_between_the_two_gets_no_confident_guess(site):
    report = report_of(site, *passes(10, 12), run(timed_out(NOW - DAY, 20)))
    assert (report["findings"], report["time_limits"][0]["verdict"]) == ([], "unclear")


@pytest.mark.parametrize(("green_runs", "depth"), [(9, "jobs"), (30, "causes")])
def test_too_few_green_runs_give_no_p95_and_say_so(site, green_runs, depth):
    report = report_of(site, *passes(green_runs, 5), run(timed_out(NOW - DAY, 25)), depth=depth)
    assert (report["findings"], report["time_limits"][0]["p95_seconds"]) == ([], None)
    assert [doubt["kinds"] for doubt in report["not_judged"]] == [["hang", "tight_limit"]]


def test_a_mended_hang_is_no_longer_active(site):
    report = report_of(site, run(timed_out(LAST_WEEK - DAY, 25)), *passes(10, 5))
    assert [finding["active"] for finding in report["findings"]] == [False]
    assert "Nothing needs attention." in site.run("report").out


def test_a_limit_that_has_been_raised_is_no_longer_tight(site):
    report = report_of(site, *passes(10, 18), run(timed_out(NOW - DAY, 20)), *passes(1, 27, NOW - 2 * HOUR))
    assert [finding["active"] for finding in report["findings"]] == [False]


def test_a_steps_own_limit_is_compared_with_that_step(site):
    job = failed(NOW - DAY, 600, steps=HUNG)
    job.errors = ("The action 'Install' has timed out after 10 minutes.",)
    [row] = report_of(site, *passes(10, 5, steps=STEPS), run(job))["time_limits"]
    assert [row[key] for key in ("cause", "step", "p95_seconds", "verdict")] == ["step_timeout", "Install", 60, "hangs"]
