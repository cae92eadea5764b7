import shlex


def test_the_demo_needs_nothing_and_its_runs_can_be_explained(site, monkeypatch):
    for name in ("GH_TOKEN", "GITHUB_API_URL"):
        monkeypatch.delenv(name)
    demo = site.run("demo")
    assert demo.out.startswith("Simulated data")
    assert all(kind in demo.out for kind in ("starved_branch", "hang", "tight_limit"))
    assert (demo.paths, site.db.exists()) == ([], False)
    _, _, _, run_id, *db = shlex.split(demo.out.splitlines()[-1])
    explained = site.run("explain", f"https://github.example/example/shop/actions/runs/{run_id}", *db)
    assert 'in "Install browsers"' in explained.out
    site.time.advance(3600)
    assert site.run("demo").out.splitlines()[2] == demo.out.splitlines()[2]


def test_the_demo_refuses_a_database_with_real_history(site):
    site.host()
    site.sync("--api-url", "https://ghe.example")
    assert "left untouched" in site.run("demo", "--db", site.db, code=1).err
    assert site.column("SELECT repo FROM coverage") == ["acme/app"]
