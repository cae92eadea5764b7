"""The one judge of a job's time: what its trouble is, whether that is over, and which limits would help."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from ci_history.analysis.life import Life, life_of
from ci_history.analysis.timing import mending, remedies
from ci_history.analysis.timing.legs import JudgedLeg, judge_leg
from ci_history.analysis.timing.overruns import Overrun, Reading
from ci_history.analysis.timing.remedies import Remedy
from ci_history.analysis.timing.series import JobSeries
from ci_history.analysis.timing.streaks import Streak
from ci_history.queries.executions import Execution, JobKey

LONG_STREAK = 5  # A shorter row that is over may be a hang's bad luck, and is judged as its overruns read.


class LimitVerdict(StrEnum):
    """How a job stands against its limit. The worst verdict comes first."""

    ALWAYS = "always"
    HANGS = "hangs"
    TIGHT = "tight"
    NEAR = "near"
    UNSET = "unset"
    UNKNOWN = "unknown"
    OK = "ok"


class Trouble(NamedTuple):
    verdict: LimitVerdict
    worst: JudgedLeg
    overruns: Sequence[Overrun]  # These are of all stored history, in order of starting.
    runs: Sequence[Execution]  # These show the trouble: the overruns, or the greens that came close.
    life: Life
    remedy: Remedy
    streak: Streak | None = None
    also: Sequence["Trouble"] = ()  # The job has these too. It gets one finding and one patch for them all.

    @property
    def all_runs(self) -> list[Execution]:
        return sorted([*self.runs, *(run for other in self.also for run in other.runs)])


@dataclass(frozen=True)
class Judgement:
    series: JobSeries
    legs: Sequence[JudgedLeg]
    troubles: Sequence[Trouble]  # One at most is active. The period need not have seen them.

    @property
    def active(self) -> Trouble | None:
        return next((one for one in self.troubles if one.life.is_active and self.series.counted(one.all_runs)), None)

    @cached_property
    def overruns(self) -> list[Overrun]:
        return _in_order(self.legs)

    @cached_property
    def timeouts(self) -> list[Overrun]:
        """The timeouts that the period and the filters count."""
        return [one for one in self.overruns if one.run.timed_out and self.series.counted([one.run])]

    @cached_property
    def unexplained(self) -> list[Overrun]:
        """The counted timeouts that belong to no trouble."""
        explained = {run.job_id for trouble in self.troubles for run in trouble.all_runs}
        return [one for one in self.timeouts if one.run.job_id not in explained]

    @cached_property
    def _legs_by_key(self) -> dict[JobKey, JudgedLeg]:
        return _by_key(self.legs)

    def leg_of(self, key: JobKey) -> JudgedLeg:
        return self._legs_by_key[key]


def judge(series: JobSeries) -> Judgement:
    legs = [judge_leg(series, leg) for leg in series.legs]
    overruns = _in_order(legs)
    hung, slow = _hung(legs), [one for one in overruns if one.reading is Reading.SLOW]
    rows = [leg for leg in legs if _has_a_row_to_tell(series, leg, [*hung, *slow])]
    rows = [leg for leg in rows if leg.streak and not leg.streak.passes_since] or rows
    in_rows = {one.run.job_id for leg in rows if leg.streak for one in leg.streak.timeouts}
    hung, slow = ([one for one in read if one.run.job_id not in in_rows] for read in (hung, slow))
    # A timeout whose steps are still to come is taken to be like the job's others.
    unread = [one for one in overruns if one.reading is Reading.NOT_FETCHED and one.run.timed_out]
    if like := max(hung, slow, key=len):
        like += [one for one in unread if one.run.job_id not in in_rows]
        like.sort(key=lambda one: one.run)
    troubles = [
        *([_always(series, legs, rows)] if rows else []),
        *([_tight(series, legs, slow)] if slow else []),
        *([_hangs(series, legs, hung)] if hung else []),
    ]
    if not any(trouble.life.is_active and series.counted(trouble.runs) for trouble in troubles):
        near = [leg for leg in legs if leg.is_near]
        troubles += [_near(series, legs, min(near, key=_share_of_room))] if near else []
    return Judgement(series, legs, _with_one_active(series, troubles))


def _by_key(legs: Sequence[JudgedLeg]) -> dict[JobKey, JudgedLeg]:
    return {key: leg for leg in legs for key in leg.leg.keys}


def _in_order(legs: Sequence[JudgedLeg]) -> list[Overrun]:
    return sorted((one for leg in legs for one in leg.overruns), key=lambda one: one.run)


def _hung(legs: Sequence[JudgedLeg]) -> list[Overrun]:
    """A step's new limit may end a hang too soon to tell it from slow work, so an unclear one there counts too.

    Another leg has other work, and so it shares the hang only where the step's own limit ended it.
    """
    hung, leg_of = [], _by_key(legs)
    stuck_in: dict[str | None, set[JobKey]] = defaultdict(set)
    for one in _in_order(legs):
        name = one.step.name if one.step else None
        is_known_to_hang = stuck_in[name] and (one.limited_step or one.run.key in stuck_in[name])
        if one.reading is Reading.STUCK:
            stuck_in[name].update(leg_of[one.run.key].leg.keys)
        if one.reading is Reading.STUCK or (one.reading is Reading.UNCLEAR and name and is_known_to_hang):
            hung.append(one)
    return hung


def _has_a_row_to_tell(series: JobSeries, leg: JudgedLeg, read: Collection[Overrun]) -> bool:
    streak = leg.streak
    if streak is None or streak.is_in_doubt or not streak.passes_since:
        return streak is not None and not streak.is_in_doubt
    own = {one.run.job_id for one in read if one.run.key in leg.leg.keys}
    is_all_of_them = own <= {one.run.job_id for one in streak.timeouts}
    is_still_tight = mending.is_still_tight(series, leg, streak.timeouts[-1])
    return is_all_of_them and not is_still_tight and (len(streak.timeouts) >= LONG_STREAK or not own)


def _always(series: JobSeries, legs: Sequence[JudgedLeg], rows: Sequence[JudgedLeg]) -> Trouble:
    streaks = [(leg, leg.streak) for leg in rows if leg.streak]
    worst, streak = max(streaks, key=lambda pair: len(pair[1].timeouts))
    timeouts = sorted((one for _, row in streaks for one in row.timeouts), key=lambda one: one.run)
    is_slow = streak.timeouts[-1].reading is Reading.SLOW
    mended = "it passes again" if streak.passes_since else None
    if is_slow and not mended:
        mended = mending.what_mended(series, worst, streak.timeouts[-1])
    runs = [one.run for one in timeouts]
    life = life_of(_ends(runs), _ends(streak.passes_since), series.history.as_of, mended=mended)
    remedy = remedies.more_time(series, legs, worst, streak.timeouts[-1:]) if is_slow and not mended else Remedy()
    return Trouble(LimitVerdict.ALWAYS, worst, timeouts, runs, life, remedy, streak)


def _tight(series: JobSeries, legs: Sequence[JudgedLeg], slow: Sequence[Overrun]) -> Trouble:
    leg_of = _by_key(legs)
    read = [one for one in slow if one.reading is Reading.SLOW]
    # Only the latest overrun at each limit, on each leg and side branch, can tell whether that one is over.
    cases = [(one.run.key, one.limited_step, one.run.limit_seconds, series.side_branch(one.run)) for one in read]
    latest = dict(zip(cases, read, strict=True))
    mended = {case: mending.what_mended(series, leg_of[one.run.key], one) for case, one in latest.items()}
    live = [one for case, one in zip(cases, read, strict=True) if not mended[case]]
    worst = _with_most(series, legs, live or read)
    if not live:
        life = _life(series, legs, slow, mended=mended[cases[-1]])
        return Trouble(LimitVerdict.TIGHT, worst, slow, [one.run for one in slow], life, Remedy())
    is_still_tight = any(mending.is_still_tight(series, leg_of[one.run.key], one) for one in latest.values())
    seen = [one for one in slow if one.run <= live[-1].run or one.reading is Reading.NOT_FETCHED]
    life = _life(series, legs, seen, is_still_possible=is_still_tight)
    for_this_file = [one for one in live if not mending.has_room(series, leg_of[one.run.key], one)]
    remedy = remedies.more_time(series, legs, worst, for_this_file) if for_this_file else Remedy()
    return Trouble(LimitVerdict.TIGHT, worst, slow, [one.run for one in slow], life, remedy)


def _hangs(series: JobSeries, legs: Sequence[JudgedLeg], hung: Sequence[Overrun]) -> Trouble:
    worst = _with_most(series, legs, hung)
    life = _life(series, legs, hung, contained=mending.what_contained(series, hung))
    remedy = remedies.earlier_stop(series, legs, worst, hung)
    return Trouble(LimitVerdict.HANGS, worst, hung, [one.run for one in hung], life, remedy)


def _near(series: JobSeries, legs: Sequence[JudgedLeg], worst: JudgedLeg) -> Trouble:
    near = worst.near_runs(worst.leg.greens)
    clean = _ends(set(worst.leg.greens).difference(near))
    life = life_of(_ends(near), clean, series.history.as_of, is_still_possible=True)
    remedy = remedies.more_time(series, legs, worst, ())
    return Trouble(LimitVerdict.NEAR, worst, (), worst.near_runs(worst.recent), life, remedy)


def _life(
    series: JobSeries,
    legs: Sequence[JudgedLeg],
    seen: Sequence[Overrun],
    *,
    mended: str | None = None,
    contained: str | None = None,
    is_still_possible: bool = False,
) -> Life:
    keys = {one.run.key for one in seen}
    struck = [leg for leg in legs if keys.intersection(leg.leg.keys)]
    greens = [run for leg in struck for run in leg.leg.greens]
    # An overrun of any kind since then may be the same trouble, so the count of clean runs begins again there.
    last_overrun_at = max(one.run.ended_at for leg in struck for one in leg.overruns)
    proving = [run for run in greens if run.ended_at > last_overrun_at]
    if any(series.is_on_default_branch(one.run) for one in seen):
        proving = [run for run in proving if not run.is_fork and not series.side_branch(run)]
        proving = proving if any(map(series.is_on_default_branch, proving)) else []
    return life_of(
        _ends([one.run for one in seen]),
        _ends(greens),
        series.history.as_of,
        mended=mended,
        contained=contained,
        proving=_ends(proving),
        unfetched=[attempt.started_at for leg in struck for attempt in leg.leg.unfetched if attempt.is_green],
        is_still_possible=is_still_possible,
    )


def _with_one_active(series: JobSeries, troubles: list[Trouble]) -> list[Trouble]:
    """Merges the active troubles. A row of timeouts leads, else the most seen, and in a tie the safer advice."""
    active = [trouble for trouble in troubles if trouble.life.is_active and series.counted(trouble.runs)]
    if len(active) < 2:
        return troubles
    lead = max(active, key=lambda trouble: (trouble.verdict is LimitVerdict.ALWAYS, len(trouble.runs)))
    # A job that needs more time in one leg keeps it, even though another leg hangs.
    needs_time = [trouble.remedy for trouble in active if trouble.verdict is not LimitVerdict.HANGS]
    remedy = Remedy(
        job_minutes=max((one.job_minutes for one in needs_time if one.job_minutes), default=None),
        step_minutes={
            name: minutes for trouble in reversed(active) for name, minutes in trouble.remedy.step_minutes.items()
        },
        cap_minutes=next((one.cap_minutes for one in needs_time if one.cap_minutes), None),
    )
    merged = lead._replace(remedy=remedy, also=[trouble for trouble in active if trouble is not lead])
    return [merged, *(trouble for trouble in troubles if not any(trouble is one for one in active))]


def _with_most(series: JobSeries, legs: Sequence[JudgedLeg], overruns: Sequence[Overrun]) -> JudgedLeg:
    """Picks the leg with most overruns. A finding is named for it, so the period's overruns decide."""
    runs = [one.run for one in overruns if one.reading is not Reading.NOT_FETCHED]
    seen = Counter(run.key for run in series.counted(runs) or runs)
    return max(legs, key=lambda leg: sum(seen[key] for key in leg.leg.keys))


def _share_of_room(leg: JudgedLeg) -> float:
    return (leg.room_seconds or 0) / (leg.file_minutes or 1)


def _ends(runs: Collection[Execution]) -> list[int]:
    return [run.ended_at for run in runs]
