"""How far down the ladder of evidence a sync goes."""

from enum import StrEnum


class Depth(StrEnum):
    RUNS = "runs"
    CAUSES = "causes"
    JOBS = "jobs"
    ALL = "all"
