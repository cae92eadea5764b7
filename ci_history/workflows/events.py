"""What a run's event looked like to its workflow file. The API hides much of that, so some values are stand-ins."""

import re
from collections.abc import Callable, Hashable, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from operator import attrgetter

from ci_history.causes.model import Attempt, started_between
from ci_history.times import MINUTE
from ci_history.workflows.model import Value, WorkflowFile
from ci_history.workflows.values import UNKNOWN, PartlyKnown, Result

PULL_REQUEST_EVENTS = ("pull_request", "pull_request_target", "pull_request_review", "pull_request_review_comment")
ISSUE_EVENTS = ("issues", "issue_comment")
NEW_COMMIT_ACTIONS = ("opened", "synchronize")
STAND_IN = re.compile("\x01[0-9]+\x02")  # It is equal to itself, and to no real text.

_DEFAULT_ACTIONS = (*NEW_COMMIT_ACTIONS, "reopened")
_MERGE_SECONDS = MINUTE
# The API shows a tag as a branch. v1.2, 1.2.3, pkg@1.2.3 and pkg-v1.2.3 pass; 3.11 and release/1.2.x do not.
_TAG = re.compile(
    r"(v\d+\.\d+|\d+\.\d+\.\d+|(?!release|dependabot|renovate)[\w@/-]+(@|[-/]v)\d+\.\d+\.\d+)(?!\.x)[\w.+-]*"
)
# A payload has only its own event's parts, so the others are known to be empty.
_NO_PARTS: dict[str, Result] = dict.fromkeys(
    ("action", "number", "pull_request", "issue", "merge_group", "release", "workflow_run", "inputs", "schedule")
)
# A lane is one workflow's runs of one event on one branch.
_lane = attrgetter("workflow_id", "head_repo", "branch", "event")
_commit = attrgetter("workflow_id", "head_repo", "branch", "event", "head_sha")

Subject = tuple[str | None, ...]


def extra_actions(file: WorkflowFile, event: str) -> list[str]:
    """Names the actions of a pull request that start the file with no new commit. The likeliest comes first."""
    others = [action for action in _actions(file, event) if action not in NEW_COMMIT_ACTIONS]
    return sorted(others, key=lambda action: (action == "reopened", action == "closed"))


class Events:
    def __init__(self, attempts: Sequence[Attempt], repo: str, default_branch: str | None) -> None:
        """`attempts` are the repository's, in order of starting."""
        self.attempts = attempts
        self.repo = repo
        self.default_branch = default_branch
        self._stand_ins: dict[Hashable, str] = {}

    def is_on_default_branch(self, attempt: Attempt) -> bool:
        is_own = attempt.head_repo == self.repo and attempt.event not in PULL_REQUEST_EVENTS
        return is_own and attempt.branch == self.default_branch

    def subject(self, attempt: Attempt) -> Subject | None:
        """Identifies the pull request, issue, side branch or tag that a run is for."""
        if attempt.event in ISSUE_EVENTS:  # A comment on a pull request has its title.
            return self._pull_requests_by_title.get(attempt.title) or (attempt.title,)
        if self.is_on_default_branch(attempt):
            return None
        return attempt.head_repo, attempt.branch, attempt.title if attempt.is_from_deleted_fork else None

    def pull_request_number(self, attempt: Attempt) -> int | None:
        """Few runs name theirs, but another run of the same branch and title may."""
        return attempt.pull_request or self._numbers.get((self.subject(attempt), attempt.title))

    def is_tag(self, attempt: Attempt, file: WorkflowFile | None) -> bool:
        if attempt.event != "push" or attempt.branch == self.default_branch:
            return attempt.event == "release"
        push, name = file.triggers.get("push") if file else None, attempt.branch or ""
        filters = push if isinstance(push, dict) else {}
        has_tags = "tags" in filters or "tags-ignore" in filters
        if has_tags != ("branches" in filters or "branches-ignore" in filters):
            return has_tags
        if "branches" in filters and not any(fnmatchcase(name, pattern) for pattern in _texts(filters["branches"])):
            return True
        return bool(_TAG.fullmatch(name))

    def is_first_on_its_commit(self, attempt: Attempt) -> bool:
        return self._first_on_commits.get(_commit(attempt)) == attempt.run_id

    def action(self, attempt: Attempt, file: WorkflowFile) -> str | None:
        """Guesses what happened to a pull request."""
        if not attempt.is_for_pull_request:
            return None
        others = extra_actions(file, attempt.event)
        new_commit = [action for action in NEW_COMMIT_ACTIONS if action in _actions(file, attempt.event)]
        if new_commit and (self.is_first_on_its_commit(attempt) or not others):
            is_first = self._first_on_lanes.get(_lane(attempt)) == attempt.run_id
            return new_commit[0 if is_first else -1]
        return "closed" if "closed" in others and self._merge_beside(attempt) else next(iter(others), None)

    def github(self, attempt: Attempt, path: str, file: WorkflowFile) -> PartlyKnown:
        """Gives the `github` context. What is left out of it is unknown."""
        event, action = attempt.event, self.action(attempt, file)
        is_tag = self.is_tag(attempt, file)
        ref = f"refs/{'tags' if is_tag else 'heads'}/{attempt.branch}"
        sha = attempt.head_sha or UNKNOWN
        if event == "pull_request_target" or (action == "closed" and self._merge_beside(attempt)):
            ref, sha = f"refs/heads/{self.default_branch}", self._tip(attempt)
        elif event in PULL_REQUEST_EVENTS:
            ref, sha = f"refs/pull/{self._stand_in(self.subject(attempt))}/merge", self._stand_in(("merge", sha))
        return PartlyKnown(
            workflow=file.name or path,
            workflow_ref=f"{self.repo}/{path}@{ref}",
            event_name=event,
            event=self._payload(attempt, action, ref),
            ref=ref,
            ref_name=ref.split("/", 2)[2],
            ref_type="tag" if is_tag else "branch",
            sha=sha,
            head_ref=attempt.branch if attempt.is_for_pull_request else "",
            base_ref=self.default_branch if attempt.is_for_pull_request else "",
            run_id=str(attempt.run_id),
            run_number=self._stand_in(attempt.run_id),
            run_attempt=str(attempt.number),
            repository=self.repo,
            repository_owner=self.repo.partition("/")[0],
            actor=attempt.actor or UNKNOWN,
        )

    def _payload(self, attempt: Attempt, action: str | None, ref: str) -> PartlyKnown:
        event = attempt.event
        repository = PartlyKnown(full_name=self.repo, default_branch=self.default_branch)
        payload = PartlyKnown(_NO_PARTS, repository=repository)
        if event == "push":
            payload.update(ref=ref, after=attempt.head_sha, head_commit=PartlyKnown(id=attempt.head_sha))
        elif event in PULL_REQUEST_EVENTS:
            number, owner = self._stand_in(self.subject(attempt)), (attempt.head_repo or "").partition("/")[0]
            source = PartlyKnown(full_name=attempt.head_repo, fork=attempt.head_repo != self.repo)
            head = PartlyKnown(ref=attempt.branch, sha=attempt.head_sha, label=f"{owner}:{attempt.branch}", repo=source)
            payload.update(action=action or UNKNOWN, number=number if attempt.is_for_pull_request else None)
            payload.update(pull_request=PartlyKnown(number=number, id=number, head=head))
        elif event in ISSUE_EVENTS:
            number = self._stand_in(self.subject(attempt))
            payload.update(action=UNKNOWN, issue=PartlyKnown(number=number, id=number))
            payload.update(comment=PartlyKnown(id=self._stand_in(attempt.run_id)))
        elif event == "merge_group":
            payload.update(action="checks_requested", merge_group=PartlyKnown(head_ref=ref, head_sha=attempt.head_sha))
        elif event == "release":
            payload.update(action=UNKNOWN, release=PartlyKnown(tag_name=attempt.branch))
        elif event in ("schedule", "workflow_dispatch"):
            payload["schedule" if event == "schedule" else "inputs"] = UNKNOWN
        else:
            payload.update({"action": UNKNOWN, event: UNKNOWN})
        return payload

    def _stand_in(self, what: Hashable) -> str:
        return self._stand_ins.setdefault(what, f"\x01{len(self._stand_ins)}\x02")

    def _merge_beside(self, attempt: Attempt) -> Attempt | None:
        at = attempt.created_at
        return next(started_between(self._pushes, at - _MERGE_SECONDS, at + _MERGE_SECONDS), None)

    def _tip(self, attempt: Attempt) -> str:
        """Stands in for the default branch's newest commit."""
        latest = self._merge_beside(attempt) or self._latest_pushes.get(attempt.run_id)
        return latest.head_sha if latest and latest.head_sha else self._stand_in("tip")

    @cached_property
    def _pushes(self) -> list[Attempt]:
        return [
            one for one in self.attempts if (one.event, one.number) == ("push", 1) and self.is_on_default_branch(one)
        ]

    @cached_property
    def _latest_pushes(self) -> dict[int, Attempt | None]:
        pushes, latest = set(self._pushes), None
        before: dict[int, Attempt | None] = {}
        for attempt in self.attempts:
            latest = attempt if attempt in pushes else latest
            before.setdefault(attempt.run_id, latest)
        return before

    @cached_property
    def _first_on_commits(self) -> dict[Hashable, int]:
        return self._first_runs(_commit)

    @cached_property
    def _first_on_lanes(self) -> dict[Hashable, int]:
        return self._first_runs(_lane)

    def _first_runs(self, key: Callable[[Attempt], Hashable]) -> dict[Hashable, int]:
        newest_first = sorted(self.attempts, key=attrgetter("created_at", "run_id"), reverse=True)
        return {key(attempt): attempt.run_id for attempt in newest_first}

    @cached_property
    def _numbers(self) -> dict[tuple[Subject | None, str | None], int]:
        return {(self.subject(one), one.title): one.pull_request for one in self.attempts if one.pull_request}

    @cached_property
    def _pull_requests_by_title(self) -> dict[str | None, Subject | None]:
        return {one.title: self.subject(one) for one in self.attempts if one.event in PULL_REQUEST_EVENTS and one.title}


def _actions(file: WorkflowFile, event: str) -> Sequence[str]:
    settings = file.triggers.get(event)
    return _texts(settings["types"]) if isinstance(settings, dict) and "types" in settings else _DEFAULT_ACTIONS


def _texts(value: Value) -> list[str]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]
