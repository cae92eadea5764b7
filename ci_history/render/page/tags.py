"""How a figure leads to its attempts: each listed attempt has tags, and a link names the tags to filter by.

Tags are made up here, so no stranger's name ever reaches the script as anything but text.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count

from ci_history.analysis.replacements import Replacement
from ci_history.app.cut_short import CutShort
from ci_history.causes.vocabulary import Cause
from ci_history.queries.attempts import AttemptKey

HIDDEN_TIMEOUT = "hidden"
UNLISTED = "none"  # No attempt has this tag.


@dataclass(frozen=True)
class Runs:
    """A link to some of the listed attempts."""

    filter: str  # Spaces divide it into terms that must all hold. In a term, any tag between "|" will do.
    label: str
    total: int  # The list may have fewer, as it keeps only the newest.


def any_of(*tags: str) -> str:
    """Sorts them, since some come from sets and the same history should give the same page."""
    return "|".join(sorted(tags))


class Tags:
    def __init__(self, listed: list[CutShort], replacements: dict[AttemptKey, Replacement]) -> None:
        self._replacements = replacements
        self._by_job = {job.id: one.attempt.key for one in listed for job in one.jobs}
        self._given: dict[AttemptKey, list[str]] = defaultdict(list)
        self._numbers = count()
        names = sorted({one.attempt.repo for one in listed})
        self._repos = {name: f"r{number}" for number, name in enumerate(names)}
        workflows = sorted({(one.attempt.repo, one.attempt.workflow_id) for one in listed})
        self._workflows = {workflow: f"w{number}" for number, workflow in enumerate(workflows)}

    def repo(self, name: str) -> str:
        return self._repos.get(name, UNLISTED)

    def workflow(self, repo: str, workflow_id: int) -> str:
        return self._workflows.get((repo, workflow_id), UNLISTED)

    def new(self, attempts: Iterable[AttemptKey]) -> str:
        """Gives these attempts a tag of their own."""
        tag = f"t{next(self._numbers)}"
        for key in set(attempts):
            self._given[key].append(tag)
        return tag

    def attempts_of(self, job_ids: Iterable[int]) -> set[AttemptKey]:
        """Finds the listed attempts in which these jobs were at fault."""
        return {self._by_job[job_id] for job_id in job_ids if job_id in self._by_job}

    def replacement(self, one: CutShort) -> Replacement | None:
        return self._replacements.get(one.attempt.key) if one.cause is Cause.CONCURRENCY else None

    def of(self, one: CutShort) -> str:
        """Call this last, once every part of the page has asked for its tags."""
        attempt = one.attempt
        tags = [one.cause, self.repo(attempt.repo), self.workflow(attempt.repo, attempt.workflow_id)]
        tags += self._given[attempt.key]
        if replacement := self.replacement(one):
            tags.append(replacement)
        if one.is_hidden_timeout:
            tags.append(HIDDEN_TIMEOUT)
        return " ".join(tags)
