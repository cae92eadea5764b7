"""Measures what docs/performance.md states: `python benchmarks/run.py`. Needs Linux, and about half an hour."""

import argparse
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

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


def measure(*command):
    environment = os.environ | {"GH_TOKEN": "simulated", "NO_PROXY": "127.0.0.1"}
    began = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{command} exited {process.returncode}")
    return Cost(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def side_by_side(*commands):
    """Takes turns, so that the machine's moods touch all alike. The median time, and the peak memory."""
    rounds = [[measure(*command) for command in commands] for _ in range(REPEATS)]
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
        return [line.split()[1] for line in lines if not line.startswith("304")]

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


def measure_syncs(folder, usual, large):
    measure(*usual.sync("--depth", "causes", "--no-graphql", db=folder / "causes.db"))
    charged, floor = len(usual.charged_paths()), usual.facts["floor"]
    show("Requests at depth causes, against the floor", f"{charged / floor:.2f} ×", f"{charged:,}, {floor:,}")

    default = measure(*usual.sync(db=folder / "default.db"))
    detail = f"{default.seconds:.0f} s, {default.megabytes:.0f} MB"
    show("A first sync with GraphQL", f"{len(usual.charged_paths()):,} requests", detail)

    # The bare loop can repeat only GETs, and the large sync is compared with this one.
    first, paths = measure(*usual.sync("--no-graphql")), usual.charged_paths()
    (folder / "paths").write_text("\n".join(paths))
    bare = measure(sys.executable, HERE / "bare_loop.py", usual.url, folder / "paths")
    compare(f"Sync of {len(paths):,} requests, against a bare loop", first, bare)
    cpu = first.cpu_seconds, bare.cpu_seconds
    show("The same, in the client's CPU time alone", f"{cpu[0] / cpu[1]:.2f} ×", f"{cpu[0]:.1f} s, {cpu[1]:.1f} s")

    big, requests = measure(*large.sync("--no-graphql")), len(large.charged_paths())
    each = 1000 * big.seconds / requests, 1000 * first.seconds / len(paths)
    detail = f"{each[0]:.2f} ms, {each[1]:.2f} ms"
    show(f"Time a request over {requests:,}, against the usual", f"{each[0] / each[1]:.2f} ×", detail)
    show("Peak memory of sync, usual and large", f"{first.megabytes:.0f} MB, {big.megabytes:.0f} MB", "")

    usual.charged_paths()
    idle_large, idle_usual = side_by_side(large.sync(), usual.sync())
    compare("An idle poll, large against usual", idle_large, idle_usual)
    show(
        f"Requests charged for {REPEATS} idle polls", f"{len(usual.charged_paths())}, {len(large.charged_paths())}", ""
    )
    for site in (usual, large):
        size, jobs = site.db.stat().st_size, site.jobs()
        show(
            f"Database of {site.facts['runs']:,} runs, {jobs:,} jobs",
            f"{size / jobs:.0f} B a job",
            f"{size / 1e6:.0f} MB",
        )


def measure_reports(usual, large):
    compare("`cihist --help`", *side_by_side((CIHIST, "--help"), (sys.executable, "-c", "import typer.rich_utils")))
    imports, month, month_of_many, everything = side_by_side(
        (sys.executable, "-c", "import sqlmodel, alembic.command"),
        usual.report(USUAL_DAYS),
        large.report(USUAL_DAYS),
        large.report(large.days),
    )
    compare("A whole report, against the imports", month, imports)
    compare("A 30-day report, large against usual", month_of_many, month)
    compare("A report over all history, against the usual", everything, month)
    show("Peak memory of report, usual and all history", f"{month.megabytes:.0f} MB, {everything.megabytes:.0f} MB", "")
    page = usual.db.with_suffix(".html")
    [html] = side_by_side((*usual.report(USUAL_DAYS), "--format", "html", "--output", page))
    show("The HTML page", f"{page.stat().st_size / 1e6:.2f} MB", f"{html.seconds:.2f} s, {html.megabytes:.0f} MB")


def measure_extremes(folder):
    def first_sync(world, size):
        with served(folder, size, world) as site:
            return measure(*site.sync("--depth", "causes"))

    compare("One run of 2,048 failed jobs, against 256", first_sync("huge_run", 2048), first_sync("huge_run", 256))
    crowded, spread_out = first_sync("replaced_runs", 60), first_sync("replaced_runs", 10 * 86400)
    compare("2,000 runs replaced within a minute, against spread out", crowded, spread_out)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--times", type=int, default=10, help="how much larger the large history is")
    parser.add_argument("--folder", type=Path, help="an empty folder in which to leave the databases")
    options = parser.parse_args()
    if options.times < 2:
        parser.error("--times must be 2 or more")
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.folder or Path(scratch)
        with served(folder, USUAL_DAYS) as usual, served(folder, USUAL_DAYS * options.times) as large:
            measure_syncs(folder, usual, large)
        measure_reports(usual, large)
        measure_extremes(folder)


if __name__ == "__main__":
    main()
