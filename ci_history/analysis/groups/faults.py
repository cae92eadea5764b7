"""Classes a cancel by how its victim and its culprit are related. Real cancels and replayed ones are classed alike."""

from enum import Enum, auto
from functools import cache, cached_property

from ci_history.analysis.grouping import grouped
from ci_history.analysis.history import History
from ci_history.causes.model import Attempt, started_between
from ci_history.causes.successors import SECONDS_AFTER
from ci_history.times import MINUTE
from ci_history.workflows.deploys import DeploySign, deploy_sign
from ci_history.workflows.events import ISSUE_EVENTS, PULL_REQUEST_EVENTS, Subject
from ci_history.workflows.keys import Keys, Membership, Site

# On a side branch, an older commit that comes later than this was pushed on purpose.
_LATE_EVENT_SECONDS = 5 * MINUTE
_HAVE_NO_COMMIT_OF_THEIR_OWN = (*ISSUE_EVENTS, "merge_group")


class Fault(Enum):
    NONE = auto()  # The run was outdated, had nothing to do, or waited where only the newest matters.
    OTHER_SUBJECT = auto()  # The culprit was for another pull request, issue, queue entry or branch.
    OTHER_WORKFLOW = auto()
    OWN_JOBS = auto()
    OTHER_OCCASION = auto()  # One of the two was a schedule, a release, a tag or the like.
    OLDER_COMMIT = auto()
    RE_RUN = auto()
    SAME_COMMIT = auto()
    NEWER_PUSH = auto()
    DROPPED_WAITER = auto()
    UNCLEAR = auto()


class Relations:
    def __init__(self, history: History, keys: Keys) -> None:
        self._history = history
        self._events = history.events
        self._keys = keys
        self._signs: dict[Site, DeploySign | None] = {}
        self._always_skipped = cache(self._find_always_skipped)

    def fault(self, victim: Attempt, culprit: Attempt | None, at: int, lock: Site | None = None) -> Fault:
        """`lock` is set where the victim lost its place in the wait for one."""
        is_own = culprit is not None and culprit.run_id == victim.run_id
        if (not is_own and self.outdated_by(victim, at + SECONDS_AFTER)) or not self.has_work(victim):
            return Fault.NONE
        if culprit is None:
            return Fault.UNCLEAR
        is_same_lane = (culprit.workflow_branch, culprit.event) == (victim.workflow_branch, victim.event)
        if is_same_lane and not self._history.workflows[victim.workflow_id].has_file:
            return Fault.NONE  # GitHub's own workflows, such as that of Pages, need only their newest run.
        is_newer_push = is_same_lane and victim.event == "push" and victim.head_sha != culprit.head_sha
        if is_newer_push and culprit.number == 1 and not self.is_older_commit(culprit, victim):
            return Fault.NONE if lock and self.deploy_sign(lock) else Fault.NEWER_PUSH
        if lock:
            return Fault.DROPPED_WAITER
        return Fault.OWN_JOBS if is_own else self._between_runs(victim, culprit)

    def lock(self, keys: Keys, waiter: Membership, newcomer: Membership) -> Site | None:
        """A group that does not cancel is a lock if it may deploy, or if its key is the same for every run."""
        if newcomer.cancels is not False:
            return None
        key = keys.groups(waiter.site.path)[waiter.site].key.replace(" ", "")
        is_constant = "${{" not in key.replace("${{github.workflow}}", "").replace("${{github.repository}}", "")
        return waiter.site if is_constant or self.deploy_sign(waiter.site) else None

    def deploy_sign(self, site: Site) -> DeploySign | None:
        if site not in self._signs:
            self._signs[site] = deploy_sign(self._keys.files, self._events.repo, *site)
        return self._signs[site]

    def outdated_by(self, attempt: Attempt, until: int) -> Attempt | None:
        """Finds the first run, up to that moment, that made this one's result pointless."""
        subject = self._events.subject(attempt)
        if subject is None:
            return None
        for other in started_between(self._by_subject[subject], attempt.created_at, until):
            is_later = (other.created_at, other.run_id) > (attempt.created_at, attempt.run_id)
            if is_later and self._outdates(other, attempt):
                return other
        return None

    def is_older_commit(self, culprit: Attempt, victim: Attempt) -> bool:
        if not culprit.committed_at or not victim.committed_at or culprit.committed_at >= victim.committed_at:
            return False
        return (
            self._events.is_on_default_branch(victim) or culprit.created_at - victim.created_at <= _LATE_EVENT_SECONDS
        )

    def is_main_work(self, attempt: Attempt) -> bool:
        """Whether it is a commit's first run, or a command's. An outdated label's run or re-run may finish."""
        if attempt.number > 1:
            return False
        if attempt.is_for_pull_request:
            return self._events.is_first_on_its_commit(attempt)
        return attempt.event in ("push", "issue_comment")

    def has_work(self, attempt: Attempt) -> bool:
        """A run that was cancelled before any job ran would have been skipped, if all of its like were."""
        if attempt.ran_a_job or attempt.conclusion not in ("cancelled", "skipped"):
            return True
        return attempt.conclusion != "skipped" and self._like(attempt) not in self._always_skipped(attempt.workflow_id)

    def occasion(self, attempt: Attempt) -> str:
        return "tag" if attempt.event == "push" and self._is_tag(attempt) else attempt.event

    def _between_runs(self, victim: Attempt, culprit: Attempt) -> Fault:
        if victim.workflow_id != culprit.workflow_id:
            return Fault.OTHER_WORKFLOW
        pair = victim, culprit
        is_same_subject = self._events.subject(victim) == self._events.subject(culprit)
        have_topics = any(one.event in (*PULL_REQUEST_EVENTS, *_HAVE_NO_COMMIT_OF_THEIR_OWN) for one in pair)
        occasions = {self.occasion(one) for one in pair}
        if not is_same_subject:
            return Fault.OTHER_SUBJECT if have_topics or occasions == {"push"} else Fault.OTHER_OCCASION
        if len(occasions) > 1 and not have_topics:
            return Fault.OTHER_OCCASION
        if culprit.number > 1:
            return Fault.RE_RUN
        if victim.head_sha == culprit.head_sha or any(one.event in ISSUE_EVENTS for one in pair):
            return Fault.SAME_COMMIT if have_topics or occasions == {"push"} else Fault.UNCLEAR
        return Fault.OLDER_COMMIT if self.is_older_commit(culprit, victim) else Fault.UNCLEAR

    def _outdates(self, other: Attempt, attempt: Attempt) -> bool:
        if attempt.event in ISSUE_EVENTS:
            is_like = (other.workflow_id, other.event) == (attempt.workflow_id, attempt.event)
            return is_like and other.conclusion != "skipped"
        if other.event in ISSUE_EVENTS:
            return False
        if other.head_sha != attempt.head_sha:
            return not self.is_older_commit(other, attempt)
        return other.workflow_id == attempt.workflow_id and self._action(other) == "closed"

    def _is_tag(self, attempt: Attempt) -> bool:
        return self._events.is_tag(attempt, self._keys.file_of(attempt))

    def _action(self, attempt: Attempt) -> str | None:
        file = self._keys.file_of(attempt) if attempt.is_for_pull_request else None
        return self._events.action(attempt, file) if file else None

    def _like(self, attempt: Attempt) -> tuple[str, bool]:
        is_repeat = attempt.is_for_pull_request and not self._events.is_first_on_its_commit(attempt)
        return attempt.event, is_repeat

    def _find_always_skipped(self, workflow_id: int) -> set[tuple[str, bool]]:
        attempts = [one for one in self._events.attempts if one.workflow_id == workflow_id]
        skipped = {self._like(one) for one in attempts if one.conclusion == "skipped"}
        ran = (
            one for one in attempts if one.conclusion != "skipped" and (one.ran_a_job or one.conclusion == "success")
        )
        return skipped and skipped.difference(map(self._like, ran))

    @cached_property
    def _by_subject(self) -> dict[Subject | None, list[Attempt]]:
        return grouped((attempt for attempt in self._events.attempts if attempt.number == 1), self._events.subject)
