"""Drives the real command line against the simulated GitHub."""

import json
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from types import SimpleNamespace

import httpx

from ci_history.cli.main import run
from ci_history.demo.github import SimulatedGitHub
from ci_history.demo.model import Repository

NOW = 1_790_000_000
TOKEN = "test-token-1234"
REPO = "acme/app"
VIEWS = ("run_outcomes", "attempt_outcomes", "job_outcomes", "step_outcomes", "job_annotations")


class FakeTime:
    def __init__(self):
        self.now = NOW  # GitHub's
        self.local_error = 0
        self.elapsed = 0.0
        self.sleeps = []

    def sleep(self, seconds):
        self.sleeps.append(seconds)
        self.advance(seconds)

    def advance(self, seconds):
        self.now += seconds
        self.elapsed += seconds


@dataclass
class Result:
    code: int
    out: str
    err: str
    charged: int
    paths: list[str]

    @property
    def json(self):
        return json.loads(self.out)

    def asked(self, part):
        return sum(part in path for path in self.paths)

    @property
    def queries(self):
        return self.asked("/graphql")


def refusal(status, message="", **headers):
    return httpx.Response(
        status, json={"message": message}, headers={k.replace("_", "-"): v for k, v in headers.items()}
    )


class Site:
    def __init__(self, time, db, capsys):
        self.time, self.db, self._capsys = time, db, capsys
        self.github = SimulatedGitHub([], SimpleNamespace(now=lambda: time.now), quota=1_000_000)
        self.fault = lambda request: None
        self.requests = []
        self.uses_graphql = False  # Most tests count REST's requests.

    def host(self, *runs, name=REPO):
        repo = Repository(name, list(runs))
        self.github.repos.append(repo)
        return repo

    def answer(self, request):
        self.requests.append(request)
        return self.fault(request) or self.github(request)

    def fail(self, part, reply):
        """From now on, for every path with that in it."""
        self.fault = lambda request: reply() if part in request.url.path else None

    def tamper(self, suffix, change):
        """Lets `change` edit the JSON of the replies to paths that end so."""

        def fault(request):
            if not request.url.path.endswith(suffix):
                return None
            genuine = self.github(request)
            if genuine.status_code != 200:
                return genuine
            body = genuine.json()
            change(body)
            headers = {name: value for name, value in genuine.headers.items() if name not in ("content-length", "etag")}
            return httpx.Response(200, content=json.dumps(body), headers=headers)

        self.fault = fault

    def batches(self, operation):
        """Gives the size of each batch that was ever sent with that GraphQL query."""
        sent = [json.loads(request.content) for request in self.requests if request.url.path.endswith("/graphql")]
        return [len(body["variables"]["ids"]) for body in sent if f"query {operation}(" in body["query"]]

    def rows_by_rest(self, *options):
        """Syncs another database without GraphQL, and gives its rows."""
        own_db, self.db = self.db, self.db.with_name(f"rest-{len(self.requests)}.db")
        self.sync("--no-graphql", "--db", self.db, *options)
        rows, self.db = self.everything(), own_db
        return rows

    def mend(self):
        self.fault = lambda request: None

    def run(self, *arguments, code=0):
        self.github.reindex()
        if not self.uses_graphql and arguments[:1] in (("sync",), ("report",), ("explain",)):
            arguments = (arguments[0], "--no-graphql", *arguments[1:])
        charged, first = self.github.charged, len(self.requests)
        exit_code = run([str(argument) for argument in arguments])
        out, err = self._capsys.readouterr()
        assert code is None or exit_code == code, err
        assert TOKEN not in out + err
        paths = [request.url.path for request in self.requests[first:]]
        return Result(exit_code, out, err, self.github.charged - charged, paths)

    def sync(self, *options, code=0):
        return self.run("sync", "--repo", REPO, *options, code=code)

    def report(self, *options):
        return self.run("report", "--repo", REPO, "--format", "json", *options).json

    def rows(self, query, *values):
        with closing(sqlite3.connect(self.db)) as db:
            return db.execute(query, values).fetchall()

    def column(self, query, *values):
        return [row[0] for row in self.rows(query, *values)]

    def causes(self, run):
        return self.column("SELECT cause FROM attempt_outcomes WHERE run_id = ? ORDER BY attempt", run.id)

    def everything(self):
        return {view: sorted(self.rows(f"SELECT * FROM {view}"), key=repr) for view in VIEWS}
