"""Which findings are new in a period, and which were fixed in it. This applies the rules twice more."""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ci_history.analysis.advice import Advice, Mute, advise
from ci_history.analysis.finding import Finding
from ci_history.app.comparison import comparable_repos
from ci_history.app.rule_inputs import read_rule_inputs
from ci_history.queries.coverage import coverage_of
from ci_history.queries.figures import Figures
from ci_history.queries.selection import Selection


@dataclass(frozen=True)
class News:
    new: list[Finding]  # These are active, and the period before is known not to have had them.
    fixed: list[Finding]  # One may have been last seen in the period before, and then has no cost.


def read_news(db: sqlite3.Connection, figures: Figures, advice: Advice, mutes: Sequence[Mute], now: int) -> News:
    def advice_on(selection: Selection) -> Advice:
        return advise(read_rule_inputs(db, selection, coverage_of(db, selection)), mutes)

    compared = replace(figures.selection, repos=comparable_repos(figures, now))
    before = advice_on(compared.period_before())
    new = [
        finding
        for finding in advice.findings
        if finding.active and finding.key.repo in compared.repos and not _may_have_had(before, finding)
    ]
    # A problem that stopped before this period began shows only when both periods are read together.
    gone = {finding.key for finding in before.findings if finding.active} - {one.key for one in advice.findings}
    both = replace(compared, repos=tuple({key.repo for key in gone}), since=compared.period_before().since)
    candidates = advice.findings + [finding for finding in advice_on(both).findings if finding.key in gone]
    return News(new, [finding for finding in candidates if finding.is_fixed])


def _may_have_had(advice: Advice, finding: Finding) -> bool:
    key = finding.key
    if any(earlier.key == key for earlier in advice.findings):
        return True
    return any(
        doubt.repo == key.repo and key.kind in doubt.kinds and doubt.workflow in (None, finding.workflow)
        for doubt in (*advice.unjudged, *advice.quietly_unjudged)
    )
