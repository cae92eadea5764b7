"""From the text of an annotation to a cause."""

import re
from collections.abc import Iterable
from functools import lru_cache

from ci_history.causes.vocabulary import Basis, Cause, Verdict

_MINUTES = r"(?P<minutes>\d{1,9})"
_GO_DURATION = r"(?=\d)(?:(?P<hours>\d{1,9})h)?(?:(?P<minutes>\d{1,9})m)?(?:(?P<seconds>\d{1,9})s)?"
_EXCEEDED = "has exceeded the maximum execution time"

# Each is matched from the first character, because gate jobs quote other jobs' messages. Where a job has
# several, the cause that stands first here wins: a timeout is never hidden, and the vaguest come last.
WORDINGS: dict[Cause, tuple[str, ...]] = {
    Cause.JOB_TIMEOUT: (
        rf"The job {_EXCEEDED} of {_GO_DURATION}\.?$",
        rf"The job (?:running on runner .* )?{_EXCEEDED} of {_MINUTES}(?: minutes?)?\.?$",
    ),
    Cause.STEP_TIMEOUT: (
        rf"The (?:action|background step) '.*' has timed out after {_MINUTES} minutes?\.?$",
        r"The action has timed out\.?$",
    ),
    Cause.CONCURRENCY: (
        r"Canceling since a higher priority waiting request for ('?)(?P<group>.*)\1 exists\.?$",
        r"Canceling since a deadlock for concurrency group '(?P<group>.*?)' was detected",
        r"Canceling since a deadlock was detected for concurrency group: '(?P<group>.*?)' between",
        r"Canceling since a deadlock ",
    ),
    Cause.MANUAL: (r"The run was canceled (?:forcefully )?by @",),
    Cause.FAIL_FAST: (r'The (?:strategy configuration|job) was canceled because ".*" failed\.?$',),
    Cause.NO_RUNNER: (
        rf"The job {_EXCEEDED} while awaiting a runner",
        r"The job was not acquired by Runner",
        r"The job was not started because it repeatedly failed to be acquired",
        r"This request was automatically failed because there were no enabled runners online",
    ),
    Cause.BLOCKED: (
        r"The job was not started because .*(?:payment|spending limit|billing|budget)",
        r"(?:Branch|Tag) .* is not allowed to deploy to ",
        r"The deployment was rejected",
        r"This is a scheduled .{1,60} (?:brownout|retirement)\.",
        r"The \S+ based runner images are now retired",
        r"(?:Windows|Ubuntu|macOS)[\w .-]{1,40} has been retired\.",
        r"The configuration '(?:macos|ubuntu|windows)[\w.-]*' is not supported",
        r"Required runner group '.*' not found",
    ),
    Cause.RUNNER_LOST: (
        r"The (?:self-)?hosted runner(?:: .*)? lost communication with the server",
        r"The runner has received a shutdown signal",
        r"Operating system is shutting down for computer",
        r"Received request to deprovision",
        # The runner could not write its own log. A step that fills the disk says so in other words.
        r"(?:Unhandled exception\. )?System\.IO\.IOException: (?:No space left on device|There is not enough space on"
        r" the disk\.?) ?: '[^']*[/\\]_diag[/\\]",
        r"The hosted runner encountered an error while running your job\. \(Error Type: Disconnect\)",
        r"An error occurred while provisioning resources \(Error Type: Disconnect\)",
    ),
    Cause.PLATFORM: (
        r"GitHub Actions has encountered an internal error",
        r"Internal server error\.",
        r"The hosted runner encountered an error while running your job",
        r"An error occurred while provisioning resources",
        r"The remote provider was unable to process the request",
    ),
}

# The runner echoes every cancel in these words, and the interrupted step may add its exit code.
ECHOES = ("The operation was canceled.", "A task was canceled.")
EXIT_CODE = "Process completed with exit code"

_PATTERNS = [(cause, re.compile(text, re.DOTALL)) for cause, texts in WORDINGS.items() for text in texts]
_RANK = {cause: rank for rank, cause in enumerate(WORDINGS)}
_UNIT_SECONDS = {"hours": 3600, "minutes": 60, "seconds": 1}


@lru_cache(maxsize=256)
def read_message(message: str) -> Verdict | None:
    """What one message says, or None if it is none of GitHub's stop messages."""
    text = message.strip()
    for cause, pattern in _PATTERNS:
        if match := pattern.match(text):
            parts = match.groupdict()
            limit = sum(int(parts.get(unit) or 0) * seconds for unit, seconds in _UNIT_SECONDS.items())
            return Verdict(cause, Basis.ANNOTATION, None, limit or None, parts.get("group"))
    return None


def most_telling(messages: Iterable[str]) -> str | None:
    """The message that gives a job its cause, whatever the order in which GitHub lists them."""
    told = [(_RANK[said.cause], text) for text in messages if (said := read_message(text)) and said.cause]
    return min(told)[1] if told else None
