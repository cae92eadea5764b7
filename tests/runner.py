"""Runs action.yml as GitHub's runner would: its scripts under bash, and a folder in place of the cache."""

import os
import re
import shutil
import subprocess
import sys
import threading
from collections import defaultdict
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import httpx
import yaml

from tests.site import REPO, TOKEN

ROOT = Path(__file__).parent.parent
ACTION = yaml.safe_load((ROOT / "action.yml").read_text("utf-8"))


@contextmanager
def serving(answer):
    """Gives the URL of a server on loopback, which passes each request to `answer`."""

    class Handler(BaseHTTPRequestHandler):
        def pass_on(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            reply = answer(httpx.Request(self.command, url + self.path, headers=dict(self.headers), content=body))
            self.send_response_only(reply.status_code)
            for name, value in reply.headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply.content)

        do_GET = do_POST = pass_on

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield url
        finally:
            server.shutdown()


@dataclass
class JobResult:
    failed_step: str | None
    log: str
    summary: str
    outputs: dict[str, str]


class Runner:
    def __init__(self, folder, api_url, *, installs=False):
        """Installing needs a package index, so by default the checkout's own code is put on the path."""
        self.folder, self.api_url, self.installs = folder, api_url, installs
        self.cache = {}  # Each entry goes by its path and its key. The newest comes last.
        self.downloads_fail = False
        self.workspace = folder / "workspace"
        self.workspace.mkdir()
        self.process = None  # This is the script that is running.
        self._runs = 0

    def run(self, inputs, **environment):
        self._start_job(inputs, environment)
        failed_step = None
        for step in ACTION["runs"]["steps"]:
            condition = step.get("if", "true")
            if (failed_step and "always()" not in condition) or self._evaluate(condition) != "true":
                continue
            passed = self._use(step) if "uses" in step else self._run_script(step)
            self._context[f"steps.{step.get('id')}.outcome"] = "success" if passed else "failure"
            failed_step = failed_step or (None if passed else step["name"])
        outputs = {name: self._expand(output["value"]) for name, output in ACTION["outputs"].items()}
        return JobResult(failed_step, self._log, self._take("GITHUB_STEP_SUMMARY"), outputs)

    def _start_job(self, inputs, environment):
        assert inputs.keys() <= ACTION["inputs"].keys()
        self._runs += 1
        self._log = ""
        self._temp = Path(environment.get("RUNNER_TEMP", self.folder / "temp"))
        shutil.rmtree(self._temp, ignore_errors=True)
        self._temp.mkdir()
        self._context = defaultdict(str, {"github.token": TOKEN, "runner.temp": str(self._temp)})
        for name, declared in ACTION["inputs"].items():
            self._context[f"inputs.{name}"] = str(inputs.get(name, self._expand(declared.get("default", ""))))
        files = ("GITHUB_ENV", "GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_STEP_SUMMARY")
        self._env = os.environ | {name: str(self._temp / name) for name in files}
        self._env |= {
            "GITHUB_ACTIONS": "true",
            "GITHUB_ACTION_PATH": str(ROOT),
            "GITHUB_API_URL": self.api_url,
            "GITHUB_EVENT_NAME": "schedule",
            "GITHUB_REPOSITORY": REPO,
            "GITHUB_RUN_ID": str(self._runs),
            "GITHUB_RUN_ATTEMPT": "1",
            "GITHUB_WORKFLOW_REF": f"{REPO}/.github/workflows/cihist.yml@refs/heads/main",
            "RUNNER_TEMP": str(self._temp),
        } | environment

    def _expand(self, text):
        return re.sub(r"\$\{\{ (.+?) \}\}", lambda match: self._evaluate(match[1]), str(text))

    def _evaluate(self, expression):
        """Takes one name, or comparisons that are joined by &&."""
        if " " not in expression and expression not in ("true", "always()"):
            return self._context[expression]
        tests = [part.split(" ") for part in expression.split(" && ") if " " in part]
        passed = [(self._context[name].lower() == text.strip("'")) == (sign == "==") for name, sign, text in tests]
        return str(all(passed)).lower()

    def _use(self, step):
        given = defaultdict(str, {name: self._expand(value) for name, value in step["with"].items()})
        outputs, folder = f"steps.{step.get('id')}.outputs", self.workspace / given["path"]
        match step["uses"].partition("@")[0]:
            case "actions/setup-python":
                self._context[f"{outputs}.python-path"] = sys.executable
            case "actions/cache/restore":
                start = given["restore-keys"] or given["key"]
                keys = [key for path, key in self.cache if path == given["path"] and key.startswith(start)]
                if keys and (given["lookup-only"] or not self.downloads_fail):
                    self._context[f"{outputs}.cache-matched-key"] = keys[-1]
                    if not given["lookup-only"]:
                        shutil.copytree(self.cache[given["path"], keys[-1]], folder, dirs_exist_ok=True)
            case "actions/cache/save":
                self.cache[given["path"], given["key"]] = shutil.copytree(folder, self.folder / "cache" / given["key"])
            case unknown:
                raise AssertionError(f"{unknown} has no stand-in")
        return True

    def _run_script(self, step):
        if step.get("id") == "install" and not self.installs:
            self._link_checkout()
            return True
        self.process = subprocess.Popen(
            ["bash", "--noprofile", "--norc", "-e", "-o", "pipefail", "-c", step["run"]],
            env=self._env | {name: self._expand(value) for name, value in step.get("env", {}).items()},
            cwd=self.workspace,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        self._log += self.process.communicate()[0]
        self._env |= dict(line.split("=", 1) for line in self._take("GITHUB_ENV").splitlines())
        self._add_to_path(*self._take("GITHUB_PATH").splitlines())
        for line in self._take("GITHUB_OUTPUT").splitlines():
            name, value = line.split("=", 1)
            self._context[f"steps.{step['id']}.outputs.{name}"] = value
        return self.process.returncode == 0

    def _link_checkout(self):
        script = self._temp / "cihist"
        script.write_text(f'#!/bin/sh\nPYTHONPATH="{ROOT}" exec "{sys.executable}" -m ci_history "$@"\n')
        script.chmod(0o755)
        self._add_to_path(str(self._temp))

    def _add_to_path(self, *folders):
        self._env["PATH"] = os.pathsep.join([*folders, self._env["PATH"]])

    def _take(self, variable):
        """Reads one of the files through which a step speaks to the runner, and empties it."""
        path = Path(self._env[variable])
        text = path.read_text("utf-8") if path.exists() else ""
        path.write_text("")
        return text
