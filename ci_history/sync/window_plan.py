"""Plans the windows in which runs are listed, and when to look again. Plain values only.

A window keeps its URL for life, so that its ETags keep working. The newest is open-ended, and is kept to
one page: every new run would shift all the pages of a longer one.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import takewhile

from ci_history.store.window import Window
from ci_history.times import DAY, HOUR

PAGES_AT_CAP = 10  # GitHub serves 1,000 runs of a filtered listing, then empty pages.
RERUN_SECONDS = 31 * DAY  # A run can be re-run for 30 days.
RETENTION_SECONDS = 90 * DAY  # This is GitHub's default.
SWEEP_PAGES = 20
MOST_FINAL_WINDOWS = 5
OVERLAP_SECONDS = 60
LONGEST_RECHECK_SECONDS = 6 * HOUR

_ROOM_FOR_LATE_RUNS = 5
_MOST_LEFT_OPEN = 90


def closed_windows(first: int, last: int, now: int) -> list[Window]:
    """Newest first. Runs too old to be re-run get a window of their own, which is never swept.

    That also keeps their deletion, which changes the count on every page, from voiding the others' ETags.
    """
    horizon = now - RERUN_SECONDS
    spans = [(horizon, last), (first, horizon - 1)] if first < horizon <= last else [(first, last)]
    return [Window(start, start, end) for start, end in spans]


def close(head: Window, created: Sequence[int], total_count: int, now: int) -> list[Window]:
    """Splits an open window that has outgrown its page, given the creation times on that page.

    As many runs stay open as leaves the rest filling whole pages.
    """
    newest_first = sorted(created, reverse=True)
    left_open = min((total_count + _ROOM_FOR_LATE_RUNS) % 100, _MOST_LEFT_OPEN, len(created) - 1)
    last = max(newest_first[left_open], head.starts_at)
    newer, *older = closed_windows(head.starts_at, last, now)
    reopened = Window(last + 1, last + 1, None, listed_from=last + 1, seen_at=now, id=head.id)
    return [reopened, reached(newer, created), *older]


def reached(window: Window, created: Sequence[int]) -> Window:
    """Notes how far back a page has got, with more pages to come."""
    if window.is_listed or not created:
        return window
    so_far = max(_floor(created), window.starts_at) + 1
    return replace(window, listed_from=min(so_far, frontier(window)))


def frontier(window: Window) -> int:
    """In a closed window, the second before this is the newest that is not listed yet."""
    assert window.ends_at is not None
    return window.ends_at + 1 if window.listed_from is None else window.listed_from


def cut_at_cap(window: Window, created: Sequence[int]) -> tuple[Window, Window | None]:
    """Keeps what the ten pages covered, and hands the rest, with some overlap, to a new window."""
    floor, end = _floor(created), window.ends_at
    assert end is not None
    if floor < window.starts_at:
        return window, None
    # No date filter can divide over 1,000 runs of one second.
    if floor >= end:
        window = replace(window, missing_runs=window.missing_runs + 1)
    cut = min(floor + min(OVERLAP_SECONDS, (end - floor) // 4), end - 1)
    if cut < window.starts_at:
        return window, None
    return replace(window, starts_at=cut + 1), Window(window.starts_at, window.starts_at, cut)


def choose_sweep(windows: Iterable[Window], now: int, swept_at: int | None) -> list[Window]:
    """Least recently seen first: SWEEP_PAGES, or as many as it takes to come round once a day.

    A window is swept until it has been seen once after its last run could be re-run.
    """
    changeable = sorted(
        (window for window in windows if window.ends_at is not None and window.seen_at and not _is_final(window)),
        key=lambda window: (window.seen_at, -window.starts_at),
    )
    owed_pages = sum(window.pages for window in changeable) * (now - (swept_at or now)) / DAY
    chosen, pages = [], 0
    for window in changeable:
        if pages + window.pages > SWEEP_PAGES and pages >= owed_pages:
            break
        chosen.append(window)
        pages += window.pages
    return chosen


def merge_final(windows: Iterable[Window]) -> tuple[Window, list[Window]] | None:
    """The oldest windows, which will never be swept again, as one; and those that it replaces.

    Without this, a busy repository would gain a hundred a day, and every poll would load them all.
    """
    oldest_first = sorted(windows, key=lambda window: window.starts_at)
    final = list(takewhile(lambda window: _is_final(window) and not window.missing_runs, oldest_first))
    if len(final) < MOST_FINAL_WINDOWS:
        return None
    first, last = final[0].starts_at, final[-1]
    return Window(
        first, first, last.ends_at, first, pages=sum(window.pages for window in final), seen_at=last.seen_at
    ), final


def is_due(watched_from: int, checked_at: int, now: int) -> bool:
    """An unfinished run is asked after ever more rarely: some stay queued for months."""
    return now - checked_at >= min((checked_at - watched_from) // 4, LONGEST_RECHECK_SECONDS)


def lost_before(first: int, last: int, now: int) -> int | None:
    """For a span first listed now: the time before which GitHub may already have deleted its runs."""
    kept_from = now - RETENTION_SECONDS
    return min(last, kept_from) if first < kept_from - HOUR else None


def _is_final(window: Window) -> bool:
    return window.ends_at is not None and (window.seen_at or 0) >= window.ends_at + RERUN_SECONDS


def _floor(created: Sequence[int]) -> int:
    """Where a page ends. Pages are in order of id, and one stray creation time must not mislead."""
    return max(created[-3:])
