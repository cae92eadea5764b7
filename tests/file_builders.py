"""Short ways to write workflow files, and the runs of their jobs."""

from ci_history.times import DAY, HOUR, MINUTE
from tests.builders import passed, run
from tests.site import NOW, REPO

CI = ".github/workflows/ci.yml"
JOB_LINE, LIMIT_LINE = 4, 6
STEPS = "    steps:\n      - name: Install\n        run: make deps\n      - name: Test\n        run: make test\n"


def workflow(limit=None, more="", runner="ubuntu-latest", on="push", top=""):
    limit_line = "" if limit is None else f"    timeout-minutes: {limit}\n"
    return f"name: CI\non: {on}\n{top}jobs:\n  build:\n    runs-on: {runner}\n{limit_line}{more}{STEPS}"


def taking(minutes, how_many=20, name="build", first=NOW - 5 * DAY, branch="main", **options):
    """Makes green runs, an hour apart."""
    return [
        run(passed(first + n * HOUR, int(minutes * MINUTE), name, **options), event="push", branch=branch)
        for n in range(how_many)
    ]


def synced(site, text, *runs):
    repo = site.host(*runs)
    push(site, repo, text)
    return repo


def push(site, repo, text):
    repo.files = repo.files | {CI: text.encode()}
    site.time.advance(HOUR)
    site.sync()


def limits(site, *options):
    return site.run("limits", "--repo", REPO, "--format", "json", *options).json


def active(site, *options):
    return [finding for finding in site.report(*options)["findings"] if finding["active"]]


def picked(row, fields):
    return tuple(row[field] for field in fields.split())
