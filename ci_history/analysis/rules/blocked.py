"""GitHub keeps refusing to start a workflow's jobs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ci_history.analysis.activity import DORMANT_SECONDS, Activity
from ci_history.analysis.finding import Finding, FindingKey, Wording
from ci_history.analysis.kinds import Kind
from ci_history.analysis.rule_input import RuleInput
from ci_history.causes.vocabulary import Cause
from ci_history.queries.attempts import Attempt
from ci_history.words import count

FEWEST_IN_A_ROW = 3
_MOST_NAMED = 3
_ABOUT_THE_ACCOUNT = "The job was not started because"

_Streaks = dict[str | None, list[list[Attempt]]]  # For each message, the streak of each workflow.


@dataclass(frozen=True)
class Blocked:
    workflows: tuple[str, ...]
    attempts: int
    message: str | None

    def wording(self) -> Wording:
        names = ", ".join(self.workflows[:_MOST_NAMED])
        if others := self.workflows[_MOST_NAMED:]:
            names += f" and {count(len(others), 'other workflow')}"
        said = f'GitHub says: "{self.message}"' if self.message else "GitHub gave no reason."
        fix = "Do what the message asks" if self.message else "Read the reason on the run's page, deal with it"
        return Wording(
            title=f"GitHub refuses to start jobs of {names}",
            title_once_fixed=f"GitHub starts jobs of {names} again",
            figures=f"The last {count(self.attempts, 'attempt')} were blocked. {said}",
            fix=f"{fix}, and then re-run.",
        )


def find(inputs: RuleInput) -> Iterator[Finding]:
    history = inputs.history
    blocks = _streaks_by_message(inputs, history.by_workflow.values()) | _lifted_blocks(inputs)
    for message, streaks in blocks.items():
        latest = max((streak[0] for streak in streaks), key=lambda attempt: attempt.started_at)
        last_seen_at = latest.ended_at or latest.started_at
        workflows = tuple(sorted(history.workflow(streak[0].workflow_id) for streak in streaks))
        sightings = sum(map(len, streaks))
        yield Finding(
            key=FindingKey(Kind.BLOCKED, history.repo.name, message=message),
            workflow=workflows[0] if len(workflows) == 1 else None,
            facts=Blocked(workflows, sightings, message),
            url=history.url(latest),
            sightings=sightings,
            activity=Activity(
                last_seen_at,
                clean_runs=_passes_since(inputs, message, last_seen_at),
                clean_runs_needed=1,
                dormant=history.as_of - last_seen_at > DORMANT_SECONDS,
            ),
            held_up=[attempt for streak in streaks for attempt in streak],
            workflows=workflows,
        )


def _streaks_by_message(inputs: RuleInput, workflows: Iterable[list[Attempt]]) -> _Streaks:
    """Takes each workflow's attempts, and looks at how they end."""
    found: _Streaks = defaultdict(list)
    for attempts in workflows:
        if streak := _blocked_in_a_row(attempts):
            found[inputs.refusals.get(streak[0])].append(streak)
    return {message: streaks for message, streaks in found.items() if max(map(len, streaks)) >= FEWEST_IN_A_ROW}


def _lifted_blocks(inputs: RuleInput) -> _Streaks:
    """Finds the blocks that a pass has shown to be over, so that the success can be told."""
    if not inputs.refusals:
        return {}
    blocks = _streaks_by_message(inputs, map(_up_to_last_block, inputs.history.by_workflow.values()))
    last_seen_at: dict[str | None, int] = defaultdict(int)
    for attempt, message in inputs.refusals.items():
        last_seen_at[message] = max(last_seen_at[message], attempt.ended_at or attempt.started_at)
    return {
        message: streaks for message, streaks in blocks.items() if _passes_since(inputs, message, last_seen_at[message])
    }


def _up_to_last_block(attempts: list[Attempt]) -> list[Attempt]:
    ends = [number for number, attempt in enumerate(attempts, 1) if attempt.cause == Cause.BLOCKED]
    return attempts[: max(ends, default=0)]


def _blocked_in_a_row(attempts: list[Attempt]) -> list[Attempt]:
    """Gives the newest first. An attempt that was cancelled before any job ran tells nothing either way."""
    streak = []
    for attempt in reversed(attempts):
        tells_nothing = 0 in (attempt.run_seconds, attempt.previewed_seconds) and (
            attempt.conclusion == "cancelled" or attempt.cause == Cause.UNREAD
        )
        if attempt.cause == Cause.BLOCKED:
            streak.append(attempt)
        elif (attempt.has_known_outcome or attempt.cause == Cause.UNREAD) and not tells_nothing:
            break
    return streak


def _passes_since(inputs: RuleInput, message: str | None, last_seen_at: int) -> int:
    """A block on the account is over once any workflow that it stopped passes, though a rare one has not run again."""
    if not (message or "").startswith(_ABOUT_THE_ACCOUNT):
        return 0
    stopped = {attempt.workflow_id for attempt, said in inputs.refusals.items() if said == message}
    return sum(
        attempt.workflow_id in stopped and attempt.conclusion == "success" and attempt.started_at > last_seen_at
        for attempt in inputs.history.attempts
    )
