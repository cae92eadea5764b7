"""Measures what docs/performance.md states: `python benchmarks/run.py`. Needs Linux, and about ten minutes."""

import argparse
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from ci_history.demo.shop_files import EDITED_FILES

HERE = Path(__file__).parent
CIHIST = str(Path(sys.executable).with_name("cihist"))
REPO = "example/shop"
USUAL_DAYS = 30
REPEATS = 9


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float


def measure(*command, exits=(0,)):
    environment = os.environ | {"GH_TOKEN": "simulated", "NO_PROXY": "127.0.0.1"}
    began = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in exits:
        sys.exit(f"{command} exited {process.returncode}")
    return Cost(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def side_by_side(*commands, exits=(0,)):
    """Takes turns, so that the machine's moods touch all alike. The median time, and the peak memory."""
    rounds = [[measure(*command, exits=exits) for command in commands] for _ in range(REPEATS)]
    return [
        Cost(median(c.seconds for c in costs), median(c.cpu_seconds for c in costs), max(c.megabytes for c in costs))
        for costs in zip(*rounds, strict=True)
    ]


class Site:
    """A simulated GitHub with so many days of history, and a database that mirrors it."""

    def __init__(self, folder, name, days, facts):
        self.days, self.facts = days, facts
        self.url = f"http://127.0.0.1:{facts['port']}"
        self.db, self.log = folder / f"{name}.db", folder / f"{name}.log"

    def sync(self, *options, db=None):
        since = f"{self.days + 1}d"
        return CIHIST, "sync", "--repo", REPO, "--since", since, "--db", db or self.db, "--api-url", self.url, *options

    def report(self, days):
        return CIHIST, "report", "--since", f"{days}d", "--db", self.db

    def charged_paths(self):
        """Since the last call."""
        lines = self.log.read_text().splitlines()
        self.log.write_text("")
        # The server's clock is stopped, so each sync asks for the time again, at an address that GitHub never charges.
        return [line.split()[1] for line in lines if not line.startswith("304") and "/rate_limit" not in line]

    def jobs(self):
        with closing(sqlite3.connect(self.db)) as db:
            return db.execute("SELECT count(*) FROM job_outcomes").fetchone()[0]


@contextmanager
def served(folder, size, world="shop"):
    name, days = f"{world}-{size}", size if world == "shop" else USUAL_DAYS
    command = [sys.executable, HERE / "serve.py", world, str(size), folder / f"{name}.log"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            yield Site(folder, name, days, json.loads(server.stdout.readline()))
        finally:
            server.terminate()


def show(measured, figure, detail):
    print(f"| {measured} | {figure} | {detail} |", flush=True)


def compare(measured, cost, yardstick):
    show(measured, f"{cost.seconds / yardstick.seconds:.2f} ×", f"{cost.seconds:.2f} s, {yardstick.seconds:.2f} s")


def show_cost(measured, cost, detail=""):
    show(measured, f"{cost.seconds:.2f} s, {cost.megabytes:.0f} MB", detail)


def measure_first_sync(site):
    cost = measure(*site.sync())
    show_cost("A first sync", cost, f"{len(site.charged_paths()):,} requests")
    size, jobs = site.db.stat().st_size, site.jobs()
    show(
        f"Database of {site.facts['runs']:,} runs, {jobs:,} jobs", f"{size / 1e6:.0f} MB", f"{size / jobs:.0f} B a job"
    )
    [idle] = side_by_side(site.sync())
    show_cost("An idle poll", idle, f"{len(site.charged_paths())} requests charged for {REPEATS} polls")


def measure_syncs_by_rest(folder, site):
    causes = measure(*site.sync("--depth", "causes", "--no-graphql", db=folder / "causes.db"))
    charged, floor = len(site.charged_paths()), site.facts["floor"]
    show_cost("A first sync by REST, at depth causes", causes, f"{charged:,} requests, and a floor of {floor:,}")

    whole, paths = measure(*site.sync("--no-graphql", db=folder / "rest.db")), site.charged_paths()
    show_cost("A first sync by REST", whole, f"{len(paths):,} requests")
    (folder / "paths").write_text("\n".join(paths))
    bare = measure(sys.executable, HERE / "bare_loop.py", site.url, folder / "paths")
    compare("The same, against a bare loop over its URLs", whole, bare)


def measure_reports(site):
    page = site.db.with_suffix(".html")
    text, html = side_by_side(site.report(USUAL_DAYS), (*site.report(USUAL_DAYS), "--format", "html", "--output", page))
    show_cost(f"A report of {USUAL_DAYS} days", text)
    show_cost("The same as a page", html, f"{page.stat().st_size / 1e6:.2f} MB")
    if site.days > USUAL_DAYS:
        show_cost(f"A report of {site.days} days", *side_by_side(site.report(site.days)))


def measure_review(folder, site):
    """The edit is the demo's: a lower limit, a first limit, and one group for every pull request."""
    clone = folder / "clone"
    for path, content in EDITED_FILES.items():
        (clone / path).parent.mkdir(parents=True, exist_ok=True)
        (clone / path).write_bytes(content)
    with chdir(clone):
        measure("git", "init", "-q")
        measure("git", "remote", "add", "origin", f"https://github.com/{REPO}")
        commands = [(CIHIST, name, "--db", site.db) for name in ("review", "limits")]
        review, limits = side_by_side(*commands, exits=(0, 4))
    show_cost("`cihist limits`", limits)
    show_cost("`cihist review`", review, f"{review.seconds / limits.seconds:.2f} × limits")


def measure_extremes(folder):
    def first_sync(world, size):
        with served(folder, size, world) as site:
            return measure(*site.sync("--depth", "causes"))

    compare("One run of 2,048 failed jobs, against 256", first_sync("huge_run", 2048), first_sync("huge_run", 256))
    crowded, spread_out = first_sync("replaced_runs", 60), first_sync("replaced_runs", 10 * 86400)
    compare("2,000 runs replaced within a minute, against spread out", crowded, spread_out)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=USUAL_DAYS, help="how long a history to simulate")
    parser.add_argument("--folder", type=Path, help="an empty folder in which to leave the databases")
    options = parser.parse_args()
    if options.days < USUAL_DAYS:
        parser.error(f"--days must be {USUAL_DAYS} or more")
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.folder or Path(scratch)).resolve()
        with served(folder, options.days) as site:
            measure_first_sync(site)
            measure_reports(site)
            measure_review(folder, site)
            # A longer history shows how the costs grow, and the rest would only take longer to say the same.
            if options.days == USUAL_DAYS:
                measure_syncs_by_rest(folder, site)
                show_cost("`cihist --help`", *side_by_side((CIHIST, "--help")))
                measure_extremes(folder)


if __name__ == "__main__":
    main()
