import pytest

from ci_history.app.shared.references import BranchRef, CommitRef, PullRequestRef, RunRef
from ci_history.cli import names, quantities
from ci_history.errors import UsageError
from ci_history.times import DAY, HOUR, Moment

MARCH_4 = 1_772_582_400


@pytest.mark.parametrize(
    "typed",
    [
        " acme/app/ \r\n",
        "acme/app.git",
        "github.com/acme/app",
        "HTTPS://WWW.GITHUB.COM/acme/app/actions/runs/1?pr=2#step:3",
        "<https://github.com/acme/app>",
        "https://me:secret@github.com/acme/app.git",
        "git@github.com:acme/app.git",
        "ssh://git@ssh.github.com:443/acme/app.git",
        "https://api.github.com/repos/acme/app",
        "git@github-work:acme/app.git",
        "github.com-work:acme/app",
        "ssh://git@work.github.com/acme/app.git",
    ],
)
def test_a_repository(typed):
    assert names.parse_repo(typed, any_host=False) == "acme/app"


@pytest.mark.parametrize(
    ("typed", "ref"),
    [
        (" #12 ", PullRequestRef(12)),
        ("a/b#12", PullRequestRef(12, "a/b")),
        ("<https://github.com/a/b/pull/12/files#diff-1>", PullRequestRef(12, "a/b", "github.com")),
        ("github.com/a/b/pull/12/checks", PullRequestRef(12, "a/b", "github.com")),
        ("https://api.github.com/repos/a/b/pulls/12", PullRequestRef(12, "a/b", "api.github.com")),
        ("ABC1234", CommitRef("abc1234")),
        ("a/b@abc1234", CommitRef("abc1234", "a/b")),
        ("https://github.com/a/b/commit/abc1234/checks", CommitRef("abc1234", "a/b", "github.com")),
        ("https://github.com/a/b/pull/12/commits/abc1234", CommitRef("abc1234", "a/b", "github.com")),
        ("https://github.com/a/b/pull/12/checks?sha=abc1234", CommitRef("abc1234", "a/b", "github.com")),
        ("https://github.com/a/b/commits/Fix/%231/", BranchRef("Fix/#1", None, "a/b", "github.com")),
        (" #20000000123 ", RunRef(20000000123)),
        ("https://github.com/a/b/actions/runs/123/job/9?pr=4#step:2:1", RunRef(123, "a/b", 1, "github.com")),
        ("github.com/a/b/actions/runs/123/attempts/2", RunRef(123, "a/b", 2, "github.com")),
        ("https://github.com/a/b/runs/9", RunRef(9, "a/b", 1, "github.com", is_job=True)),
        ("https://github.com/a/b/pull/4/checks?check_run_id=9", RunRef(9, "a/b", 1, "github.com", is_job=True)),
    ],
)
def test_a_run(typed, ref):
    assert names.parse_reference(typed) == ref


@pytest.mark.parametrize(
    ("typed", "moment"),
    [
        *((age, Moment(14 * DAY, is_age=True)) for age in ("2w", "14D", " 14 days ago", "336h", "1w7d")),
        ("Yesterday", Moment(DAY, is_age=True)),
        *((age, Moment(HOUR * 3 // 2, is_age=True)) for age in ("90m", "1H30M", "90 MIN")),
        ("1.5h", Moment(HOUR * 3 // 2, is_age=True)),
        *(
            (date, Moment(MARCH_4))
            for date in ("2026-03-04", "2026/3/4", "20260304", "4 mar 2026", "March 4, 2026", "2026-03-04 00:00 UTC")
        ),
        ("2026-03-04t05:30:00z", Moment(MARCH_4 + HOUR * 11 // 2)),
        ("2026-03-04T05:30+05:30", Moment(MARCH_4)),
    ],
)
def test_a_time(typed, moment):
    assert quantities.parse_moment("--since", typed) == moment


@pytest.mark.parametrize(("typed", "rate"), [("2%", 0.02), (" 2,5 %", 0.025), (".5%", 0.005), ("0", 0)])
def test_a_rate(typed, rate):
    assert quantities.parse_rate("--rate", typed) == pytest.approx(rate)


@pytest.mark.parametrize(
    ("command", "value"),
    [
        ("sync --repo", "app"),
        ("sync --repo", ""),
        ("sync --repo", "acme/.."),
        ("sync --repo", "acme/../../user"),
        ("sync --org", "acme/app"),
        ("sync --repo a/b --since", "yesterweek"),
        ("sync --repo a/b --since", "03/04/2026"),
        ("sync --repo a/b --since", "2026-02-30"),
        ("sync --repo a/b --since", "2999-01-01"),
        ("sync --repo a/b --since", "30"),
        ("sync --repo a/b --depth", "deep"),
        ("sync --repo a/b --every", "0m"),
        ("sync --repo a/b --reserve", "100%"),
        ("sync --repo a/b --max-requests", "-1"),
        ("report --repo a/b --until 9d --since", "7d"),
        ("report --repo a/b --by", "colour"),
        ("report --repo a/b --since", "1M"),
        ("report --repo a/b --until", "2 M ago"),
        ("report --repo a/b --branch", " "),
        ("check --max-age", "1M"),
        ("check --fail-on hang --ignore", "hang:"),
        ("report --repo a/b --ignore", "slow"),
        ("check --max-timeout-rate", "0.02"),
        ("check --fail-on", "slow"),
        ("explain", "https://github.com/a/b/issues/4"),
        ("explain", "123"),
        ("explain", "#12"),
        ("explain", "main"),
        ("explain -R a/b --commit", "abc"),
        ("explain -R a/b --pr", "0"),
        ("explain -R a/b --branch", "two words"),
        ("explain -R a/b --pr 1 --branch", "main"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it_and_changes_nothing(site, command, value):
    result = site.run(*command.split(), value, code=2)
    assert value in result.err
    assert (result.err.count("\n"), result.out, result.paths, site.db.exists()) == (1, "", [], False)


def test_a_url_never_chooses_the_server_and_its_password_is_not_repeated(site, monkeypatch):
    monkeypatch.delenv("GITHUB_API_URL")
    complaint = site.run("sync", "--repo", "https://me:secret@ghe.example/acme/app", code=2).err
    assert "--api-url https://ghe.example/api/v3" in complaint
    assert "secret" not in complaint


def test_with_a_server_named_a_url_gives_only_names(site):
    site.host()
    site.run("sync", "--repo", "https://ghe.example/ACME/App, acme/app", "--depth", "RUNS")
    assert {request.url.host for request in site.requests} == {"api.github.example"}
    assert site.column("SELECT repo FROM coverage") == ["acme/app"]


@pytest.mark.parametrize(
    "typed", ["git@ghe.example:acme/app", "ghe.example:acme/app", "https://github-work/acme/app", "ghe:8443/acme/app"]
)
def test_another_server_is_not_taken_for_an_ssh_alias(typed):
    with pytest.raises(UsageError):
        names.parse_repo(typed, any_host=False)
