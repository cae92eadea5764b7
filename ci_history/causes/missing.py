"""What an attempt's stored evidence still lacks. Whether and when to fetch it is for the sync to decide."""

from collections.abc import Set
from enum import StrEnum

from ci_history.causes.attempts import AttemptJudgement
from ci_history.causes.vocabulary import NEVER_RAN, STOPPED, Evidence


class MissingEvidence(StrEnum):
    """The first gap in the chain from an attempt's outcome, through its jobs, to their annotations."""

    OUTCOME = "outcome"  # It is an earlier attempt, which no listing shows.
    STOPPED_JOBS = "stopped_jobs"
    TELLING_ANNOTATIONS = "telling_annotations"  # These could change the attempt's cause.
    OTHER_ANNOTATIONS = "other_annotations"
    PREVIEWED_JOBS = "previewed_jobs"  # GraphQL has told its cause, but only its job list has runners and steps.
    GREEN_JOBS = "green_jobs"
    GREEN_ANNOTATIONS = "green_annotations"

    @property
    def is_annotations(self) -> bool:
        return self in (self.TELLING_ANNOTATIONS, self.OTHER_ANNOTATIONS, self.GREEN_ANNOTATIONS)


def find_missing(
    status: str,
    conclusion: str | None,
    job_list: Evidence,
    judgement: AttemptJudgement,
    conclusions_of_unread_jobs: Set[str | None],
    *,
    is_previewed: bool = False,
) -> MissingEvidence | None:
    if conclusion is None or conclusion in NEVER_RAN:
        return MissingEvidence.OUTCOME if status == "not_fetched" else None
    if job_list is Evidence.PENDING and not is_previewed:
        return MissingEvidence.STOPPED_JOBS if conclusion in STOPPED else MissingEvidence.GREEN_JOBS
    if judgement.read_next is not None:
        return MissingEvidence.TELLING_ANNOTATIONS
    if job_list is Evidence.PENDING:
        return MissingEvidence.PREVIEWED_JOBS
    if conclusions_of_unread_jobs & STOPPED:
        return MissingEvidence.OTHER_ANNOTATIONS
    if conclusions_of_unread_jobs - {"skipped", None}:
        return MissingEvidence.GREEN_ANNOTATIONS
    return None
