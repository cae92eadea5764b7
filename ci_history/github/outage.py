"""Tells trouble with a few repositories from trouble with all of GitHub."""

OUTAGE_REPOSITORIES = 5
# Requests that hang are slow to fail, so after this long fewer repositories are enough.
SLOW_OUTAGE_SECONDS = 70
SLOW_OUTAGE_REPOSITORIES = 3


class FailureStreak:
    """The requests that have failed since one was last answered."""

    def __init__(self) -> None:
        self._subjects: set[str] = set()
        self._began = 0.0

    @property
    def has_begun(self) -> bool:
        return bool(self._subjects)

    def add(self, path: str, began: float) -> None:
        if not self.has_begun:
            self._began = began
        self._subjects.add(_subject(path))

    def end(self) -> None:
        self._subjects.clear()

    def is_an_outage(self, now: float) -> bool:
        is_slow = now - self._began > SLOW_OUTAGE_SECONDS
        return len(self._subjects) >= (SLOW_OUTAGE_REPOSITORIES if is_slow else OUTAGE_REPOSITORIES)


def _subject(path: str) -> str:
    """Gives the part of a path that names a repository or an owner."""
    parts = path.lower().strip("/").split("/")
    return "/".join(parts[:3] if parts[0] == "repos" else parts[:2])
