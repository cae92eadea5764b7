"""Holds the stored runs of a job to each time limit that an edit changes, the job's own or a step's."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from ci_history.analysis.history import History
from ci_history.analysis.review.change import LIMIT, MOST_EXAMPLES, ReviewedChange, ReviewVerdict, minutes_sentence
from ci_history.analysis.timing import sizing
from ci_history.analysis.timing.judge import Judgement
from ci_history.analysis.timing.overruns import Reading
from ci_history.causes.vocabulary import Cause
from ci_history.links import run_url
from ci_history.queries.executions import Execution, JobKey, Steps
from ci_history.times import MINUTE
from ci_history.words import count, duration
from ci_history.workflows.comparison import FileComparison, end_of, paired_steps, sources
from ci_history.workflows.keys import Site
from ci_history.workflows.model import DEFAULT_MINUTES, JobDefinition, Setting, StepDefinition
from ci_history.workflows.steps import find_step
from ci_history.workflows.tracing import MAX_MINUTES, Route, limit_minutes

_NO_STEP_LIMIT = MAX_MINUTES
_LOOKS_LIKE_A_SETTING = re.compile("time.?out|concurrency", re.IGNORECASE)


@dataclass(frozen=True)
class StoredJobs:
    keys: Iterable[JobKey]
    runs_of: Callable[[JobKey], Sequence[Execution]]
    steps: Steps
    judgements: Callable[[], Sequence[Judgement]]  # Only a raised limit needs these.


@dataclass(frozen=True)
class _Limit:
    """The place of one limit, whether or not one is written there."""

    job: JobDefinition
    step: StepDefinition | None = None

    @property
    def setting(self) -> Setting | None:
        return (self.step or self.job).limit

    @property
    def written(self) -> str:
        return str(self.setting.value) if self.setting else ""

    def minutes(self, routes: Iterable[Route]) -> set[int | None]:
        """None stands for a value that the files alone do not decide."""
        if self.job.uses:  # The job has moved to another repository's file.
            return {None}
        if self.setting is None:
            return {_NO_STEP_LIMIT if self.step else DEFAULT_MINUTES}
        return {limit_minutes(self.setting, route[-1][1].contexts) for route in routes}

    def shown(self, routes: Iterable[Route]) -> str:
        values = self.minutes(routes)
        if self.setting is None or None in values:
            return self.written or ("unknown" if self.job.uses else "none")
        return " or ".join(map(str, sorted(filter(None, values)))) + " min"


class _Try(NamedTuple):
    run: Execution
    seconds: int  # These are the job's, or the step's.
    old_seconds: int
    new_seconds: int


def review_limits(edit: FileComparison, history: History, stored: StoredJobs) -> Iterator[ReviewedChange]:
    names: dict[Site, dict[JobKey, Route]] = defaultdict(dict)
    for key in stored.keys:
        path = history.paths[key[0]]
        if path in edit.old_files and (route := edit.old_route(path, key[1])):
            names[end_of(route)][key] = route
    old_sites = {new: old for old, new in edit.sites.items()}
    for path, file in edit.new_files.items():
        for job in file.jobs.values():
            site = Site(path, job.key)
            old_site = old_sites.get(site)
            old_job = edit.job_before(old_site) if old_site else None
            if job.uses and not (old_job and old_job.limit):
                yield from _passed_elsewhere(site, job, old_job) if site in edit.new_routes else ()
                continue
            for old, new in _limit_pairs(old_job, job):
                review = _LimitReview(edit, history, stored, site, new)
                if old_site is None or old is None:
                    yield from [review.without_history()] if new.setting else ()
                elif review.has_changed(old_site, old):
                    yield review.on_history(old_site, old, names[old_site])


def _limit_pairs(old: JobDefinition | None, new: JobDefinition) -> Iterator[tuple[_Limit | None, _Limit]]:
    yield _Limit(old) if old and not old.uses else None, _Limit(new)
    old_steps = {index: _Limit(old, old.steps[was]) for was, index in paired_steps(old, new).items()} if old else {}
    for step in new.steps:
        yield old_steps.get(step.index), _Limit(new, step)


def _passed_elsewhere(site: Site, job: JobDefinition, old: JobDefinition | None) -> Iterator[ReviewedChange]:
    """Only its name shows that an input of another repository's workflow is a limit or a key."""
    before = old.inputs if old else {}
    for name in sorted(filter(_LOOKS_LIKE_A_SETTING.search, {*before, *job.inputs})):
        if before.get(name) != job.inputs.get(name):
            summary = f"{job.key}: its input {name} has changed. Not judged: the file that it calls is not here."
            setting = "concurrency" if "concurrency" in name.lower() else LIMIT
            yield ReviewedChange(site.path, job.line, job.key, None, setting, ReviewVerdict.UNKNOWN, summary)


class _LimitReview:
    def __init__(self, edit: FileComparison, history: History, stored: StoredJobs, site: Site, new: _Limit) -> None:
        self._edit, self._history, self._stored, self._site, self._new = edit, history, stored, site, new
        self._routes = edit.new_routes.get(site, [])
        step = new.step
        self._step_name = (step.name or f"Run {step.uses or step.run or ''}".partition("\n")[0]) if step else None
        self._subject = new.job.key + (f', step "{self._step_name}"' if step else "")

    def has_changed(self, old_site: Site, old: _Limit) -> bool:
        edit, new = self._edit, self._new
        if "${{" not in old.written + new.written:
            return old.written != new.written or bool(new.job.uses)
        old_routes = edit.old_routes.get(old_site, [])
        if None in old.minutes(old_routes) | new.minutes(self._routes):
            drawn_on = sources(old.written, old_routes, edit.old_files)
            if old.written != new.written or drawn_on != sources(new.written, self._routes, edit.new_files):
                return True
        is_new_value = not new.minutes(self._routes) <= old.minutes(old_routes)
        return is_new_value or any(not new.minutes(edit.counterparts(one)) <= old.minutes([one]) for one in old_routes)

    def without_history(self) -> ReviewedChange:
        what = "step" if self._new.step else "job"
        summary = f"limit {self._new.shown(self._routes)}. Not judged: the {what} is new, so no run shows its length."
        return self._change(ReviewVerdict.UNKNOWN, summary)

    def on_history(self, old_site: Site, old: _Limit, names: Mapping[JobKey, Route]) -> ReviewedChange:
        was, now = old.shown(self._edit.old_routes.get(old_site, [])), self._new.shown(self._routes)
        opening = f"limit {was.removesuffix(' min') if now.endswith(' min') else was} → {now}."
        tries, undecided = self._tries(old, names)
        ended = [one for one in tries if one.run.conclusion in ("success", "failure") and not one.run.timed_out]
        # A run that outlasted the old limit as well had another file, so this edit changes nothing for it.
        cut = [one for one in tries if one.new_seconds < min(one.seconds, one.old_seconds)]
        cut = [one for one in cut if one.run.timed_out or one.seconds <= one.old_seconds + sizing.GRACE_SECONDS]
        stopped = sorted(set(cut).intersection(ended), reverse=True)
        lost = [one for one in stopped if one.run.passed]
        spared, hung = self._given_more_time(tries)
        judged = sum(one.run.conclusion in ("success", "failure") or one.run.timed_out for one in tries)
        if not judged:
            reason = "its value cannot be worked out from the files" if undecided else "it has no run in this period"
            return self._change(ReviewVerdict.UNKNOWN, f"{opening} Not judged: {reason}.")
        greens = [one for one in ended if one.run.passed]
        sentences = [
            opening,
            _harm(lost, greens) if lost else _longest(greens, is_sure=not undecided),
            f"{count(len(stopped) - len(lost), 'failing run')} would have been cut short." if stopped != lost else "",
            f"About {count(len(spared), 'timed-out run')} would have gone on." if spared else "",
            f"{count(len(hung), 'run')} hung, and would only have hung for longer." if hung else "",
            minutes_sentence(self._added_seconds(cut, spared, hung)),
            *self._doubts(old, names, undecided),
        ]
        verdict = ReviewVerdict.HARM if lost else ReviewVerdict.UNKNOWN if undecided else ReviewVerdict.FINE
        url = self._history.repo.url
        shown = [one.run for one in (lost or stopped or spared)[:MOST_EXAMPLES]]
        examples = [run_url(url, run.run_id, attempt=run.attempt, job_id=run.job_id) for run in shown]
        counts = judged, len(stopped), len(lost), len(spared)
        return self._change(verdict, " ".join(filter(None, sentences)), counts, examples)

    def _added_seconds(self, cut: Sequence[_Try], spared: Sequence[_Try], hung: Sequence[_Try]) -> float:
        """How much longer a spared run needed is not known, so it is taken to use half of what it gains."""
        job_seconds = MINUTE * max(filter(None, _Limit(self._new.job).minutes(self._routes)), default=DEFAULT_MINUTES)

        def gain(one: _Try) -> int:
            return max(0, min(one.new_seconds, job_seconds) - one.old_seconds)

        added = sum(map(gain, hung)) + sum(min(gain(one), one.old_seconds) / 2 for one in spared)
        return added - sum(one.seconds - one.new_seconds for one in cut)

    def _tries(self, old: _Limit, names: Mapping[JobKey, Route]) -> tuple[list[_Try], int]:
        """Also counts the runs for which the new value is not known."""
        history, tries, undecided = self._history, [], 0
        for key, route in names.items():
            runs = [run for run in self._stored.runs_of(key) if history.counts(run.run_id, run.created_at)]
            values = self._new.minutes(others) if (others := self._edit.counterparts(route)) else set()
            if len(values) != 1 or (minutes := values.pop()) is None:
                undecided += len(runs) if others else 0
                continue
            old_minutes = old.minutes([route]).pop() or MAX_MINUTES
            longest = max((run.seconds for run in runs if run.passed), default=0)
            for run, seconds in self._lengths(old, runs):
                cap = sizing.runner_cap(run.runner, longest) or MAX_MINUTES
                tries.append(_Try(run, seconds, min(old_minutes, cap) * MINUTE, min(minutes, cap) * MINUTE))
        return tries, undecided

    def _lengths(self, old: _Limit, runs: Sequence[Execution]) -> list[tuple[Execution, int]]:
        if old.step is None:
            return [(run, run.seconds) for run in runs]
        is_it = cache(lambda name: find_step(old.job, name) is old.step)
        steps = zip(runs, self._stored.steps.of(runs), strict=True)
        return [(run, step.seconds) for run, its_steps in steps for step in its_steps if is_it(step.name)]

    def _given_more_time(self, tries: Sequence[_Try]) -> tuple[list[_Try], list[_Try]]:
        """Gives the runs that this limit stopped and that may now finish, and those that were stuck."""
        cause = Cause.STEP_TIMEOUT if self._new.step else Cause.JOB_TIMEOUT
        hit = [one for one in tries if one.run.cause == cause and one.seconds >= (one.run.limit_seconds or 0)]
        freed = [one for one in hit if one.new_seconds > max(one.old_seconds, one.run.limit_seconds or 0)]
        overruns = (one for judgement in self._stored.judgements() for one in judgement.overruns) if freed else ()
        stuck = {one.run.job_id for one in overruns if one.reading is Reading.STUCK}
        return [one for one in freed if one.run.job_id not in stuck], [one for one in freed if one.run.job_id in stuck]

    def _doubts(self, old: _Limit, names: Iterable[JobKey], undecided: int) -> Iterator[str]:
        if undecided:
            yield f"{count(undecided, 'run')} could not be judged, as the files do not decide the value."
        if not old.step and (gained := len(self._new.job.steps) - len(old.job.steps)) > 0:
            yield f"The job also gains {count(gained, 'step')}, whose length no run shows."
        by_workflow = self._history.by_workflow
        attempts = (one for workflow_id in {key[0] for key in names} for one in by_workflow.get(workflow_id, ()))
        if unfetched := sum(one.is_green_with_unfetched_jobs for one in attempts):
            yield f"{count(unfetched, 'more passing run is', 'more passing runs are')} not fetched yet."

    def _change(
        self,
        verdict: ReviewVerdict,
        summary: str,
        counts: tuple[int, int, int, int] = (0, 0, 0, 0),
        examples: Sequence[str] = (),
    ) -> ReviewedChange:
        new, summary = self._new, f"{self._subject}: {summary}"
        line = (new.setting or new.step or new.job).line
        return ReviewedChange(
            self._site.path, line, new.job.key, self._step_name, LIMIT, verdict, summary, *counts, examples
        )


def _harm(lost: Sequence[_Try], greens: Sequence[_Try]) -> str:
    longest = max(lost, key=lambda one: one.seconds)
    safe = min(sizing.rounded_up(sizing.OVER_LONGEST * longest.seconds), longest.old_seconds // MINUTE)
    return f"{len(lost):,} of {count(len(greens), 'passing run')} would have timed out. Use {safe} or more."


def _longest(greens: Sequence[_Try], *, is_sure: bool) -> str:
    if not greens:
        return "It has no passing run in this period."
    longest = duration(max(one.seconds for one in greens))
    return f"{'Fine: the' if is_sure else 'The'} longest of {count(len(greens), 'passing run')} took {longest}."
