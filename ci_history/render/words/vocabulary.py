"""The one table of words for each cause, state and verdict."""

from typing import NamedTuple

from ci_history.analysis.advice import Harm
from ci_history.analysis.timing.judge import LimitVerdict
from ci_history.causes.vocabulary import Cause


class CauseWords(NamedTuple):
    label: str
    outcome: str  # This follows the name of a run or a job, or a count of them.


# Tables list the causes in this order.
CAUSES: dict[str, CauseWords] = {
    Cause.JOB_TIMEOUT: CauseWords("Job timed out", "timed out"),
    Cause.STEP_TIMEOUT: CauseWords("Step timed out", "timed out in a step"),
    Cause.CONCURRENCY: CauseWords("Concurrency", "cancelled by concurrency"),
    Cause.FAIL_FAST: CauseWords("Fail-fast", "cancelled as another job of the matrix failed"),
    Cause.MANUAL: CauseWords("Cancelled by hand", "cancelled by a person or a bot"),
    Cause.NO_RUNNER: CauseWords("No runner", "got no runner"),
    Cause.RUNNER_LOST: CauseWords("Runner lost", "lost the runner"),
    Cause.BLOCKED: CauseWords("Refused by GitHub", "refused by GitHub"),
    Cause.PLATFORM: CauseWords("Error at GitHub", "stopped by an error at GitHub"),
    Cause.UNKNOWN: CauseWords("No reason given", "cancelled with no reason given"),
    Cause.UNREAD: CauseWords("Not checked", "stopped for a reason that is not checked"),
}

HARMS = {Harm.LOST: "still wanted", Harm.ROUTINE: "routine", Harm.UNCLEAR: "unclear"}

UNREAD_REASONS = {
    "pending": "not checked yet",
    "forbidden": "not checked, as the token may not read annotations",
    "gone": "not checked, as GitHub has deleted the details",
}

# The keys are conclusions, and the statuses of attempts that have none.
STATES = {
    "success": "passed",
    "failure": "failed",
    "cancelled": "cancelled",
    "timed_out": "timed out",
    "skipped": "skipped",
    "action_required": "needs approval",
    "startup_failure": "could not start",
    "in_progress": "running",
    "queued": "waiting for a runner",
    "pending": "waiting for its concurrency group",
    "waiting": "waiting for approval",
    "not_fetched": "not fetched yet",
    "gone": "deleted by GitHub",
}

VERDICTS = {
    LimitVerdict.ALWAYS: "always times out",
    LimitVerdict.HANGS: "hangs",
    LimitVerdict.TIGHT: "outgrown",
    LimitVerdict.NEAR: "close to limit",
    LimitVerdict.UNSET: "no limit",
    LimitVerdict.UNKNOWN: "not judged",
    LimitVerdict.OK: "enough time",
}


def state(conclusion: str | None, status: str = "") -> str:
    """A state that GitHub adds later is shown as GitHub spells it."""
    name = conclusion or status
    return STATES.get(name, name.replace("_", " "))


def ending(cause: str | None, conclusion: str | None, status: str = "") -> str:
    return CAUSES[cause].outcome if cause and cause != Cause.UNREAD else state(conclusion, status)
