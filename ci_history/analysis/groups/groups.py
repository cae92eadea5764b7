"""One repository's runs and groups: the cancels that really happened, and trials of the same runs under other keys."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from ci_history.analysis.grouping import grouped
from ci_history.analysis.groups.faults import Fault, Relations
from ci_history.analysis.groups.replay import Cut, Entry, Hold, replay
from ci_history.analysis.groups.work import JobsOf, Work
from ci_history.analysis.history import History
from ci_history.causes.model import Attempt, started_between
from ci_history.causes.replacements import Replacement
from ci_history.causes.successors import SECONDS_AFTER, SECONDS_BEFORE
from ci_history.causes.vocabulary import Cause
from ci_history.workflows.files import ParsedFiles
from ci_history.workflows.keys import Keys, Membership, Site


class Cancel(NamedTuple):
    victim: Attempt
    culprit: Attempt | None
    fault: Fault
    site: Site | None = None  # This is the group that joined the two, where today's file explains it.


class Trial(NamedTuple):
    """What some workflows' runs would have met with under one set of keys."""

    keys: Keys
    workflow_ids: Collection[int]
    cuts: Mapping[Attempt, Cut]
    faults: Mapping[Attempt, Fault]  # This has the victims whose result was still wanted.
    unknown: Collection[Attempt]  # Their keys need more than a run shows.


class Groups:
    def __init__(self, history: History, files: ParsedFiles, jobs_of: JobsOf) -> None:
        self.history = history
        self.keys = Keys(history.events, history.paths, files)
        self.relations = Relations(history, self.keys)
        self._jobs_of = jobs_of
        self._work: dict[int, Work] = {}

    def under(self, files: ParsedFiles) -> "Groups":
        """Gives the same runs, with another copy of the files."""
        other = Groups(self.history, files, self._jobs_of)
        other._work = self._work
        return other

    def work(self, workflow_id: int) -> Work:
        if workflow_id not in self._work:
            attempts = self.history.unfiltered_by_workflow.get(workflow_id, [])
            self._work[workflow_id] = Work(attempts, self._jobs_of, self.history.as_of)
        return self._work[workflow_id]

    @cached_property
    def cancels(self) -> list[Cancel]:
        """The cancels that really happened, whatever the filters."""
        until = self.history.period.until
        return [self.cancel(one) for one in self.history.events.attempts if one.was_replaced and one.created_at < until]

    def cancel(self, victim: Attempt) -> Cancel:
        at, successor = victim.stopped_at or victim.last_seen_at, self._successor(victim)
        if victim.replacement == Replacement.ROUTINE and not (successor and self._may_be_older(successor, victim)):
            return Cancel(victim, successor, Fault.NONE)
        culprit = successor if _is_believable(victim, successor) else self._likeliest(victim, at)
        for suspect in filter(None, dict.fromkeys([successor, culprit, victim])):
            if meeting := self._meeting(victim, suspect):
                own, theirs = meeting
                lock = self.relations.lock(self.keys, own, theirs) if self._was_waiting(victim, own) else None
                return Cancel(victim, suspect, self.relations.fault(victim, suspect, at, lock), own.site)
        return Cancel(victim, culprit, self.relations.fault(victim, culprit, at))

    def key_has_changed(self, victim: Attempt) -> bool:
        """Whether its file has changed since, and no longer gives the key that GitHub named."""
        if not victim.concurrency_group or not self.keys.file_of(victim) or self.keys.ran_under_its_file(victim):
            return False
        own = self._memberships(victim, only_cancelled=True)
        return all(one.is_known and not one.fits(victim.concurrency_group) for one in own)

    def trial(self, keys: Keys, workflow_ids: Collection[int]) -> Trial:
        entries, unknown = [], set()
        for work in map(self.work, workflow_ids):
            for attempt in work.attempts:
                entry, is_known = self._entry(keys, work, attempt)
                entries.append(entry)
                if not is_known:
                    unknown.add(attempt)
        entries.sort(key=lambda entry: (entry.attempt.started_at, entry.attempt.run_id))
        cuts = {victim: cut for victim, cut in replay(entries).items() if victim.conclusion}
        faults = {}
        for victim, cut in cuts.items():
            lock = self.relations.lock(keys, cut.victims_group, cut.culprits_group) if cut.was_waiting else None
            if (fault := self.relations.fault(victim, cut.culprit, cut.at, lock)) is not Fault.NONE:
                faults[victim] = fault
        return Trial(keys, workflow_ids, cuts, faults, unknown)

    def neighbours(self, paths: Collection[str], *copies: Keys) -> list[int]:
        """Names the workflows that use these files, and those whose runs could meet theirs in a group."""
        with_groups = [
            workflow_id
            for workflow_id in self.history.unfiltered_by_workflow
            if (path := self.history.paths[workflow_id]) in paths
            or any(_may_have_groups(keys.files, path) for keys in copies)
        ]
        starts = {
            workflow_id: {start for keys in copies for start in keys.key_starts(self.history.paths[workflow_id])}
            for workflow_id in with_groups
        }
        users = [one for one in with_groups if any(keys.reaches(self.history.paths[one], paths) for keys in copies)]
        own = {start for workflow_id in users for start in starts[workflow_id]}
        return [
            workflow_id
            for workflow_id in with_groups
            if workflow_id in users or any(a.startswith(b) or b.startswith(a) for a in own for b in starts[workflow_id])
        ]

    def _entry(self, keys: Keys, work: Work, attempt: Attempt) -> tuple[Entry, bool]:
        """Gives a run's entry for a replay, and whether all of its groups are known."""
        if keys.file_of(attempt) is None:
            return Entry(attempt, 0, None), False
        group, is_known = keys.of_run(attempt), True
        holds: Sequence[Hold] = ()
        if keys.has_job_groups(attempt):
            jobs = work.jobs(attempt)
            routed = [(job, groups) for job in jobs or () if (groups := keys.of_job(attempt, job.name)) is not None]
            is_known = jobs == [] or bool(routed)
            # All the jobs of one call hold its group together.
            spans: dict[Membership, list[int]] = defaultdict(list)
            for job, groups in routed:
                for membership in groups:
                    spans[membership] += [job.offset, job.offset + job.seconds]
            holds = [Hold(membership, min(times), max(times) - min(times)) for membership, times in spans.items()]
        is_known &= all(one.is_known for one in (group, *(hold.membership for hold in holds)) if one)
        return Entry(attempt, work.seconds(attempt), group, holds), is_known

    def _successor(self, victim: Attempt) -> Attempt | None:
        attempts = self._by_run.get(victim.replaced_by or 0, [])
        in_time = [one for one in attempts if one.started_at <= (victim.stopped_at or 0) + SECONDS_AFTER]
        return in_time[-1] if in_time else next(iter(attempts), None)

    def _may_be_older(self, successor: Attempt, victim: Attempt) -> bool:
        return successor.number > 1 or self.relations.is_older_commit(successor, victim)

    def _likeliest(self, victim: Attempt, at: int) -> Attempt | None:
        """Where timing names no single run, any of those that tie shows what kind of cancel it was."""
        if victim.replacement == Replacement.UNCLEAR and (victim.replaced_by or victim.run_seconds != 0):
            return None
        nearby = started_between(self.history.events.attempts, victim.started_at, at + SECONDS_AFTER)
        others = (other for other in nearby if other.run_id != victim.run_id)
        if victim.replacement == Replacement.UNCLEAR:  # It was replaced while pending, by some workflow on its commit.
            return next(
                (one for one in others if one.head_sha == victim.head_sha and one.started_at >= at - SECONDS_BEFORE),
                None,
            )
        wants_same_commit = victim.replacement == Replacement.SAME_COMMIT
        on_its_branch = (other for other in others if other.workflow_branch == victim.workflow_branch)
        return next((one for one in on_its_branch if (one.head_sha == victim.head_sha) == wants_same_commit), None)

    def _meeting(self, victim: Attempt, culprit: Attempt) -> tuple[Membership, Membership] | None:
        """Finds the group that today's files put both in, if it can be the one that GitHub named."""
        if self.keys.file_of(victim) is None or self.keys.file_of(culprit) is None:
            return None
        if culprit is victim and not self.keys.has_job_groups(victim):
            return None
        theirs = self._memberships(culprit, only_cancelled=False)
        for own in self._memberships(victim, only_cancelled=True):
            for other in theirs if own.fits(victim.concurrency_group) else ():
                if own.is_shared_with(other) and (culprit is not victim or other.holder != own.holder):
                    return own, other
        return None

    def _memberships(self, attempt: Attempt, *, only_cancelled: bool) -> list[Membership]:
        found = [self.keys.of_run(attempt)]
        if self.keys.has_job_groups(attempt):
            work = self.work(attempt.workflow_id)
            names = [job.name for job in work.jobs(attempt) or ()]
            if only_cancelled:
                names = [job.name for job in work.stored_jobs.get(attempt.key, ()) if job.cause == Cause.CONCURRENCY]
            found += [membership for name in names for membership in self.keys.of_job(attempt, name) or ()]
        return [membership for membership in found if membership]

    def _was_waiting(self, victim: Attempt, own: Membership) -> bool:
        if not own.holder:
            return not victim.ran_a_job
        jobs = self.work(victim.workflow_id).stored_jobs.get(victim.key, ())
        return not any(job.started_at and own in (self.keys.of_job(victim, job.name) or ()) for job in jobs)

    @cached_property
    def _by_run(self) -> dict[int, list[Attempt]]:
        return grouped(self.history.events.attempts, attrgetter("run_id"))


def _is_believable(victim: Attempt, successor: Attempt | None) -> bool:
    """The public class has already weighed whether a successor from elsewhere is more than a bystander."""
    if successor is None:
        return False
    is_vouched_for = victim.replacement in (Replacement.SAME_COMMIT, Replacement.OTHER_RUN)
    return is_vouched_for or (successor.workflow_branch == victim.workflow_branch and not victim.is_from_deleted_fork)


def _may_have_groups(files: ParsedFiles, path: str) -> bool:
    """Looks at the bare text, which spares most files the parsing."""
    return files.mentions(path, b"concurrency") or files.mentions(path, b".github/workflows/")
