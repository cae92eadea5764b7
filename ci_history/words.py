"""Numbers and times as they read in a sentence."""

from collections.abc import Mapping, Sequence

from ci_history.times import DAY, HOUR, MINUTE, utc


def count(number: int, noun: str, plural: str | None = None) -> str:
    word = noun if number == 1 else plural or f"{noun}s"
    return f"{number:,} {word}"


def counts(numbers: Mapping[str, int]) -> str:
    """Lists those that are not zero, as in "3 pending, 1 gone"."""
    return ", ".join(f"{number:,} {what}" for what, number in numbers.items() if number)


def listed(names: Sequence[str], most: int) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if names[most:] else "")


def did_you_mean(guess: str | None, stored: Sequence[str]) -> str:
    if guess:
        return f"Did you mean '{guess}'?"
    return f"Stored: {listed(stored, 5)}." if stored else "None is stored yet."


def percent(share: float | None) -> str:
    if share is None:
        return "–"
    return "<0.1%" if 0 < share < 0.0005 else f"{share:.1%}"


def dollars(usd: float) -> str:
    return f"${usd:,.0f}"


def runner_time(seconds: float) -> str:
    if seconds < 3 * HOUR:
        return f"{max(1, round(seconds / MINUTE))} min"
    return f"{seconds / HOUR:.1f} h" if seconds < 100 * HOUR else f"{seconds / HOUR:,.0f} h"


def duration(seconds: float) -> str:
    """Keeps to minutes up to a day, as timeout-minutes does."""
    if seconds < 2 * MINUTE and seconds != MINUTE:
        return f"{seconds:.0f} s"
    if seconds < 20 * MINUTE:
        return f"{round(seconds / MINUTE, 1):g} min"
    return f"{seconds / MINUTE:,.0f} min" if seconds < DAY else roughly(int(seconds))


def roughly(seconds: int) -> str:
    if seconds < 2 * HOUR:
        return f"{seconds // MINUTE} min"
    return f"{seconds // HOUR} h" if seconds < 2 * DAY else f"{seconds // DAY} days"


def about(seconds: float) -> str:
    """An estimate, with no more digits than it deserves."""
    if seconds < 55:
        return f"about {max(10, 10 * round(seconds / 10))} s"
    if seconds < 90 * MINUTE:
        step = 1 if seconds < 20 * MINUTE else 5
        return f"about {step * round(seconds / MINUTE / step)} min"
    return f"about {round(seconds / HOUR)} h" if seconds < 2 * DAY else f"about {round(seconds / DAY)} days"


def ago(then: int, now: int) -> str:
    return f"{roughly(now - then)} ago" if now - then >= MINUTE else "just now"


def date(seconds: int, *, with_time: bool = False) -> str:
    moment = utc(seconds)
    return f"{moment.day} {moment:%b %Y}" + (f" {moment:%H:%M}" if with_time else "")


def span(first: int, end: int) -> str:
    """The end is exclusive."""
    with_time = end - first < 3 * DAY and bool(first % DAY or end % DAY)
    return f"{date(first, with_time=with_time)} to {date(end - 1, with_time=with_time)}"


def short_sha(sha: str | None) -> str:
    return (sha or "?")[:7]


def rounded(number: float) -> str:
    """An estimate keeps two digits."""
    return f"{float(f'{number:.2g}'):,.0f}"
