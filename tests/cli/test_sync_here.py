from tests.site import REPO


def test_only_the_very_first_sync_takes_the_repository_here(site, monkeypatch, tmp_path):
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
