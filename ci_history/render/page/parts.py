"""What the parts of the page have in common. All their text is plain: the templates escape it."""

from collections.abc import Sequence
from dataclasses import dataclass

from ci_history.causes.vocabulary import TIMEOUTS, Cause
from ci_history.queries.groups import OTHER_CAUSES
from ci_history.render.page.plotting import Sparkline
from ci_history.render.page.tags import Runs


@dataclass(frozen=True)
class Series:
    """Causes that share a colour."""

    name: str
    label: str
    causes: tuple[Cause, ...]


TIMED_OUT = Series("timeout", "Timed out", tuple(sorted(TIMEOUTS)))
CONCURRENCY = Series("concurrency", "Concurrency", (Cause.CONCURRENCY,))
# Bars are stacked in this order. Timeouts sit on the axis, where their size is easiest to read.
SERIES = (
    TIMED_OUT,
    CONCURRENCY,
    Series("other", "Other causes", OTHER_CAUSES),
    Series("unread", "Cause not read", (Cause.UNREAD,)),
)
SERIES_OF = {cause: series for series in SERIES for cause in series.causes}

CAUSE_NAMES = {
    Cause.JOB_TIMEOUT: "Job timed out",
    Cause.STEP_TIMEOUT: "Step timed out",
    Cause.CONCURRENCY: "Concurrency",
    Cause.FAIL_FAST: "Fail-fast",
    Cause.MANUAL: "Cancelled by hand",
    Cause.NO_RUNNER: "No runner",
    Cause.RUNNER_LOST: "Runner lost",
    Cause.BLOCKED: "Blocked",
    Cause.PLATFORM: "GitHub's error",
    Cause.UNKNOWN: "Cause unknown",
    Cause.UNREAD: "Cause not read",
}


@dataclass(frozen=True)
class Cell:
    """A figure or a name, and where it leads."""

    text: str = ""
    note: str = ""
    runs: Runs | None = None
    url: str | None = None
    swatch: str | None = None  # This is the name of a series.
    sparkline: Sparkline | None = None
    bar: Sequence[tuple[str, float]] = ()  # Each piece has the name of its series, and its length in percent.
    is_part: bool = False  # Its row divides up the one above.

    @property
    def is_blank(self) -> bool:
        return not (self.text or self.sparkline or self.bar)


BLANK = Cell()


@dataclass(frozen=True)
class Grid:
    """A table whose first column names its rows. On a narrow screen, each row becomes a block."""

    caption: str
    columns: list[str]
    rows: list[list[Cell]]

    @classmethod
    def of(cls, caption: str, rows: Sequence[dict[str, Cell]]) -> "Grid":
        """The first row gives the order of the columns. One that no row fills is left out."""
        named = dict.fromkeys(column for row in rows for column in row)
        columns = [column for column in named if any(not row.get(column, BLANK).is_blank for row in rows)]
        return cls(caption, columns, [[row.get(column, BLANK) for column in columns] for row in rows])


def number_cell(number: int, *, runs: Runs | None = None, note: str = "") -> Cell:
    """Gives a blank for zero, so that the eye goes to what happened."""
    return Cell(f"{number:,}", note, runs) if number else BLANK
