import httpx

from ci_history.times import DAY, HOUR
from tests.builders import YESTERDAY, greens, passed, run, timed_out
from tests.site import NOW, REPO, refusal


def followed(site):
    return site.column("SELECT repo FROM coverage WHERE followed ORDER BY repo")


def runs_by_repo(site):
    return dict(site.rows("SELECT repo, count(*) FROM run_outcomes GROUP BY repo"))


def test_a_bad_token_stops_at_once_with_the_remedy(site):
    site.fail("/", lambda: refusal(401, "Bad credentials"))
    result = site.sync("--repo", "acme/other", code=1)
    assert len(result.paths) == 2
    assert "token from GH_TOKEN" in result.err


def test_a_saml_refusal_shows_its_url(site):
    site.fail("/", lambda: refusal(403, "SAML enforcement", x_github_sso="required; url=https://sso.example/go"))
    assert "https://sso.example/go" in site.sync(code=1).err


def test_a_missing_repository_holds_up_no_other_and_is_not_followed(site):
    site.host(run(passed(YESTERDAY)))
    assert "acme/typo: not found" in site.run("sync", "--repo", "acme/typo", "--repo", REPO, code=1).err
    assert site.run("sync").err == ""
    assert followed(site) == [REPO]


def test_lost_access_is_not_taken_for_deleted_runs(site):
    stopped = run(timed_out(YESTERDAY))
    site.host(stopped)
    site.fault = lambda request: refusal(404) if len(site.requests) > 4 else None
    site.sync(code=1)
    site.mend()
    site.run("sync")
    assert site.causes(stopped) == ["job_timeout"]


def test_a_repository_synced_with_a_token_is_never_asked_for_without_one(site, monkeypatch):
    site.host()
    site.sync()
    monkeypatch.delenv("GH_TOKEN")
    result = site.run("sync", code=1)
    assert (result.paths, "set GH_TOKEN" in result.err) == ([], True)


def test_one_database_holds_one_server_but_a_mistyped_one_binds_nothing(site):
    site.sync("--api-url", "https://typo.example", code=1)
    site.host()
    site.sync()
    result = site.sync("--api-url", "https://other.example", code=1)
    assert (result.paths, "is for https://api.github.example" in result.err) == ([], True)


def test_a_renamed_repository_keeps_one_history_under_either_name(site):
    repo = site.host(run(passed(YESTERDAY)), run(passed(NOW + 60)))
    site.sync()
    repo.name, site.github.former_names[REPO] = "acme/new", repo
    site.time.advance(HOUR)
    site.run("sync")
    assert runs_by_repo(site) == {"acme/new": 2}
    assert site.column("SELECT DISTINCT head_repo FROM run_outcomes") == ["acme/new"]
    assert site.report()["runs"] == 2


def test_a_name_that_passes_to_another_repository_mixes_no_histories(site):
    old = site.host(run(passed(YESTERDAY)))
    site.sync()
    old.name = "acme/attic"
    site.host(*greens(2, YESTERDAY, 60))
    site.sync()
    assert runs_by_repo(site) == {"acme/attic": 1, REPO: 2}
    assert followed(site) == [REPO, "acme/attic"]


def test_a_repository_deleted_and_made_again_keeps_its_old_history(site):
    old = site.host(run(passed(YESTERDAY)))
    site.sync()
    site.github.repos.clear()
    site.host(*greens(2, YESTERDAY, 60))
    site.run("sync", code=1)
    assert site.run("sync").err == ""
    assert runs_by_repo(site) == {f"{REPO}~{old.id}": 1, REPO: 2}


def test_an_organisation_skips_archived_repositories_and_notices_new_ones(site):
    site.host(name="acme/a")
    site.host(name="acme/archived").archived = True
    site.run("sync", "--org", "https://github.com/orgs/acme/repositories")
    site.host(run(passed(NOW - 50 * DAY)), name="acme/new")
    site.run("sync")
    assert followed(site) == ["acme/a", "acme/new"]
    assert runs_by_repo(site) == {"acme/new": 1}


def test_a_repository_that_leaves_its_organisation_is_spoken_of_once(site):
    site.host(name="acme/a")
    site.host(name="acme/b")
    site.run("sync", "--org", "acme")
    site.github.repos.pop()
    assert "acme/b: it has been deleted" in site.run("sync", code=1).err
    assert site.run("sync").err == ""


def test_a_users_own_token_finds_their_private_repositories(site):
    site.host()

    def as_a_user(request):
        if request.url.path == "/user/repos":
            return site.github(httpx.Request("GET", request.url.copy_with(path="/orgs/acme/repos")))
        if request.url.path == "/user":
            return httpx.Response(200, json={"login": "Acme"})
        return refusal(404) if request.url.path.startswith(("/orgs", "/users")) else None

    site.fault = as_a_user
    site.run("sync", "--org", "acme")
    assert followed(site) == [REPO]


def test_a_huge_repository_starves_no_other(site):
    site.host(*(run(timed_out(NOW - (n + 1) * HOUR)) for n in range(90)), name="acme/a-huge")
    small = run(timed_out(NOW - 20 * DAY))
    site.host(small, name="acme/small")
    site.run("sync", "--org", "acme", "--max-requests", 12, code=3)
    assert site.causes(small) == ["job_timeout"]


def test_a_forgotten_repository_keeps_its_history_until_told_and_stays_forgotten(site):
    site.host(run(timed_out(YESTERDAY, steps=(("test", 9999),))))
    site.host(name="acme/b")
    site.run("sync", "--org", "acme")
    site.run("forget", "--repo", "ACME/app")
    assert runs_by_repo(site) == {REPO: 1}
    site.run("forget", "--repo", REPO, "--delete")
    site.host(name="acme/c")
    assert site.run("sync").asked(REPO) == 0
    assert [site.column(f"SELECT count(*) FROM {table}") for table in ("jobs", "steps", "annotations")] == [[0]] * 3
    site.sync()
    assert runs_by_repo(site) == {REPO: 1}


def test_forgetting_is_all_or_nothing(site):
    site.host()
    site.run("sync", "--org", "acme")
    assert "acme/typo" in site.run("forget", "--org", "acme", "--repo", "acme/typo", code=1).err
    assert followed(site) == [REPO]
    site.run("forget", "--org", "acme")
    assert site.run("sync").paths == []
