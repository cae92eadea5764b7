"""Folds the concurrency groups that differ only by a number or a ref, as one line of YAML makes hundreds."""

import re
import sqlite3
from collections import defaultdict

from ci_history.queries.breakdown import BreakdownRow, worst_first
from ci_history.queries.selection import Selection

_REF = re.compile(r"refs/pull/\d+/(merge|head)|refs/(heads|tags)/\S+")
_NUMBER_OR_COMMIT = re.compile(r"(?<![^\W_])(\d+|[0-9a-f]{40})(?![^\W_])")


def fold(db: sqlite3.Connection, selection: Selection, groups: list[BreakdownRow]) -> list[BreakdownRow]:
    """Adds up each family of groups. A group that has no relatives keeps its own name."""
    query = f"""
        SELECT repo, concurrency_group, min(branch) FROM attempt_outcomes
        WHERE {selection.where} AND concurrency_group NOT NULL GROUP BY 1, 2
    """
    branches = {(repo, name): branch for repo, name, branch in db.execute(query, selection.params)}
    families = defaultdict(list)
    for group in groups:
        name = group.key and family_name(group.key, branches.get((group.repo, group.key)))
        families[group.repo, name].append(group)
    folded = [_added_up(name, members) if len(members) > 1 else members[0] for (_, name), members in families.items()]
    return sorted(folded, key=worst_first)


def family_name(group: str, branch: str | None) -> str:
    """Puts * in place of the group's refs and numbers. Only its run's branch shows where a ref ends."""
    if branch:
        as_word = rf"(?<![^\W_]){re.escape(branch)}(?![^\W_])"
        # The ref comes last as a rule, and an earlier match may be the workflow's name.
        matches = list(re.finditer(rf"(refs/(heads|tags)/)?{as_word}", group))
        if matches and not _REF.search(group[: matches[-1].start()] + group[matches[-1].end() :]):
            group = f"{group[: matches[-1].start()]}*{group[matches[-1].end() :]}"
    return _NUMBER_OR_COMMIT.sub("*", _REF.sub("*", group))


def _added_up(name: str | None, members: list[BreakdownRow]) -> BreakdownRow:
    family = BreakdownRow(members[0].repo, name, counts_jobs=False)
    for member in members:
        family.ids += member.ids
        family.total += member.total
        for cause, tally in member.causes.items():
            family.causes[cause].add(tally)
    return family
