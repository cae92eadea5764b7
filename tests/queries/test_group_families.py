import pytest

from ci_history.queries.group_families import family_name
from ci_history.times import HOUR
from tests.builders import YESTERDAY, replaced, run


@pytest.mark.parametrize(
    ("group", "branch", "family"),
    [
        ("CI-refs/pull/12/merge", "fix", "CI-*"),
        ("CI-refs/pull/12/merge", "CI", "CI-*"),
        ("CI-refs/heads/fix/a-b-push", "fix/a-b", "CI-*-push"),
        ("CI-refs/heads/main", "topic", "CI-*"),
        ("docs-docs", "docs", "docs-*"),
        ("e2e-105", "fix", "e2e-*"),
        (f"deploy-{'a1' * 20}", "main", "deploy-*"),
        ("maintenance", "main", "maintenance"),
    ],
)
def test_refs_and_numbers_become_a_star(group, branch, family):
    assert family_name(group, branch) == family


def test_the_table_folds_like_groups_and_json_keeps_each(site):
    groups = ["CI-1", "CI-2", "CI-refs/pull/3/merge", "Docs-4"]
    site.host(*(run(replaced(YESTERDAY + n * HOUR, group=group)) for n, group in enumerate(groups)))
    site.sync()
    table = site.run("report", "--by", "group").out.partition("By group\n")[2]
    rows = [" ".join(row.split()) for row in table.splitlines()[1:]]
    assert rows == ["CI-* (3 groups) 3 3 (100.0%)", "Docs-4 1 1 (100.0%)"]
    assert [group["key"] for group in site.report("--by", "group")["groups"]] == groups


def test_groups_of_different_repositories_are_not_folded_together(site):
    for number, name in enumerate(("acme/a", "acme/b")):
        site.host(run(replaced(YESTERDAY, group=f"CI-{number}")), name=name)
        site.run("sync", "--repo", name)
    table = site.run("report", "--by", "group").out.partition("By group\n")[2]
    assert [row.split()[:2] for row in table.splitlines()[1:]] == [["acme/a", "CI-0"], ["acme/b", "CI-1"]]
