import httpx

from tests.site import REPO


def test_a_sync_takes_the_repository_here_only_while_nothing_is_followed(site, monkeypatch, tmp_path):
    site.host()
    site.host(name="acme/other")
    monkeypatch.chdir(tmp_path)
    assert "--repo OWNER/NAME" in site.run("sync", code=2).err
    for name in (REPO, "acme/other"):
        monkeypatch.setenv("GITHUB_REPOSITORY", name)
        site.run("sync")
        assert site.column("SELECT repo FROM coverage") == [REPO]
    site.run("sync", "-R", "acme/other")
    assert len(site.column("SELECT repo FROM coverage")) == 2


def test_a_sync_after_a_report_follows_the_repository_here_until_it_is_forgotten(site, monkeypatch):
    site.host()
    monkeypatch.setenv("GH_REPO", REPO)
    site.run("report")
    assert site.run("sync").err == ""
    assert site.column("SELECT followed FROM coverage") == [1]
    site.run("forget")
    assert "nothing to sync" in site.run("sync").err
    assert site.column("SELECT followed FROM coverage") == [0]


def test_a_followed_owner_with_no_repositories_does_not_bring_in_the_one_here(site, monkeypatch):
    site.host()
    site.fail("/empty/repos", lambda: httpx.Response(200, json=[]))
    site.run("sync", "--org", "empty")
    monkeypatch.setenv("GH_REPO", REPO)
    assert site.run("sync").asked(REPO) == 0
