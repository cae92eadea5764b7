"""Counts what a sync costs on a busy repository: `python benchmarks/request_counts.py FOLDER`.

It needs Linux, graphql-core, and fakehub: a simulator that knows the right answers, and is kept outside this project.
"""

import argparse
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

VIEWS = ("run_outcomes", "attempt_outcomes", "job_outcomes", "step_outcomes", "job_annotations")
TIMED_CAUSES = ("concurrency", "job_timeout")
UNFINISHED = 3
FIRST_FETCH, LARGE_BUDGET = 300, 1200

# A child's peak memory starts at its parent's size, so a small process starts the sync.
LAUNCHER = """
import resource, subprocess, sys
code = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(code)
"""


class Mirror:
    """A database that is synced from a hub. It notes the cost at the moment when the answer is whole."""

    def __init__(self, hub, repo, path):
        self.hub, self.repo, self.path = hub, repo, path
        self.cost_of_answer = None
        finished = repo.finished(hub.now)
        self._causes = {(run.id, number): attempt.cause for run, number, attempt in finished}
        self._seconds = {
            cause: sum(job.seconds for _, _, attempt in finished for job in attempt.executed if job.cause == cause)
            for cause in TIMED_CAUSES
        }

    def sync(self, *options):
        """Gives the requests that were charged, and the peak memory in MB."""
        command = [sys.executable, "-m", "ci_history", "sync", "--repo", self.repo.name, *map(str, options)]
        command += ["--db", self.path, "--api-url", self.hub.url]
        environment = os.environ | {"GH_TOKEN": self._token(), "NO_PROXY": "127.0.0.1"}
        before = self.hub.counted().total()
        done = subprocess.run([sys.executable, "-c", LAUNCHER, *command], env=environment, stdout=subprocess.PIPE)
        if done.returncode not in (0, UNFINISHED):
            sys.exit(f"{command} exited {done.returncode}")
        return self.hub.counted().total() - before, int(done.stdout) / 1024

    def watch(self, request):
        """The hub calls this before it answers, when the sync has saved what came before."""
        if self.cost_of_answer is None and self._is_whole():
            answered = [earlier for earlier in self.hub.log if earlier is not request]
            self.cost_of_answer = Counter(earlier.kind for earlier in answered), self.hub.points()

    def rows(self, query, *values):
        with closing(sqlite3.connect(self.path)) as db:
            return db.execute(query, values).fetchall()

    def active_findings(self):
        command = [sys.executable, "-m", "ci_history", "report", "--format", "json", "--db", self.path]
        report = json.loads(subprocess.check_output(command))
        return {finding["id"] for finding in report["findings"] if finding["active"]}

    def everything(self):
        return {view: Counter(self.rows(f"SELECT * FROM {view}")) for view in VIEWS}

    def bytes_a_job(self):
        [(jobs,)] = self.rows("SELECT count(*) FROM job_outcomes")
        return self.path.stat().st_size / jobs

    def _is_whole(self):
        """Every cause is the hub's own, and the minutes are within 1% of the hub's."""
        if self.rows("SELECT 1 FROM windows WHERE listed_from IS NOT starts_at LIMIT 1"):
            return False
        query = "SELECT run_id, attempt, cause FROM attempt_outcomes WHERE conclusion NOT NULL"
        if {(run_id, number): cause for run_id, number, cause in self.rows(query)} != self._causes:
            return False
        seconds = dict(self.rows("SELECT cause, total(run_seconds) FROM job_outcomes GROUP BY 1"))
        return all(abs(seconds.get(cause, 0) - true) <= true / 100 for cause, true in self._seconds.items())

    @staticmethod
    def _token():
        from fakehub.server import TOKEN

        return TOKEN


def show(measured, figure, detail=""):
    print(f"| {measured} | {figure} | {detail} |", flush=True)


def measure_answer(folder, runs, seed, budget):
    from fakehub import worlds
    from fakehub.server import Hub

    now = int(time.time())
    repo = worlds.busy(seed, now, runs)
    with Hub([repo], now, graphql=True) as hub:
        mirror = Mirror(hub, repo, folder / f"answer-{runs}-{seed}.db")
        hub.fault = mirror.watch
        _, megabytes = mirror.sync("--since", "31d", "--max-requests", budget)
    measured = f"Every cause and its minutes, {len(repo.runs):,} runs, seed {seed}"
    if mirror.cost_of_answer is None:
        show(measured, f"not within {budget:,} requests", dict(hub.counted()))
        return
    kinds, points = mirror.cost_of_answer
    show(measured, f"{kinds.total():,} requests, {points:,} points", f"{dict(kinds)}; {megabytes:.0f} MB")


def measure_findings(folder, runs, seed):
    """Finds the budget, in tens, from which on the report has every active finding of a whole sync."""
    from acceptance.contact import BUSY_FILES, with_files
    from fakehub import worlds
    from fakehub.server import Hub

    now = int(time.time())
    repo = with_files(worlds.busy(seed, now, runs, days=29), BUSY_FILES, now - 60 * 86400)
    with Hub([repo], now, graphql=True) as hub:
        mirror, seen = Mirror(hub, repo, folder / f"findings-{seed}.db"), {}

        def watch(request):
            spent = hub.counted().total() - 1
            if 100 <= spent <= FIRST_FETCH and spent % 10 == 0:
                seen[spent] = mirror.active_findings()

        hub.fault = watch
        whole_cost, _ = mirror.sync("--since", "30d")
    whole = mirror.active_findings()
    lacking = max((spent for spent, found in seen.items() if not whole <= found), default=90)
    figure = f"{lacking + 10} requests" if lacking < FIRST_FETCH else f"not {sorted(whole - seen[FIRST_FETCH])}"
    show(f"All {len(whole)} findings, {len(repo.runs):,} runs, seed {seed}", figure, f"{whole_cost:,} for a whole sync")


def measure_whole_sync(folder, runs, seed):
    from fakehub import worlds
    from fakehub.server import Hub

    now = int(time.time())
    repo = worlds.busy(seed, now, runs)
    requests, rows = [], []
    for way, options in (("with GraphQL", ()), ("without GraphQL", ("--no-graphql",))):
        with Hub([repo], now, graphql=True) as hub:
            mirror = Mirror(hub, repo, folder / f"{way}.db")
            charged, megabytes = mirror.sync(*options)
            show(f"A whole sync of {len(repo.runs):,} runs, {way}", f"{charged:,} requests", dict(hub.counted()))
            show("Its peak memory, and database a job", f"{megabytes:.0f} MB, {mirror.bytes_a_job():.0f} B")
            requests.append(charged)
            rows.append(mirror.everything())
            show("Requests charged for three idle polls", [mirror.sync(*options)[0] for _ in range(3)])
    differing = [view for view in VIEWS if rows[0][view] != rows[1][view]]
    verdict = f"{differing} differ" if differing else "the same rows"
    show("With GraphQL against without", f"{requests[0] / requests[1]:.2f} ×", verdict)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder that holds fakehub")
    parser.add_argument("--only", choices=("usual", "findings", "large", "whole"), help="one of the measurements")
    options = parser.parse_args()
    if not (options.folder / "fakehub").is_dir():
        parser.error(f"{options.folder} holds no fakehub")
    sys.path.append(str(options.folder))
    with tempfile.TemporaryDirectory() as scratch:
        if options.only in (None, "usual"):
            for seed in (1, 2, 3):
                measure_answer(Path(scratch), 2000, seed, budget=FIRST_FETCH)
        if options.only in (None, "findings"):
            for seed in (1, 2, 3):
                measure_findings(Path(scratch), 2000, seed)
        if options.only in (None, "large"):
            measure_answer(Path(scratch), 10_000, seed=1, budget=LARGE_BUDGET)
        if options.only in (None, "whole"):
            measure_whole_sync(Path(scratch), 2000, seed=1)


if __name__ == "__main__":
    main()
