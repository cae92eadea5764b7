"""Plans the windows in which runs are listed, and when to look again. Plain values only.

A window keeps its URL for life, so that its ETags keep working. The newest is open-ended, and is kept to
one page: every new run would shift all the pages of a longer one.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from ci_history.store.listing_model import Window
from ci_history.times import DAY, HOUR

RERUN_SECONDS = 31 * DAY  # A run can be re-run for 30 days.
RETENTION_SECONDS = 90 * DAY  # This is GitHub's default.
CONFIRM_SECONDS = 12 * HOUR  # GitHub can be stale for several requests in a row, but not for this long.
SWEEP_PAGES = 20
MOST_FINAL_WINDOWS = 5
OVERLAP_SECONDS = 60
LONGEST_RECHECK_SECONDS = 6 * HOUR

_ROOM_FOR_LATE_RUNS = 5
_MOST_LEFT_OPEN = 0.9  # This is a share of a page.
_PAGE_SIZES = (100, 50, 25, 10)  # Each divides the cap.
_SPAN_DIVISORS = (2, 16, 256)
_NARROWEST_SECONDS = 60


def closed_windows(first: int, last: int, now: int, per_page: int = _PAGE_SIZES[0]) -> list[Window]:
    """Newest first. Runs too old to be re-run get a window of their own, which soon leaves the sweep.

    That also keeps their deletion, which changes the count on every page, from voiding the others' ETags.
    """
    horizon = now - RERUN_SECONDS
    spans = [(horizon, last), (first, horizon - 1)] if first < horizon <= last else [(first, last)]
    return [Window(start, start, end, per_page=per_page) for start, end in spans]


def close(head: Window, created: Sequence[int], total_count: int, now: int) -> list[Window]:
    """Splits an open window that has outgrown its page, given the creation times on that page.

    As many runs stay open as leaves the rest filling whole pages.
    """
    newest_first, size = sorted(created, reverse=True), head.per_page
    left_open = min((total_count + _ROOM_FOR_LATE_RUNS) % size, int(_MOST_LEFT_OPEN * size), len(created) - 1)
    last = max(newest_first[left_open], head.starts_at)
    newer, *older = closed_windows(head.starts_at, last, now, size)
    reopened = Window(last + 1, last + 1, None, last + 1, total_count=left_open, seen_at=now, id=head.id)
    return [reopened, reached(newer, oldest_on_page(created)) if len(created) >= size else newer, *older]


def oldest_on_page(created: Sequence[int]) -> int | None:
    """Pages are in order of id, and one stray creation time must not mislead."""
    return max(created[-3:], default=None)


def reached(window: Window, oldest_at: int | None) -> Window:
    """Notes how far back a page has got, with more pages to come."""
    if window.is_listed or oldest_at is None:
        return window
    so_far = max(oldest_at, window.starts_at) + 1
    return replace(window, listed_from=min(so_far, frontier(window)))


def frontier(window: Window) -> int:
    """In a closed window, the second before this is the newest that is not listed yet."""
    assert window.ends_at is not None
    return window.ends_at + 1 if window.listed_from is None else window.listed_from


def cut_at_cap(window: Window, oldest_at: int) -> tuple[Window, Window | None]:
    """Keeps what the pages up to the cap covered, and hands the rest, with some overlap, to a new window."""
    end = window.ends_at
    assert end is not None
    cut = min(oldest_at + min(OVERLAP_SECONDS, (end - oldest_at) // 4), end - 1)
    if oldest_at < window.starts_at or cut < window.starts_at:
        return window, None
    kept = replace(window, starts_at=cut + 1, listed_from=window.listed_from and max(window.listed_from, cut + 1))
    return kept, Window(window.starts_at, window.starts_at, cut, per_page=window.per_page)


def lighter_requests(window: Window, now: int, *, smaller_pages: bool) -> Iterator[list[Window]]:
    """Yields ways to replace a window that GitHub fails to list. In each, the first window is the one to try."""
    fresh = replace(window, next_page=1, repeats=0)
    if smaller_pages:
        yield from ([replace(fresh, per_page=size)] for size in _PAGE_SIZES if size < window.per_page)
    end = now if window.ends_at is None else window.ends_at
    for divisor in _SPAN_DIVISORS:
        seconds = (end - window.starts_at) // divisor
        if seconds >= _NARROWEST_SECONDS:
            start = end - seconds
            newer = Window(start, start, window.ends_at, per_page=window.per_page, id=window.id)
            older = Window(window.starts_at, window.starts_at, start - 1, per_page=window.per_page)
            was_whole = window.ends_at is not None and window.is_listed and not window.missing_runs
            yield [as_listed(part, window) if was_whole else part for part in (newer, older)]


def as_listed(part: Window, whole: Window) -> Window:
    """A part of a window that was listed is listed too, and only has to be swept."""
    return replace(part, listed_from=part.starts_at, seen_at=whole.seen_at)


def choose_sweep(windows: Iterable[Window], now: int, swept_at: int | None) -> list[Window]:
    """Least recently seen first: SWEEP_PAGES, or as many as it takes to come round once a day.

    A window is swept until it has been seen once after its last run could be re-run, and once well after the
    last pass that brought news.
    """
    changeable = sorted(
        (window for window in windows if _is_to_be_swept(window, now)),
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
    pages = sum(window.pages for window in final)
    return Window(first, first, last.ends_at, first, pages=pages, seen_at=last.seen_at, grew_at=last.grew_at), final


def is_due(watched_from: int, checked_at: int, now: int) -> bool:
    """An unfinished run is asked after ever more rarely: some stay queued for months."""
    return checked_at > now or now - checked_at >= min((checked_at - watched_from) // 4, LONGEST_RECHECK_SECONDS)


def _is_to_be_swept(window: Window, now: int) -> bool:
    if window.ends_at is None or not window.seen_at or _is_final(window):
        return False
    return not _is_past_reruns(window) or now - (window.grew_at or 0) >= CONFIRM_SECONDS


def _is_final(window: Window) -> bool:
    is_confirmed = window.grew_at is not None and (window.seen_at or 0) - window.grew_at >= CONFIRM_SECONDS
    return is_confirmed and _is_past_reruns(window)


def _is_past_reruns(window: Window) -> bool:
    return window.ends_at is not None and (window.seen_at or 0) >= window.ends_at + RERUN_SECONDS
