"""Whether a workflow deploys. If it does, its concurrency group is a lock, and advice to loosen it does harm."""

import re
from collections.abc import Iterator, Mapping

from ci_history.workflows.calls import called_path
from ci_history.workflows.document import compose, value_of
from ci_history.workflows.model import Value, WorkflowFile

_RELEASE_EVENTS = {"release", "deployment", "deployment_status", "registry_package", "page_build"}
_REPORTING_SCOPES = {"checks", "statuses", "security-events"}
_SUSPECT_WORDS = re.compile(
    r"deploy|publish|releas|promot|provision|migrat|rollout|rollback|terraform|terragrunt|pulumi|ansible|kubectl"
    r"|serverless|vercel|netlify|heroku|firebase|wrangler|cloudflare|gcloud|gsutil|azure|twine|changeset|staging"
    r"|production|self-hosted|upload|login|automerge|auto-merge|create-pull-request|github-script"
    r"|(?<![a-z])(push|commit|pages|prod|ship|cd$|tofu|helm|aws|s3|cdk|flyctl|ssh|scp|rsync|bump|mutex)(?![a-z])"
    r"|(?<![a-z])gh (pr|api|issue|workflow)"
)
# These hold a suspect word, yet they only build or check.
_HARMLESS = re.compile(
    r"--release|actions/upload-artifact|upload[ -](\w+ )?(artifact|coverage|log|report|result|sarif)|pre-commit"
    r"|== 'push'|!= 'push'|secrets\.codecov_token"
)
_OWN_TOKEN = re.compile(r"secrets\.github_token|github\.token")
_HOSTED_RUNNER = re.compile(r"(ubuntu|windows|macos)-", re.IGNORECASE)
_MATRIX_LABEL = re.compile(r"\$\{\{\s*matrix\.(?:[\w-]+\.)*([\w-]+)\s*\}\}(-latest|)")


def deploys(files: Mapping[str, WorkflowFile], path: str) -> bool | None:
    """True if a job, here or in a called file, has an environment. False only if nothing hints at shared state."""
    paths: list[str | None] = [path]
    reached = []
    for current in paths:
        if current is not None and current in files:
            reached.append(files[current])
            called = {called_path(job) for job in files[current].jobs.values() if job.uses}
            paths += called.difference(paths)
    if any(job.has_environment for file in reached for job in file.jobs.values()):
        return True
    if len(reached) < len(paths) or any(map(_may_share_state, reached)):
        return None
    return False


def _may_share_state(file: WorkflowFile) -> bool:
    document = value_of(compose(file.text))
    if not isinstance(document, dict):
        return True
    push = file.triggers.get("push")
    if _RELEASE_EVENTS & file.triggers.keys() or (isinstance(push, dict) and "tags" in push):
        return True
    if not all(job.uses or _is_hosted(job.runs_on, job.matrix) for job in file.jobs.values()):
        return True

    jobs = document["jobs"].values() if isinstance(document["jobs"], dict) else ()
    if any(isinstance(part, dict) and _may_write(part.get("permissions")) for part in (document, *jobs)):
        return True
    for written in set(_texts({key: value for key, value in document.items() if key != "on"})):
        text = _HARMLESS.sub("", written.lower())
        # With no permissions named, the token may be able to write.
        if _OWN_TOKEN.search(text) and "permissions" not in document:
            return True
        if "secrets" in _OWN_TOKEN.sub("", text) or _SUSPECT_WORDS.search(text):
            return True
    return False


def _is_hosted(runs_on: Value, matrix: Value) -> bool:
    """A machine of one's own may hold keys or state that the file does not show."""
    if isinstance(runs_on, list):
        return all(_is_hosted(label, None) for label in runs_on)
    if not isinstance(runs_on, str):
        return False
    if from_matrix := _MATRIX_LABEL.fullmatch(runs_on):
        key, ending = from_matrix.groups()
        labels = [value + ending if isinstance(value, str) else value for value in _values_of(key, matrix)]
        return bool(labels) and _is_hosted(labels, None)
    return bool(_HOSTED_RUNNER.match(runs_on))


def _values_of(name: str, value: Value) -> Iterator[Value]:
    if isinstance(value, dict):
        if name in value:
            yield value[name]
        value = list(value.values())
    for item in value if isinstance(value, list) else ():
        yield from _values_of(name, item)


def _may_write(permissions: Value) -> bool:
    if isinstance(permissions, dict):
        return any(level == "write" and scope not in _REPORTING_SCOPES for scope, level in permissions.items())
    return permissions not in (None, "read-all")


def _texts(value: Value) -> Iterator[str]:
    """Gives every key and string."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from value
        yield from _texts(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item)
