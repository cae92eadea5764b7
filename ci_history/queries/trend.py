"""Each cause's share in equal slices of the period."""

import math
import sqlite3
from collections import Counter

from ci_history.causes.vocabulary import Cause
from ci_history.queries.coverage import Coverage, Span, deciding
from ci_history.queries.selection import RAN, Selection

SLICES = 7

# A slice's share is None where nothing ran in it, where some of it is not listed, or where most of it
# follows the last sync.
Trend = dict[Cause, list[float | None]]


def trend_of(db: sqlite3.Connection, selection: Selection, coverages: list[Coverage]) -> Trend:
    length = math.ceil((selection.until - selection.since) / SLICES)
    query = f"""
        SELECT (strftime('%s', created_at) - :start) / :length, cause, count(*)
        FROM attempt_outcomes WHERE {selection.where} AND {RAN} GROUP BY 1, 2
    """
    slices = [Counter[str | None]() for _ in range(SLICES)]
    for number, cause, count in db.execute(query, selection.params | {"start": selection.since, "length": length}):
        start = selection.since + number * length
        span = Span(start, min(start + length, selection.until))
        if not any(_is_unknown(span, coverage) for coverage in deciding(coverages)):
            slices[number][cause] = count
    return {cause: [counts[cause] / counts.total() if counts else None for counts in slices] for cause in Cause}


def _is_unknown(span: Span, coverage: Coverage) -> bool:
    return coverage.is_missing_part_of(span) or coverage.is_mostly_after_sync(span)
