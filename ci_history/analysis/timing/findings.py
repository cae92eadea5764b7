"""What the four rules on time limits share: a finding's id, its place, its sightings and its edits."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ci_history.analysis.finding import NO_FILE, About, Change, Finding, Place, Sighting, Unjudged, Waste, finding_id
from ci_history.analysis.kinds import Kind
from ci_history.analysis.timing.judge import Judgement, LimitVerdict, Trouble
from ci_history.analysis.timing.legs import JudgedLeg
from ci_history.analysis.timing.overruns import Reading
from ci_history.analysis.timing.remedies import Remedy, greens_to_serve
from ci_history.analysis.timing.sentences import reading
from ci_history.analysis.timing.series import JobSeries
from ci_history.causes.vocabulary import Cause
from ci_history.links import compare_url
from ci_history.queries.executions import Execution, JobKey
from ci_history.words import count, duration
from ci_history.workflows.edits import Edit, JobLimitEdit, StepLimitEdit
from ci_history.workflows.model import LimitState

# A job has one finding at a time, so a check for one of these kinds alarms on the job's finding whichever leads.
_TIMEOUT_KINDS = {LimitVerdict.HANGS: Kind.HANG, LimitVerdict.TIGHT: Kind.TIGHT_LIMIT}


@dataclass(frozen=True, kw_only=True)
class JobWording:
    """A rule's words for one finding. The titles follow the job's name."""

    title: str
    title_once_fixed: str
    figures: Sequence[str | None]
    fix: str
    fix_without_file: str = "Look at the log of the run, and at the settings of the feature that starts it."
    step: str | None = None  # The finding points at this step, and otherwise at the job.
    commits: tuple[str, str] | None = None  # It began after the first, and by the second.
    fields: Mapping[str, object] = field(default_factory=dict)


class JobCase(NamedTuple):
    """A trouble that the period has seen."""

    judgement: Judgement
    trouble: Trouble

    @property
    def series(self) -> JobSeries:
        return self.judgement.series

    @property
    def key(self) -> JobKey:
        return leading_key(self.trouble.worst, self.trouble.runs)

    @property
    def has_file(self) -> bool:
        return self.series.history.workflows[self.key[0]].has_file

    @property
    def remedy(self) -> Remedy:
        return self.trouble.remedy if self.has_file else Remedy()

    def tally(self) -> str:
        """Counts the period's overruns by how they ended."""
        runs = self.series.counted(self.trouble.runs)
        limits = Counter((run.cause, run.limit_seconds) for run in runs if run.timed_out)
        parts = []
        for (cause, seconds), times in limits.items():
            timeouts = count(times, "step timeout" if cause == Cause.STEP_TIMEOUT else "timeout")
            parts.append(f"{timeouts} at {duration(seconds)}" if seconds else timeouts)
        if others := [run.seconds for run in runs if not run.timed_out]:
            up_to = "up to " if len(others) > 1 else ""
            parts.append(f"{count(len(others), 'run')} cancelled or failed after {up_to}{duration(max(others))}")
        elsewhere = sum(run.key not in self.trouble.worst.leg.keys for run in runs)
        in_other_legs = f" Other legs of its matrix had {elsewhere:,} of these." if elsewhere else ""
        return f"{', and '.join(parts)}.{in_other_legs}"

    def finding(self, kind: Kind, wording: JobWording, stands_in_for: Iterable[Kind] = ()) -> Finding:
        history, trouble = self.series.history, self.trouble
        runs = self.series.counted(trouble.all_runs)
        sightings = list(map(Sighting.of_job, runs))
        name = f"{history.workflow(self.key[0])} / {self.key[1]}"
        also = [_TIMEOUT_KINDS[other.verdict] for other in trouble.also]
        return Finding(
            id=finding_id(kind, history.repo.id, *self._subject()),
            kind=kind,
            about=about(self.series, self.key),
            title=f"{name} {wording.title}",
            title_once_fixed=f"{name} {wording.title_once_fixed}",
            figures=" ".join(filter(None, [*wording.figures, *map(self._besides, trouble.also)])),
            fix=wording.fix if self.has_file else f"{NO_FILE} {wording.fix_without_file}",
            yaml=_yaml(self.remedy),
            url=history.url(sightings[-1]),
            changes_url=compare_url(history.repo.url, *wording.commits) if wording.commits else None,
            place=self._place(wording.step),
            fields={"job": self.key[1], "suggested_limit_minutes": self.remedy.job_minutes, **wording.fields},
            life=trouble.life,
            sightings=sightings,
            waste=Waste(job_ids=[run.job_id for run in runs if not run.passed]),
            change=self._change(),
            stands_in_for=tuple(dict.fromkeys([*stands_in_for, *also])),
        )

    def _subject(self) -> tuple[str, str]:
        """A plain job goes by its name, so that its id is the same with the files and without them."""
        trace, job = self.series.trace, self.series.in_file
        if trace is None or job is None:
            return self.series.history.workflows[self.key[0]].path, self.key[1]
        is_plain = job.matrix is None and "${{" not in (job.name or "")
        return trace.path, (job.name or job.key).strip() if is_plain else job.key

    def _besides(self, other: Trouble) -> str:
        what = "hung" if other.verdict is LimitVerdict.HANGS else "was too slow for its limit"
        steps = [one.step.name for one in other.overruns if one.step and other.verdict is LimitVerdict.HANGS]
        where = f' in "{steps[-1]}"' if steps else ""
        return f"{other.runs[-1].job} also {what}{where} {count(len(self.series.counted(other.runs)), 'time')}."

    def _place(self, step_name: str | None) -> Place | None:
        trace, job, step = self.series.trace, self.series.in_file, self.series.step_in_file(step_name)
        if trace is None:
            return None
        if step:
            return self.series.history.place(trace.path, step.limit, step.line)
        return self.series.history.place(trace.path, job.limit if job else None, trace.line)

    def _change(self) -> Change:
        series, remedy = self.series, self.remedy
        trace, job = self.trouble.worst.leg.trace, series.in_file
        if not self.has_file:
            return Change(declined="GitHub runs that workflow itself, with no file")
        if trace is None or job is None:
            path = series.history.workflows[self.key[0]].path
            gone = f"{path} has no such job on the default branch. It may be renamed, or in another repository's file"
            return Change(declined=series.files.why_missing(path) or gone)
        edits: list[Edit] = []
        if remedy.job_minutes:
            was_minutes = trace.timeout_minutes or (self.trouble.worst.limit_minutes if job.limit else None)
            edits.append(JobLimitEdit(trace.path, job.key, remedy.job_minutes, was_minutes, len(job.steps)))
        for name, minutes in remedy.step_minutes.items():
            step = series.step_in_file(name)
            was_minutes = step.limit_minutes if step else None
            edits.append(StepLimitEdit(trace.path, job.key, name, minutes, was_minutes, remedy.job_minutes))
        if not edits:
            return Change(declined="the stored runs point to no better limit than the file's")
        return Change(tuple(edits), self._effect())

    def _effect(self) -> str:
        greens = greens_to_serve(self.series, self.judgement.legs)
        longest = duration(max((run.seconds for run in greens), default=0))
        if self.trouble.verdict is LimitVerdict.HANGS:
            return f"That would have stopped none of the job's {count(len(greens), 'passing run')}."
        return f"The longest of the job's {count(len(greens), 'passing run')} took {longest}."


def cases(judgements: Iterable[Judgement], verdict: LimitVerdict) -> Iterator[JobCase]:
    for judgement in judgements:
        for trouble in judgement.troubles:
            is_seen = trouble.verdict is verdict and judgement.series.counted(trouble.all_runs)
            if is_seen and not trouble.life.may_be_fixed and not _may_always_time_out(judgement):
                yield JobCase(judgement, trouble)


def doubts(judgements: Iterable[Judgement], kinds: tuple[Kind, ...]) -> Iterator[Unjudged]:
    """Speaks of the jobs that timed out, and that there is too little data to judge."""
    for judgement in judgements:
        series = judgement.series
        runs = [one.run for one in judgement.timeouts]
        if runs and (doubt := _doubt(judgement)):
            reason, awaits_sync = doubt
            name = f"{series.history.workflow(runs[-1].workflow_id)} / {runs[-1].job}"
            said = f"{name} timed out {count(len(runs), 'time')}. {reason}"
            yield Unjudged(kinds, about(series, runs[-1].key), said, awaits_sync)


def about(series: JobSeries, key: JobKey) -> About:
    others = [name for leg in series.legs for _, name in leg.keys if name != key[1]]
    return series.history.about(key[0], jobs=[key[1], *others])


def leading_key(leg: JudgedLeg, runs: Iterable[Execution]) -> JobKey:
    """Picks the caller that has most of these runs."""
    seen = Counter(run.key for run in runs)
    return max(leg.leg.keys, key=seen.__getitem__)


def raise_or_split(case: JobCase) -> str:
    remedy, series = case.remedy, case.series
    if remedy.cap_minutes:
        split = f"Split the job: its runner stops any job at {remedy.cap_minutes} min."
        return f"{split} Until then, raise its limit." if remedy.job_minutes else split
    if remedy.job_minutes or remedy.step_minutes:
        return f"Raise the {'job' if remedy.job_minutes else 'step'}'s limit, or make it faster."
    branches = dict.fromkeys(filter(None, map(series.side_branch, reversed(case.trouble.runs))))
    if branches and series.trace and series.trace.limit_state is not LimitState.UNKNOWN:
        return f"The default branch's file has the room. Raise the limit on {next(iter(branches))} too."
    return "Make it faster."


def _may_always_time_out(judgement: Judgement) -> bool:
    return any(leg.streak and leg.streak.is_in_doubt and not leg.streak.passes_since for leg in judgement.legs)


def _doubt(judgement: Judgement) -> tuple[str, bool] | None:
    if _may_always_time_out(judgement):
        return "Every time? Some of its runs are not fetched yet.", True
    if any(trouble.life.may_be_fixed for trouble in judgement.troubles):
        return "It may be fixed, but the jobs of the passing runs since then are not fetched.", True
    for one in reversed(judgement.unexplained):
        leg = judgement.leg_of(one.run.key)
        if one.reading is Reading.NOT_FETCHED or not one.baseline.is_enough:
            said = reading(judgement.series, leg, one)
            if one.reading is not Reading.NOT_FETCHED and any(attempt.is_green for attempt in leg.leg.unfetched):
                return f"{said} More are still to be fetched.", True
            return said, one.reading is Reading.NOT_FETCHED
    return None


def _yaml(remedy: Remedy) -> str | None:
    lines = [f"timeout-minutes: {remedy.job_minutes}"] if remedy.job_minutes else []
    lines += ["steps:"] if remedy.step_minutes else []
    for name, minutes in remedy.step_minutes.items():
        lines += [f"  - name: {json.dumps(name, ensure_ascii=False)}", f"    timeout-minutes: {minutes}"]
    return "\n".join(lines) or None
