"""Stretches of time as they read in a sentence."""

from ci_history.queries.coverage import Span
from ci_history.words import span


def spans(parts: tuple[Span, ...]) -> str:
    return " and ".join(span(part.since, part.until) for part in parts)
