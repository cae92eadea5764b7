"""Every one of a job's latest runs timed out. Timing cannot tell whether it hangs or has more to do."""

from collections.abc import Iterator
from dataclasses import dataclass

from ci_history.analysis.finding import Finding, FindingKey, Unjudged, Waste, Wording
from ci_history.analysis.kinds import Kind
from ci_history.analysis.rule_input import RuleInput
from ci_history.analysis.streaks import Streak
from ci_history.analysis.time_limits import TimeLimit
from ci_history.words import duration

_STANDS_IN_FOR = (Kind.HANG, Kind.TIGHT_LIMIT)
_SHORT_SHA = 7


@dataclass(frozen=True)
class AlwaysTimesOut:
    limit: TimeLimit
    streak: Streak

    @property
    def compare_url(self) -> str | None:
        good, bad = self.streak.last_good_sha, self.streak.first_bad_sha
        return f"{self.limit.repo_url}/compare/{good}...{bad}" if good and bad and good != bad else None

    def wording(self) -> Wording:
        limit, streak = self.limit, self.streak
        limits = ", ".join(
            f"{times:,} at {duration(seconds) if seconds else 'an unknown limit'}"
            for seconds, times in streak.timeouts_by_limit.items()
        )
        since = f", from commit {streak.first_bad_sha[:_SHORT_SHA]} on" if streak.first_bad_sha else ""
        look = "Hung, or just more work? The end of the log tells."
        return Wording(
            title=f"{limit.workflow} / {limit.job} times out every time",
            title_once_fixed=f"{limit.workflow} / {limit.job} no longer times out",
            figures=f"Its last {streak.timeouts_by_limit.total():,} runs all timed out ({limits}){since}."
            f" {self._last_good()}",
            fix=f"{look} Raise the limit only if the job was still making progress.{self._changes()}",
            fix_without_file=f"{look}{self._changes()}",
        )

    def _last_good(self) -> str:
        good = self.streak.last_good_sha
        if good is None:
            return "No passing run is known from just before that."
        if good == self.streak.first_bad_sha:
            return "That same commit passed before."
        return f"It last passed on {good[:_SHORT_SHA]}."

    def _changes(self) -> str:
        return f" See what changed: {self.compare_url}" if self.compare_url else ""


def find(inputs: RuleInput) -> Iterator[Finding | Unjudged]:
    for limit in inputs.time_limits:
        streak = limit.streak or limit.mended_streak
        if streak is None:
            continue
        if streak.is_in_doubt:
            reason = (
                f"{limit.workflow} / {limit.job} keeps timing out. Every time? Some of its runs are not fetched yet."
            )
            kinds = (*_STANDS_IN_FOR, Kind.ALWAYS_TIMES_OUT)
            yield Unjudged(kinds, limit.repo, limit.workflow, reason, awaits_sync=True)
            continue
        in_a_row = streak.timeouts_by_limit.total()
        yield Finding(
            key=FindingKey(Kind.ALWAYS_TIMES_OUT, limit.repo, limit.workflow_id, job=limit.job),
            workflow=limit.workflow,
            facts=AlwaysTimesOut(limit, streak),
            url=limit.url,
            sightings=in_a_row,
            activity=limit.activity(inputs.history.as_of),
            waste=Waste(job_ids=[timeout.job_id for timeout in limit.timeouts[-in_a_row:]]),
            stands_in_for=_STANDS_IN_FOR,
        )
