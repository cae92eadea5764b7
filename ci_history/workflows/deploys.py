"""Signs that a workflow deploys. If it does, its concurrency group is a lock, and advice to loosen it does harm."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ci_history.workflows.files import called_path, with_callees
from ci_history.workflows.model import WorkflowFile

_RELEASE_EVENTS = ("release", "deployment", "deployment_status", "registry_package", "page_build")
_SIGNS = re.compile(
    r"""
      deploy | publish | rollout | rollback | \bpromote\b | \bprovision\b | auto-?merge | create-pull-request
    | \b(terraform|terragrunt|tofu|pulumi|cdk)\b.*\b(apply|up|destroy)\b | ansible-playbook
    | \bkubectl\b.*\b(apply|set|delete)\b | \bhelm\b.*\b(upgrade|install|push)\b | \b(db|prisma)[: ]migrate\b
    | \b(serverless|vercel|netlify|heroku|wrangler|flyctl|gsutil|twine|rsync|scp|ssh)\b
    | \b(aws|gcloud|az)\ [a-z] | configure-aws-credentials | azure/login | google-github-actions/auth
    | \b(git|docker|podman|gem|nuget|buildx\ build.*-)[ -]push\b | ^\s*push:\ *(true|\$) | auto-commit | add-and-commit
    | \bgh\ (release\ (create|upload|edit)|pr\ merge) | goreleaser | changesets/action | gh-pages
    | (semantic|gh|create|cargo)-release | release-(please|plz|action|it) | \b(make|run|yarn)\ release\b
    | ^\s*(-\ )?(name:\ *["']?)?(release|cd|ship)["':]?\s*$
    | ^\s*(contents|packages|pages|deployments):\ *write | \bwrite-all\b
    """,
    re.VERBOSE,
)
# These hold a word of the signs, yet they only build, check or report.
_HARMLESS = re.compile(
    r"""
      https?://\S+ | .*--dry-run.* | deployment_target | deployments:\ *(read|none)
    | publish[\w -]{0,20}?(test|coverage|result|report|summary|artifact)\w* | dotnet\ publish | ^\s*\#.* | \s\#.*
    """,
    re.VERBOSE,
)
_LONGEST_LINE = 500
_LONGEST_QUOTE = 60


class DeploySign(NamedTuple):
    path: str
    line: int
    text: str
    is_certain: bool = False  # A job has an environment.

    @property
    def clause(self) -> str:
        quote = self.text if len(self.text) <= _LONGEST_QUOTE else f"{self.text[:_LONGEST_QUOTE]}…"
        return f'it {"deploys" if self.is_certain else "may deploy"} ({self.path}:{self.line} has "{quote}")'


def deploy_sign(
    files: Mapping[str, WorkflowFile], repo: str, path: str, job_key: str | None = None
) -> DeploySign | None:
    """Looks at a file or at one job of it, and at what that calls. Scripts and actions are not read."""
    file = files[path]
    jobs = [file.jobs[job_key]] if job_key else file.jobs.values()
    called = with_callees(files, filter(None, (called_path(job.uses, repo) for job in jobs)), repo)
    signs = [*_signs(files, repo, path, job_key), *(sign for one in called for sign in _signs(files, repo, one, None))]
    return max(signs, key=lambda sign: sign.is_certain, default=None)


def _signs(files: Mapping[str, WorkflowFile], repo: str, path: str, job_key: str | None) -> Iterator[DeploySign]:
    file = files[path]
    lines = file.text.split("\n")

    def sign(line: int, *, is_certain: bool = False) -> DeploySign:
        return DeploySign(path, line, lines[line - 1].strip().removeprefix("- "), is_certain)

    jobs = [file.jobs[job_key]] if job_key else list(file.jobs.values())
    yield from (sign(job.environment.line, is_certain=True) for job in jobs if job.environment)
    numbers = range(1, len(lines) + 1)
    if job_key:
        later = [job.line for job in file.jobs.values() if job.line > jobs[0].line]
        numbers = range(jobs[0].line, min(later, default=numbers.stop))
    # The triggers name branches and paths, which say nothing of what the jobs do.
    triggers = range(file.on.line, file.on.line + file.on.text.count("\n") + 1) if file.on else range(0)
    suspects = [
        number
        for number in numbers
        if number not in triggers and _SIGNS.search(_HARMLESS.sub("", lines[number - 1][:_LONGEST_LINE].lower()))
    ]
    # A command is better evidence than a name.
    yield from map(sign, sorted(suspects, key=lambda number: not re.search("(run|uses):", lines[number - 1]))[:1])
    if file.on and not job_key and set(file.triggers) - {"workflow_dispatch"} <= set(_RELEASE_EVENTS):
        yield from (
            DeploySign(path, file.on.line, f"on: {event}") for event in _RELEASE_EVENTS if event in file.triggers
        )
    for job in jobs:
        if job.uses and called_path(job.uses, repo) not in files:  # Nothing shows what that file does.
            yield DeploySign(path, job.line, f"uses: {job.uses}")
