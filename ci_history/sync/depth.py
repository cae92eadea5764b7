"""How far down the ladder of evidence a sync goes, and in which order."""

from enum import IntEnum, StrEnum

from ci_history.causes.missing import MissingEvidence


class Depth(StrEnum):
    RUNS = "runs"
    CAUSES = "causes"
    JOBS = "jobs"
    ALL = "all"


class Stage(IntEnum):
    """All repositories finish one stage before any starts the next."""

    NEW_RUNS = 0
    CAUSES = 1
    STOPPED_JOBS = 2
    PREVIEWED_JOBS = 3
    WORKFLOW_FILES = 4
    GREEN_JOBS = 5
    GREEN_ANNOTATIONS = 6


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
