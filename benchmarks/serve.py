"""Serves the simulated GitHub on loopback: `serve.py WORLD SIZE LOG`. Prints its port, sizes and floor as JSON."""

import json
import sys
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import httpx

from ci_history.causes.vocabulary import STOPPED
from ci_history.clock import Clock
from ci_history.demo import shop
from ci_history.demo.github import SimulatedGitHub
from ci_history.demo.model import Attempt, Job, Repository, Run
from ci_history.times import DAY

PULL_REQUESTS_A_DAY = 71  # makes 10,000 runs and 85,000 jobs in 30 days
NOW = int(time.time())


class StoppedClock(Clock):
    def now(self):
        return NOW


def floor(repo):
    """The listing, each earlier attempt, one job list for each run that ended badly, one annotation list an attempt."""
    begun = [[attempt for attempt in run.attempts if attempt.starts_at <= NOW] for run in repo.runs]
    bad = [[attempt for attempt in run if attempt.ends_at <= NOW and attempt.conclusion in STOPPED] for run in begun]
    annotated = sum(bool(attempt.jobs) for attempts in bad for attempt in attempts)
    return -(-len(begun) // 100) + sum(len(attempts) - 1 for attempts in begun) + sum(map(bool, bad)) + annotated


def huge_run(jobs):
    errors = ("Process completed with exit code 1.",)
    failed = [Job(f"leg {n}", NOW - DAY, 100 + n, "failure", errors) for n in range(jobs)]
    return Repository(shop.NAME, [Run("CI", [Attempt.of(NOW - DAY, failed)])])


def replaced_runs(seconds):
    """Makes 2,000 runs within that time, each replaced by the next one on its branch."""
    errors = ("Canceling since a higher priority waiting request for ci exists",)
    runs = []
    for n in range(2000):
        start = NOW - 20 * DAY + n * seconds // 2000
        victim = Attempt.of(start, [Job("build", start, 20, "cancelled", errors)])
        successor = Attempt.of(start + 15, [Job("build", start + 15, 60)])
        runs += [Run("CI", [attempt], branch=f"topic-{n}") for attempt in (victim, successor)]
    return Repository(shop.NAME, runs)


WORLDS = {
    "shop": lambda days: shop.build(NOW, days, PULL_REQUESTS_A_DAY),
    "huge_run": huge_run,
    "replaced_runs": replaced_runs,
}


def main(repo, log):
    github = SimulatedGitHub([repo], StoppedClock(), quota=10**9)
    github.graphql.quota = 10**9  # The clock is stopped, so neither quota is ever renewed.

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self):
            self.pass_on(b"")

        def do_POST(self):
            self.pass_on(self.rfile.read(int(self.headers.get("Content-Length", 0))))

        def pass_on(self, body):
            url = f"http://localhost{self.path}"
            response = github(httpx.Request(self.command, url, headers=dict(self.headers), content=body))
            print(response.status_code, self.path, file=log, flush=True)
            self.send_response_only(response.status_code)
            for name, value in response.headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(response.content)

    server = HTTPServer(("127.0.0.1", 0), Handler)
    print(json.dumps({"port": server.server_port, "runs": len(repo.runs), "floor": floor(repo)}), flush=True)
    server.serve_forever()


if __name__ == "__main__":
    with Path(sys.argv[3]).open("a") as log_file:
        main(WORLDS[sys.argv[1]](int(sys.argv[2])), log_file)
