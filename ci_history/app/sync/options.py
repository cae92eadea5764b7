"""What a sync is asked to do. It is apart from rounds.py so that `--help` can offer the depths without httpx."""

from dataclasses import dataclass

from ci_history.sync.depth import Depth as Depth
from ci_history.times import Moment


@dataclass(frozen=True)
class SyncOptions:
    """With no repository or owner named, the sync is for all that is followed."""

    repos: tuple[str, ...]
    owners: tuple[str, ...]
    since: Moment | None
    depth: Depth
    max_requests: int | None
    max_seconds: int | None
    reserve: float  # This share of the quota is left to the token's other users.
    wait: bool
