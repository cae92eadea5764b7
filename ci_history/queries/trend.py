"""Each cause's share in equal slices of the period."""

import sqlite3
from collections import Counter

from ci_history.causes.vocabulary import Cause
from ci_history.queries.coverage import Coverage
from ci_history.queries.selection import RAN, Selection

SLICES = 7

Trend = dict[Cause, list[float | None]]  # None where nothing ran, or some of it is not listed


def trend_of(db: sqlite3.Connection, selection: Selection, coverage: list[Coverage]) -> Trend:
    length = -(-(selection.until - selection.since) // SLICES)
    query = f"""
        SELECT (strftime('%s', created_at) - :start) / :length, cause, count(*)
        FROM attempt_outcomes WHERE {selection.where} AND {RAN} GROUP BY 1, 2
    """
    slices = [Counter[str | None]() for _ in range(SLICES)]
    for number, cause, count in db.execute(query, selection.params | {"start": selection.since, "length": length}):
        start = selection.since + number * length
        if not any(first < start + length and start < end for one in coverage for first, end in one.missing):
            slices[number][cause] = count
    return {cause: [one[cause] / one.total() if one else None for one in slices] for cause in Cause}
