"""Serves the simulated GitHub on loopback: `serve.py DAYS LOG`. Prints its port, sizes and floor as JSON."""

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


def main(days, log):
    repo = shop.build(NOW, days, PULL_REQUESTS_A_DAY)
    github = SimulatedGitHub([repo], StoppedClock(), quota=10**9)

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self):
            response = github(httpx.Request("GET", f"http://localhost{self.path}", headers=dict(self.headers)))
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
    with Path(sys.argv[2]).open("a") as log_file:
        main(int(sys.argv[1]), log_file)
