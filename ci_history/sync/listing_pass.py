"""Judges a pass over a window's pages. Any one of them may be stale, short, repeated or miscounted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ci_history.store.listing_model import SeenPage, Window

RUNS_AT_CAP = 1000  # GitHub serves this many runs of a filtered listing, then empty pages.
HIGHEST_COUNT = 2500  # GitHub stops counting here.
MOST_REPEATS = 2


@dataclass(frozen=True)
class ListingPass:
    window: Window
    pages: Sequence[SeenPage]  # These are the pages so far, in order.

    @property
    def counted(self) -> int:
        """A run deleted during the pass shifts another out of sight, so the highest count is the one to meet."""
        return max(self._counts, default=0)

    @property
    def has_more(self) -> bool:
        """GitHub does not promise a link to the next page, so the count is heeded too."""
        last = self.pages[-1]
        is_full = last.rows >= self.window.per_page
        return bool(last.rows) and (last.has_next or (is_full and self._rows_asked_for < self.counted))

    @property
    def is_capped(self) -> bool:
        return self.has_more and self._rows_asked_for >= RUNS_AT_CAP

    @property
    def is_sound_so_far(self) -> bool:
        return self._is_steady and self._distinct >= self._rows_asked_for

    @property
    def shortfall(self) -> int:
        """Counts the runs that the pages should have shown, and did not."""
        expected = min(self.counted, RUNS_AT_CAP) if self.is_capped else self.counted
        return max(0, expected - self._distinct, self.invalid_rows)

    @property
    def beyond_cap(self) -> int:
        return max(1, self.counted - RUNS_AT_CAP)

    @property
    def invalid_rows(self) -> int:
        return sum(page.invalid_rows for page in self.pages)

    @property
    def is_overcounted(self) -> bool:
        """If two passes are both one short, it is the count that is wrong."""
        was_one_short = self.window.overcounted or self.window.missing_runs == 1
        return self.shortfall == 1 and was_one_short and self._is_steady and not self.invalid_rows

    def end(self, now: int, *, was_paused: bool) -> Window:
        """Returns the window with its verdict. If that has `repeats`, another pass is due at once."""
        window = replace(
            self.window,
            next_page=1,
            pages=len(self.pages),
            total_count=self.counted,
            missing_runs=0 if self.is_overcounted else self.shortfall,
            overcounted=self.is_overcounted or (self.window.overcounted and self.shortfall > 0),
        )
        if window.repeats < MOST_REPEATS and self._leaves_doubt(was_paused):
            return replace(window, repeats=window.repeats + 1)
        is_news = window.grew_at is None or window.missing_runs or window.overcounted > self.window.overcounted
        grew_at = now if is_news else window.grew_at
        return replace(window, listed_from=window.starts_at, seen_at=now, grew_at=grew_at, repeats=0)

    def _leaves_doubt(self, was_paused: bool) -> bool:
        window = self.window
        if self.shortfall and not self.is_overcounted:
            # A steady shortfall that was known already waits its turn in the retry queue.
            return not window.missing_runs or was_paused or not self._is_steady
        is_first = window.seen_at is None and not window.repeats
        if len(self.pages) == 1:
            return is_first or self.counted < window.total_count
        # At the cap, the count cannot be held against the rows. At its highest, it cannot even show a deletion.
        could_hide_deletion = is_first and was_paused and self.counted >= HIGHEST_COUNT
        return self.is_capped and (could_hide_deletion or not self._is_steady)

    @property
    def _counts(self) -> set[int]:
        """A page past the end may count 0 runs, whatever the window holds."""
        telling = (page for page in self.pages if page.rows or page.number == 1)
        return {page.total_count for page in telling if page.total_count is not None}

    @property
    def _is_steady(self) -> bool:
        return len(self._counts) <= 1

    @property
    def _distinct(self) -> int:
        return len({run_id for page in self.pages for run_id in page.run_ids})

    @property
    def _rows_asked_for(self) -> int:
        return len(self.pages) * self.window.per_page
