"""How far down the ladder of evidence a sync goes, and in which order."""

from enum import IntEnum, StrEnum

from ci_history.causes.missing import MissingEvidence


class Depth(StrEnum):
    RUNS = "runs"
    CAUSES = "causes"
    JOBS = "jobs"
    ALL = "all"


class Stage(IntEnum):
    """All repositories finish one stage before any starts the next. The values are stored."""

    NEW_RUNS = 0
    CAUSES = 1
    WORKFLOW_FILES = 2
    FINDINGS = 3  # This is the part of the later stages that the findings need.
    STOPPED_JOBS = 4
    PREVIEWED_JOBS = 5
    GREEN_JOBS = 6
    GREEN_ANNOTATIONS = 7


STAGES = {
    Depth.RUNS: {Stage.NEW_RUNS},
    Depth.CAUSES: {Stage.NEW_RUNS, Stage.CAUSES, Stage.PREVIEWED_JOBS},
    Depth.JOBS: set(Stage) - {Stage.GREEN_ANNOTATIONS},
    Depth.ALL: set(Stage),
}

# Among attempts of the same age, what stands first here is fetched first.
STAGE_OF = {
    MissingEvidence.OUTCOME: Stage.CAUSES,
    MissingEvidence.STOPPED_JOBS: Stage.CAUSES,
    MissingEvidence.TELLING_ANNOTATIONS: Stage.CAUSES,
    MissingEvidence.OTHER_ANNOTATIONS: Stage.STOPPED_JOBS,
    MissingEvidence.PREVIEWED_JOBS: Stage.PREVIEWED_JOBS,
    MissingEvidence.GREEN_JOBS: Stage.GREEN_JOBS,
    MissingEvidence.GREEN_ANNOTATIONS: Stage.GREEN_ANNOTATIONS,
}
