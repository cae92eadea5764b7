from ci_history.times import DAY, HOUR, iso
from tests.builders import YESTERDAY, greens, run, timed_out
from tests.site import NOW, REPO, refusal


def below_the_overview(site):
    return site.run("status").out.partition("\n\n")[2].splitlines()


def test_a_healthy_repository_gets_one_line(site):
    site.host(*greens(3, NOW - 2 * DAY, HOUR)).files = {
        ".github/workflows/ci.yml": b"on: push\njobs: {build: {runs-on: x}}"
    }
    site.sync("--since", "7d")
    assert below_the_overview(site) == ["acme/app: 3 runs since 14 Sep 2026, synced just now."]
    [repo] = site.run("status", "--format", "json").json["repos"]
    assert (repo["repo"], repo["runs"], repo["last_sync_at"]) == (REPO, 3, iso(NOW))
    assert (repo["missing"], repo["requests_left"], repo["problems"]) == ([], 0, [])


def test_an_old_sync_comes_with_the_remedy_and_without_its_quota(site):
    site.host()
    site.sync()
    site.time.advance(3 * DAY)
    out = site.run("status").out
    assert ("synced 3 days ago" in out, "Run: cihist sync" in out, "Quota" in out) == (True, True, False)


def test_what_is_missing_and_failing_is_in_the_json(site):
    site.host(run(timed_out(YESTERDAY)))
    site.fail("/jobs", lambda: refusal(500))
    site.sync(code=3)
    [repo] = site.run("status", "--format", "json").json["repos"]
    assert repo["unread"] == {"pending": 1, "forbidden": 0, "gone": 0}
    assert repo["requests_left"] > 0
    assert repo["problems"][0].startswith("Failed 1 time to fetch run ")


def test_without_a_database_it_says_how_to_start_and_makes_none(site):
    assert "cihist sync --repo OWNER/NAME" in site.run("status").out
    assert site.run("status", "--format", "json").json["repos"] == []
    assert not site.db.exists()
