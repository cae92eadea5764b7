import pytest

from ci_history.causes.messages import most_telling, read_message
from ci_history.causes.vocabulary import Cause

EXCEEDED = "has exceeded the maximum execution time"
WAITING = "Canceling since a higher priority waiting request for"


@pytest.mark.parametrize(
    ("message", "cause", "limit_seconds"),
    [
        (f"The job {EXCEEDED} of 1h30m0s", "job_timeout", 5400),
        (f"The job {EXCEEDED} of 20m0s\r\n", "job_timeout", 1200),
        (f"The job {EXCEEDED} of 120h0m0s", "job_timeout", 432_000),
        (f"The job running on runner GitHub Actions 3 {EXCEEDED} of 360 minutes.", "job_timeout", 21_600),
        (f"The job running on runner r {EXCEEDED} of 1 minute.", "job_timeout", 60),
        (f"The job running on runner r {EXCEEDED} of 360.", "job_timeout", 21_600),
        ("The action 'Don't wait 9 minutes' has timed out after 5 minutes.", "step_timeout", 300),
        ("The background step 'Serve' has timed out after 1 minutes.", "step_timeout", 60),
        ("The action has timed out.", "step_timeout", None),
        (f"The job {EXCEEDED} while awaiting a runner for 24h0m0s", "no_runner", None),
        ("The job was not acquired by Runner of type hosted even after multiple attempts", "no_runner", None),
        ("The job was not started because it repeatedly failed to be acquired (5 attempts).", "no_runner", None),
        ("This request was automatically failed because there were no enabled runners online", "no_runner", None),
        ("Canceling since a deadlock was found", "concurrency", None),
        ('The strategy configuration was canceled because "test._2" failed', "fail_fast", None),
        ('The job was canceled because "_3_8" failed.', "fail_fast", None),
        ("The run was canceled by @github-actions[bot].", "manual", None),
        ("The run was canceled forcefully by @octocat.", "manual", None),
        ("The hosted runner: GitHub Actions 9 lost communication with the server.", "runner_lost", None),
        ("The self-hosted runner lost communication with the server.", "runner_lost", None),
        ("The runner has received a shutdown signal. This can happen", "runner_lost", None),
        ("System.IO.IOException: No space left on device : '/a/_diag/Worker_1-utc.log'\n at", "runner_lost", None),
        (
            r"Unhandled exception. System.IO.IOException: There is not enough space on the disk. : 'C:\_diag\a'",
            "runner_lost",
            None,
        ),
        ("Required runner group 'big' not found", "blocked", None),
        ("Operating system is shutting down for computer 'r'", "runner_lost", None),
        ("Received request to deprovision: The request was cancelled", "runner_lost", None),
        ("An error occurred while provisioning resources (Error Type: Disconnect).", "runner_lost", None),
        ("An error occurred while provisioning resources (Error Type: Failure).", "platform", None),
        ("GitHub Actions has encountered an internal error when running your job.", "platform", None),
        ("Internal server error. Correlation ID: 1", "platform", None),
        ("The remote provider was unable to process the request.", "platform", None),
        ("The job was not started because recent account payments have failed", "blocked", None),
        ("The job was not started because an Actions budget is preventing further use.", "blocked", None),
        ('Tag "v1" is not allowed to deploy to pages due to environment protection rules.', "blocked", None),
        ("The deployment was rejected or didn't satisfy other protection rules.", "blocked", None),
        ("This is a scheduled Ubuntu 20.04 brownout. It will be removed", "blocked", None),
        ("The macOS-13 based runner images are now retired.", "blocked", None),
        ("Windows Server 2019 has been retired. The image", "blocked", None),
        ("The configuration 'macos-14-arm64-us-default' is not supported", "blocked", None),
    ],
)
def test_each_wording_gives_its_cause_and_limit(message, cause, limit_seconds):
    verdict = read_message(message)
    assert (verdict.cause, verdict.limit_seconds, verdict.basis) == (cause, limit_seconds, "annotation")


@pytest.mark.parametrize(
    ("message", "group"),
    [
        (f"{WAITING} 'ci-7' exists", "ci-7"),
        (f"{WAITING} CI (Lux): テスト-refs/pull/1/merge exists", "CI (Lux): テスト-refs/pull/1/merge"),
        (f"{WAITING} 'tis a file that exists exists", "'tis a file that exists"),
        ("Canceling since a deadlock for concurrency group 'g' was detected between 'a' and 'b'", "g"),
        ("Canceling since a deadlock was detected for concurrency group: 'g h' between 'a' and 'b'", "g h"),
    ],
)
def test_the_group_is_extracted_without_githubs_quotes(message, group):
    verdict = read_message(message)
    assert (verdict.cause, verdict.concurrency_group) == (Cause.CONCURRENCY, group)


@pytest.mark.parametrize(
    "message",
    [
        "",
        "The operation was canceled.",
        "Process completed with exit code 124.",
        "Error: Test timed out in 5000ms.",
        f"shard 2: The job {EXCEEDED} of 20m0s",
        f"The job {EXCEEDED} of our patience",
        f"The job {EXCEEDED} of {'9' * 5000}m0s",
        "The macOS-13 based runner images are being deprecated, consider switching",
        "Upload failed: Internal server error.",
    ],
)
def test_look_alikes_have_no_cause(message):
    assert read_message(message) is None


def test_the_more_specific_message_wins_in_either_order():
    messages = ["Internal server error. Correlation ID: 1", "The job was not acquired by Runner of type hosted"]
    assert most_telling(messages) == most_telling(reversed(messages)) == messages[1]


def test_a_step_that_fills_the_disk_has_not_lost_its_runner():
    assert read_message("System.IO.IOException: No space left on device : '/work/app/build.log'") is None
