"""GitHub keeps refusing to start a workflow's jobs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from ci_history.analysis.finding import NOT_IN_A_FILE, Finding, Sighting, finding_id
from ci_history.analysis.groups.groups import Groups
from ci_history.analysis.kinds import Kind
from ci_history.analysis.life import life_of
from ci_history.analysis.rule_input import RuleInput
from ci_history.causes.model import Attempt
from ci_history.causes.vocabulary import Cause
from ci_history.words import count

FEWEST_IN_A_ROW = 3
_MOST_NAMED = 3
_ABOUT_THE_ACCOUNT = "The job was not started because"

_Streaks = dict[str | None, list[list[Attempt]]]  # For each message, the streak of each workflow.


def find(inputs: RuleInput) -> Iterator[Finding]:
    history = inputs.history
    if Cause.BLOCKED not in {attempt.cause for attempt in history.attempts}:
        return
    going_on = _streaks_by_message(inputs, history.by_workflow.values())
    ended = _streaks_by_message(inputs, map(_up_to_last_block, history.by_workflow.values()))
    for message, streaks in (ended | going_on).items():
        attempts = sorted((attempt for streak in streaks for attempt in streak), key=lambda attempt: attempt.started_at)
        passes = _passes_since(inputs, message, attempts)
        is_over = bool(passes) and (message not in going_on or _is_about_the_account(message))
        if message in going_on or is_over:
            yield _finding(inputs, message, attempts, passes if is_over else [])


def seen_in(groups: Groups) -> list[Attempt]:
    return [attempt for attempt in groups.history.attempts if attempt.cause == Cause.BLOCKED]


def _finding(inputs: RuleInput, message: str | None, attempts: list[Attempt], passes: list[int]) -> Finding:
    history = inputs.history
    about = history.about(*sorted({attempt.workflow_id for attempt in attempts}, key=history.workflow))
    workflows = [workflow.label for workflow in about.workflows]
    names = ", ".join(workflows[:_MOST_NAMED])
    if others := workflows[_MOST_NAMED:]:
        names += f" and {count(len(others), 'other workflow')}"
    said = f'GitHub says: "{message}"' if message else "GitHub gave no reason."
    fix = "Do what the message asks" if message else "Read the reason on the run's page, deal with it"
    times = [attempt.last_seen_at for attempt in attempts]
    life = life_of(times, passes, history.as_of, mended="runs pass again" if passes else None)
    return Finding(
        id=finding_id(Kind.BLOCKED, history.repo.id, message),
        kind=Kind.BLOCKED,
        about=about,
        title=f"GitHub refuses to start jobs of {names}",
        title_once_fixed=f"GitHub starts jobs of {names} again",
        figures=f"The last {count(len(attempts), 'attempt')} were blocked. {said}",
        fix=f"{fix}, and then re-run.",
        url=history.url(attempts[-1]),
        fields={"workflows": workflows, "message": message},
        life=life._replace(clean_runs_needed=1),
        sightings=list(map(Sighting.of, attempts)),
        change=NOT_IN_A_FILE,
    )


def _streaks_by_message(inputs: RuleInput, workflows: Iterable[list[Attempt]]) -> _Streaks:
    """Takes each workflow's attempts, and looks at how they end."""
    found: _Streaks = defaultdict(list)
    for attempts in workflows:
        if streak := _blocked_in_a_row(attempts):
            found[inputs.refusals.get(streak[0])].append(streak)
    return {message: streaks for message, streaks in found.items() if max(map(len, streaks)) >= FEWEST_IN_A_ROW}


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


def _is_about_the_account(message: str | None) -> bool:
    """Such a block is over once any workflow that it stopped passes, though a rare one has not run again."""
    return (message or "").startswith(_ABOUT_THE_ACCOUNT)


def _passes_since(inputs: RuleInput, message: str | None, blocked: list[Attempt]) -> list[int]:
    """A rule for one branch blocks no other, so only a pass where it struck shows that it is lifted."""
    same_words = [attempt for attempt, said in inputs.refusals.items() if said == message] + blocked
    last_seen_at = max(attempt.last_seen_at for attempt in same_words)

    def where(attempt: Attempt) -> object:
        is_on_any_branch = _is_about_the_account(message) or attempt.is_for_pull_request
        return attempt.workflow_id if is_on_any_branch else attempt.workflow_branch

    struck = set(map(where, same_words))
    return [
        attempt.last_seen_at
        for attempt in inputs.history.attempts
        if attempt.conclusion == "success" and attempt.started_at > last_seen_at and where(attempt) in struck
    ]
