"""The few faults of a group that need no history. Each is found by evaluating the keys for made-up runs."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from ci_history.analysis.groups.cures import ISSUE_NUMBER, PULL_NUMBER
from ci_history.causes.model import Attempt
from ci_history.workflows.events import PULL_REQUEST_EVENTS, Events
from ci_history.workflows.files import ParsedFiles
from ci_history.workflows.keys import Keys, Membership, Site
from ci_history.workflows.tracing import Route

# Each event has what its runs are for, and the part of a key that tells those apart.
_SUBJECTS = {
    **dict.fromkeys(PULL_REQUEST_EVENTS, ("pull request", PULL_NUMBER)),
    "issues": ("issue", ISSUE_NUMBER),
    "issue_comment": ("issue", ISSUE_NUMBER),
    "merge_group": ("merge queue entry", "github.ref"),
}
_ANY_COMMENT = (
    "Any comment would cancel the work in progress, even one that the jobs then skip."
    " Move the group to the job, or set cancel-in-progress: false."
)
_DEADLOCK = "It has the key of a group that its own run holds, so GitHub would fail every run. Give it another key."


class Hazard(NamedTuple):
    path: str  # This is the file whose runs suffer.
    event: str | None  # A deadlock needs no particular one.
    site: Site
    sentence: str


def hazards(
    files: ParsedFiles, routes: Mapping[Site | None, Sequence[Route]], repo: str, default_branch: str | None
) -> Iterator[Hazard]:
    branch = default_branch or "main"

    @cache
    def made_up_runs(path: str, event: str) -> tuple[list[Attempt], Keys]:
        attempts = [_made_up(number, event, repo, branch) for number in range(3)]
        return attempts, Keys(Events(attempts, repo, branch), {0: path}, files)

    for route in (route for of_job in routes.values() for route in of_job):
        path = route[0][0]
        for event in [event for event in files[path].triggers if event != "workflow_call"]:
            attempts, keys = made_up_runs(path, event)
            first, other, again = (_held(keys, attempt, route) for attempt in attempts)
            for depth, own in enumerate(first):
                if any(own.is_shared_with(outer) for outer in first[:depth]):
                    yield Hazard(path, None, own.site, _DEADLOCK)
                # A job that is skipped takes no group, and the file does not tell when that is.
                is_always_taken = not own.holder or not any(fit.job.may_be_skipped for _, fit in route)
                if event in _SUBJECTS and own.cancels and is_always_taken and own.is_shared_with(other[depth]):
                    subject, part = _SUBJECTS[event]
                    sentence = f"Every {subject} has the same key on {event}, and would cancel the others' runs."
                    yield Hazard(path, event, own.site, f"{sentence} Put ${{{{{part}}}}} in the key.")
                elif event == "issue_comment" and own.cancels and not own.holder and own.is_shared_with(again[depth]):
                    yield Hazard(path, event, own.site, _ANY_COMMENT)


def _held(keys: Keys, attempt: Attempt, route: Route) -> list[Membership]:
    return [*filter(None, [keys.of_run(attempt)]), *keys.on_route(attempt, route)]


def _made_up(number: int, event: str, repo: str, default_branch: str) -> Attempt:
    """Runs 0 and 2 are for one subject, and run 1 is for another."""
    subject = f"subject-{number % 2}"
    has_branch = event in PULL_REQUEST_EVENTS or event == "merge_group"
    branch, sha = (subject, f"commit-{number}") if has_branch else (default_branch, "tip")
    return Attempt(number + 1, 1, 0, event, branch, repo, sha, number, number, None, "queued", None, title=subject)
