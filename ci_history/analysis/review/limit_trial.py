"""Holds the stored runs of a job to one changed time limit, the job's own or a step's."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from ci_history.analysis.finding import Sighting
from ci_history.analysis.history import History
from ci_history.analysis.review.change import (
    LIMIT,
    MOST_EXAMPLES,
    ReviewedChange,
    ReviewVerdict,
    minutes_sentence,
)
from ci_history.analysis.timing import sizing
from ci_history.analysis.timing.judge import Judgement
from ci_history.analysis.timing.overruns import Reading
from ci_history.causes.vocabulary import Cause
from ci_history.queries.executions import Execution, JobKey, Steps
from ci_history.times import MINUTE
from ci_history.words import count, duration
from ci_history.workflows.comparison import FileComparison, sources
from ci_history.workflows.keys import Site
from ci_history.workflows.model import DEFAULT_MINUTES, JobDefinition, Setting, StepDefinition
from ci_history.workflows.steps import find_step
from ci_history.workflows.tracing import MAX_MINUTES, Route, limit_minutes

_NO_STEP_LIMIT = MAX_MINUTES


@dataclass(frozen=True)
class StoredJobs:
    keys: Iterable[JobKey]
    runs_of: Callable[[JobKey], Sequence[Execution]]
    steps: Steps
    judgements: Callable[[], Sequence[Judgement]]  # Only a raised limit needs these.


@dataclass(frozen=True)
class Limit:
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

    @property
    def ended_by_itself(self) -> bool:
        return self.run.conclusion in ("success", "failure") and not self.run.timed_out


class LimitTrial:
    def __init__(self, edit: FileComparison, history: History, stored: StoredJobs, site: Site, new: Limit) -> None:
        self._edit, self._history, self._stored, self._site, self._new = edit, history, stored, site, new
        self._routes = edit.new_routes.get(site, [])
        step = new.step
        self._step_name = (step.name or f"Run {step.uses or step.run or ''}".partition("\n")[0]) if step else None
        self._subject = new.job.key + (f', step "{self._step_name}"' if step else "")

    def has_changed(self, old_site: Site, old: Limit) -> bool:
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

    def on_history(self, old_site: Site, old: Limit, names: Mapping[JobKey, Route]) -> ReviewedChange:
        was, now = old.shown(self._edit.old_routes.get(old_site, [])), self._new.shown(self._routes)
        opening = f"limit {was.removesuffix(' min') if now.endswith(' min') else was} → {now}."
        tries, undecided = self._tries(old, names)
        judged, outlasting = _judgeable(tries)
        greens = [one for one in judged if one.run.passed]
        cut = [one for one in tries if one.new_seconds < min(one.seconds, one.old_seconds)]
        stopped = sorted((one for one in cut if one.ended_by_itself), reverse=True)
        lost = [one for one in stopped if one.run.passed]
        spared, hung = self._given_more_time(tries)
        doubts = list(self._doubts(names, tries, greens, undecided))
        too_low = f"{count(outlasting, 'passing run')} took longer than even the new limit." if outlasting else ""
        if not judged:
            reason = " ".join(filter(None, [too_low, *doubts])) or "It has no run in this period."
            return self._change(ReviewVerdict.UNKNOWN, f"{opening} Not judged. {reason}")
        verdict = ReviewVerdict.HARM if lost else ReviewVerdict.UNKNOWN if doubts else ReviewVerdict.FINE
        gained = 0 if old.step else len(self._new.job.steps) - len(old.job.steps)
        sentences = [
            opening,
            _harm(lost, greens) if lost else _longest(greens, is_sure=not doubts),
            f"{count(len(stopped) - len(lost), 'failing run')} would have been cut short." if stopped != lost else "",
            f"About {count(len(spared), 'timed-out run')} would have gone on." if spared else "",
            f"{count(len(hung), 'run')} hung, and would only have hung for longer." if hung else "",
            minutes_sentence(self._added_seconds(cut, spared, hung)),
            f"The job also gains {count(gained, 'step')}, whose length no run shows." if gained > 0 else "",
            too_low,
            *doubts,
        ]
        shown = [one.run for one in (lost or stopped or spared)[:MOST_EXAMPLES]]
        examples = [self._history.url(Sighting.of_job(run)) for run in shown]
        counts = len(judged), len(stopped), len(lost), len(spared)
        return self._change(verdict, " ".join(filter(None, sentences)), counts, examples)

    def _added_seconds(self, cut: Sequence[_Try], spared: Sequence[_Try], hung: Sequence[_Try]) -> float:
        """How much longer a spared run needed is not known, so it is taken to use half of what it gains."""
        job_seconds = MINUTE * max(filter(None, Limit(self._new.job).minutes(self._routes)), default=DEFAULT_MINUTES)

        def gain(one: _Try) -> int:
            return max(0, min(one.new_seconds, job_seconds) - one.old_seconds)

        added = sum(map(gain, hung)) + sum(min(gain(one), one.old_seconds) / 2 for one in spared)
        return added - sum(one.seconds - one.new_seconds for one in cut)

    def _tries(self, old: Limit, names: Mapping[JobKey, Route]) -> tuple[list[_Try], int]:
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

    def _lengths(self, old: Limit, runs: Sequence[Execution]) -> list[tuple[Execution, int]]:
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

    def _doubts(
        self, names: Iterable[JobKey], tries: Sequence[_Try], greens: Sequence[_Try], undecided: int
    ) -> Iterator[str]:
        """Gives what keeps the change from being called fine."""
        if undecided:
            yield f"For {count(undecided, 'run')}, the files do not decide the value."
        lowered_to = min((one.new_seconds for one in tries if one.new_seconds < one.old_seconds), default=0)
        if tries and not lowered_to:
            return
        by_workflow = self._history.by_workflow
        attempts = (one for workflow_id in {key[0] for key in names} for one in by_workflow.get(workflow_id, ()))
        long_enough = (one for one in attempts if one.last_seen_at - one.started_at > lowered_to)
        if unfetched := sum(one.is_green_with_unfetched_jobs for one in long_enough):
            runs = count(unfetched, "passing run")
            yield f"It might stop {runs} whose jobs are not fetched yet. Sync, and review again."
        elif lowered_to and not greens:
            yield "It has no passing run in this period."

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


def _judgeable(tries: Sequence[_Try]) -> tuple[list[_Try], int]:
    """Also counts the greens that outlasted even a raised limit. They had another file, and lose nothing by it."""
    finished = [one for one in tries if one.ended_by_itself or one.run.timed_out]
    judged = [
        one
        for one in finished
        if not (one.run.passed and one.old_seconds <= one.new_seconds < one.seconds - sizing.GRACE_SECONDS)
    ]
    return judged, len(finished) - len(judged)


def _harm(lost: Sequence[_Try], greens: Sequence[_Try]) -> str:
    longest = max(lost, key=lambda one: one.seconds)
    safe = sizing.rounded_up(sizing.OVER_LONGEST * longest.seconds)
    if longest.seconds <= longest.old_seconds:
        safe = min(safe, longest.old_seconds // MINUTE)
    return f"{len(lost):,} of {count(len(greens), 'passing run')} would have timed out. Use {safe} or more."


def _longest(greens: Sequence[_Try], *, is_sure: bool) -> str:
    if not greens:
        return ""
    longest = duration(max(one.seconds for one in greens))
    return f"{'Fine: the' if is_sure else 'The'} longest of {count(len(greens), 'passing run')} took {longest}."
