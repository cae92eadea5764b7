"""Counts, times, lengths of time and rates as people type them."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal

from ci_history.errors import UsageError
from ci_history.times import DAY, HOUR, MINUTE, WEEK, Moment

_UNITS = {
    name: seconds
    for seconds, names in {
        1: "s sec secs second seconds",
        MINUTE: "m min mins minute minutes",
        HOUR: "h hr hrs hour hours",
        DAY: "d day days",
        WEEK: "w wk wks week weeks",
        30 * DAY: "mo month months",
        365 * DAY: "y yr yrs year years",
    }.items()
    for name in names.split()
}
_NAMED_AGES = {"now": 0, "yesterday": DAY}
_AMOUNT = r"(\d{1,9}(?:\.\d+)?)\s*([a-z]+)\s*"
_DATE_FORMATS = (
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d %b %Y",
    "%d %B %Y",
    "%b %d %Y",
    "%B %d %Y",
    "%d-%b-%Y",
)
_YEARS = range(1970, 3000)


def parse_count(option: str, typed: str) -> int:
    if not re.fullmatch(r"\d{1,12}|\d{1,3}([,_ ]\d{3}){1,3}", typed.strip(), re.ASCII):
        raise UsageError(f"{option} '{typed}' is not a whole number like 500")
    return int(re.sub(r"\D", "", typed))


def parse_duration(option: str, typed: str) -> int:
    _refuse_capital_m(option, typed)
    seconds = _seconds(typed)
    if not seconds:
        raise UsageError(f"{option} '{typed}' is not a length of time like 15m, 6h or 2d")
    return seconds


def parse_moment(option: str, typed: str) -> Moment:
    _refuse_capital_m(option, typed)
    text = " ".join(typed.split())
    age = _NAMED_AGES.get(text.lower(), _seconds(text.lower().removesuffix(" ago")))
    if age is not None:
        return Moment(age, is_age=True, typed=typed)
    moment = _datetime(text)
    if moment and moment.year in _YEARS:
        return Moment(int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()), typed=typed)
    if re.match(r"\d\d?[/.-]\d\d?[/.-]\d{2,4}\b", text):
        raise UsageError(f"{option} '{typed}' could be day first or month first; write it as YYYY-MM-DD")
    raise UsageError(
        f"{option} '{typed}' is not an age like 7d, 24h or 2w, or a time like 2026-03-04 or 2026-03-04T12:00Z"
    )


def parse_rate(option: str, typed: str) -> float:
    match = re.fullmatch(r"(\d*[.,]?\d+)\s*(\\?%|pct|percent|)", typed.strip().lower(), re.ASCII)
    number = Decimal(match[1].replace(",", ".")) if match else None
    if not match or number is None or number > 100:
        raise UsageError(f"{option} '{typed}' is not a percentage from 0% to 100%")
    if number and not match[2]:
        raise UsageError(
            f"{option} '{typed}' could be a fraction or a percentage. Write {match[1]}%, or in a crontab"
            f" {match[1]}pct, since cron cuts its line at a %"
        )
    # Dividing a float would put 2.9% a little below 29 of 1,000.
    return float(number / 100)


def _refuse_capital_m(option: str, typed: str) -> None:
    """Some tools read M as months and others as minutes. After hours, as in 1H30M, it can only be minutes."""
    match = re.fullmatch(r"[^hH]*?([\d.]+)\s*M(?:\s+(?i:ago)|\s*\d.*)?", typed.strip())
    if match:
        raise UsageError(f"{option} '{typed}' could be months or minutes; write {match[1]}mo or {match[1]}min")


def _seconds(typed: str) -> int | None:
    text = typed.strip().lower()
    if not re.fullmatch(f"(?:{_AMOUNT})+", text, re.ASCII):
        return None
    amounts = re.findall(_AMOUNT, text)
    if not all(unit in _UNITS for _, unit in amounts):
        return None
    return min(round(sum(float(number) * _UNITS[unit] for number, unit in amounts)), 100 * 365 * DAY)


def _datetime(text: str) -> datetime | None:
    with suppress(ValueError):
        return datetime.fromisoformat(re.sub(r" ?(UTC|GMT)$", "Z", text.upper()))
    for layout in (day + time for day in _DATE_FORMATS for time in ("", " %H:%M", " %H:%M:%S")):
        with suppress(ValueError):
            return datetime.strptime(text.replace(",", ""), layout).replace(tzinfo=UTC)
    return None
