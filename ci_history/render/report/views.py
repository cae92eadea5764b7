"""The addresses within the page. Each names a filter, so that Back, a reload and a sent link keep the view."""

import hashlib
from typing import NamedTuple
from urllib.parse import urlencode

from ci_history.causes.vocabulary import TIMEOUTS, Cause
from ci_history.queries.breakdown import OTHER_CAUSES
from ci_history.render.words.vocabulary import CAUSES

AVOIDABLE, HIDDEN = "avoidable", "hidden"  # These can stand for a cause in an address.


class Series(NamedTuple):
    """Causes that share a column and a colour."""

    name: str
    label: str
    causes: tuple[Cause, ...]


TIMED_OUT = Series("timeout", "Timed out", tuple(sorted(TIMEOUTS)))
CONCURRENCY = Series(Cause.CONCURRENCY, CAUSES[Cause.CONCURRENCY].label, (Cause.CONCURRENCY,))
# Bars are stacked in this order. Timeouts sit on the axis, where their size is easiest to read.
SERIES = (
    TIMED_OUT,
    CONCURRENCY,
    Series("other", "Other causes", OTHER_CAUSES),
    Series(Cause.UNREAD, CAUSES[Cause.UNREAD].label, (Cause.UNREAD,)),
)
SERIES_OF: dict[str, Series] = {cause: series for series in SERIES for cause in series.causes}


def view(place: str = "attempts", **filters: str | None) -> str:
    """The filters are the names of the page's menus: repo, workflow, cause and only."""
    return f"#{place}?{urlencode({name: value for name, value in filters.items() if value}, safe='/')}"


def workflow_tag(repo: str, workflow_id: int) -> str:
    return f"{repo}/{workflow_id}"


def tag(*subject: object) -> str:
    """Stands for a job or a branch, whose own name may be anything."""
    return hashlib.sha256(repr(subject).encode()).hexdigest()[:10]
