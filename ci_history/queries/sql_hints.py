"""Says what a query may have meant by a table or a column that does not exist."""

import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches

# SQLite names it as the query did, perhaps after an alias or a schema.
_UNKNOWN = re.compile(r"no such (table|column): (?:\w+\.)*(.+)")
_MOST_NAMED = 4
# People often type the first for the second, though the spellings are far apart.
_OFTEN_MEANT = {"duration": "run_seconds", "minutes": "run_seconds", "commit": "head_sha", "link": "url"}
_HOW_TO_LIST = "`cihist sql` with no query lists the views and their columns."


def hint(complaint: str, query: str, views: Mapping[str, list[str]]) -> str | None:
    """Gives None unless SQLite's complaint is of an unknown name."""
    unknown = _UNKNOWN.fullmatch(complaint)
    if not unknown:
        return None
    name = unknown[2].lower()
    if unknown[1] == "table":
        return _suggestion(name, views) + _HOW_TO_LIST
    words = set(re.findall(r"\w+", query.lower()))
    queried = [view for view in views if view in words]
    columns = [column for view in queried or views for column in views[view]]
    homes = [view for view in views if name in views[view]]
    elsewhere = f"It is a column of {', '.join(homes)}. " if homes else ""
    return _suggestion(name, [column for column in columns if column != name]) + elsewhere + _HOW_TO_LIST


def _suggestion(typed: str, known: Iterable[str]) -> str:
    names = list(dict.fromkeys(known))
    near = get_close_matches(typed, names, cutoff=0.7)
    # This leads from sha to head_sha, and from workflow_runs to run_outcomes.
    near += [name for name in names if _words(typed) & _words(name) - {"at", "id", "outcome"}]
    near += [name for name in names if typed in name.split("_") or name == _OFTEN_MEANT.get(typed)]
    named = list(dict.fromkeys(near))[:_MOST_NAMED]
    return f"Did you mean {' or '.join(named)}? " if named else ""


def _words(name: str) -> set[str]:
    return {word.removesuffix("s") for word in name.split("_")}
