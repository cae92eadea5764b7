"""Writes a review. The names of the JSON fields are public, and docs/output.md describes each."""

from collections import Counter
from dataclasses import asdict
from typing import TextIO

from ci_history.analysis.review.change import ReviewedChange, ReviewVerdict
from ci_history.app.review import Review
from ci_history.render.formats import DocumentFormat
from ci_history.render.words import notices
from ci_history.render.writers.blocks import Block, Line, Outline
from ci_history.render.writers.data import write_json
from ci_history.render.writers.outlines import write_outline
from ci_history.render.writers.text import visible
from ci_history.words import count, listed

_TALLY = {ReviewVerdict.HARM: "would do harm", ReviewVerdict.UNKNOWN: "could not be judged", ReviewVerdict.FINE: "fine"}


def write_review(review: Review, output_format: DocumentFormat, out: TextIO) -> None:
    if output_format is DocumentFormat.JSON:
        write_json({"changes": list(map(asdict, review.changes))}, out)
    else:
        write_outline(_outline(review), output_format, out)


def review_notices(review: Review) -> list[Line]:
    said = [f"{path} did not parse before the edit, so all of it counts as new." for path in review.broken_before]
    if review.deleted:
        said.append(f"Deleted, so its jobs no longer run: {listed(review.deleted, 5)}.")
    if review.is_behind:
        said.append(f"{review.base} has newer workflow changes, which show here as undone. Rebase to leave them out.")
    return [*(notices.notices(review.report) if review.changes else ()), *(Line(text, "notice") for text in said)]


def annotation(change: ReviewedChange) -> str:
    """Gives the command that has the runner show a harm on its line. No name in it can end or extend the command."""
    path = _escaped(change.path).replace(":", "%3A").replace(",", "%2C")
    return f"::error file={path},line={change.line},title=cihist::{_escaped(change.summary)}"


def _escaped(text: str) -> str:
    return visible(text).replace("%", "%25")


def _outline(review: Review) -> Outline:
    base = review.base or "the default branch as last synced"
    verdicts = Counter(change.verdict for change in review.changes)
    tally = ", ".join(f"{verdicts[verdict]:,} {words}" for verdict, words in _TALLY.items() if verdicts[verdict])
    headline = f"{count(len(review.changes), 'change')} against {base}: {tally}."
    if not review.changes:
        headline = f"No time limit or concurrency group differs from {base}."
    context = [Line(notices.context(review.report), "quiet")] if review.changes else []
    opening: list[Block] = [*review_notices(review), Line(headline, "headline"), *context]
    outline = [opening, *map(_section, review.changes)]
    if review.report.simulated:
        outline.append([Line("To try an edit of your own, change the demo's files:", url=review.folder.as_uri())])
    return outline


def _section(change: ReviewedChange) -> list[Block]:
    place = f"{change.path.rpartition('/')[2]}:{change.line}"
    url = next(iter(change.examples), None) if change.verdict is ReviewVerdict.HARM else None
    return [Line(f"{place} ({change.verdict})", "heading"), Line(change.summary, indent=2, url=url)]
