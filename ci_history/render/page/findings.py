"""What to fix first, each with its patch; and what has been fixed."""

from collections.abc import Iterable
from dataclasses import dataclass

from ci_history.analysis.finding import Finding, Place
from ci_history.analysis.limit_changes import LIMIT_KINDS
from ci_history.analysis.rules.near_limit import NearLimit
from ci_history.app.page_details import PageDetails
from ci_history.app.report import Report
from ci_history.render import finding_words
from ci_history.render.page.parts import Cell
from ci_history.render.page.tags import Runs, Tags
from ci_history.words import count, date, duration

MOST_LINKED_RUNS = 20
_DIFF_LINES = {"+": "added", "-": "removed", "@": "meta"}
_DIFF_HEADER_LINES = 4  # These name the file and the line, as the card does.


@dataclass(frozen=True)
class Code:
    caption: str
    lines: list[tuple[str, str]]  # Each has its style, and its text.


@dataclass(frozen=True)
class Card:
    title: str
    figures: str
    fix: str
    caveat: str | None
    last_seen: str
    progress: str | None
    url: str
    place: Place | None
    runs: Runs | None
    other_runs: list[Cell]  # These were not cut short, so the page's list lacks them.
    other_runs_title: str
    code: list[Code]
    command: str | None


@dataclass(frozen=True)
class Findings:
    active: list[Card]
    fixed: list[Card]
    dormant: list[Card]


def findings(report: Report, details: PageDetails, tags: Tags) -> Findings:
    active, fixed, dormant = [], [], []
    ranked = report.advice.findings  # The active come first, so a caveat's number is that of its card.
    for finding, caveat in zip(ranked, finding_words.caveats(ranked), strict=True):
        card = _card(finding, caveat, report, details, tags)
        if finding.active:
            active.append(card)
        elif finding.is_fixed:
            fixed.append(card)
        else:
            dormant.append(card)
    return Findings(active, fixed, dormant)


def _card(finding: Finding, caveat: str | None, report: Report, details: PageDetails, tags: Tags) -> Card:
    wording, kind = finding.wording, finding.key.kind
    title, patch = finding_words.title(finding, report), details.patches.get(finding.key)
    attempts = tags.attempts_of(finding.waste.job_ids)
    attempts |= {attempt.key for attempt in (*finding.waste.replaced, *finding.held_up)}
    other_runs = _other_runs(finding, report)
    figures = " ".join(filter(None, [wording.figures, finding_words.cost_sentence(finding, report)]))
    newest = f"the newest {MOST_LINKED_RUNS} of " if len(other_runs) > MOST_LINKED_RUNS else ""
    return Card(
        title=finding_words.fixed_title(finding, report) if finding.is_fixed else title,
        figures=f"Before: {wording.title}. {figures}" if finding.is_fixed else figures,
        fix=wording.fix,
        caveat=caveat,
        last_seen=date(finding.last_seen_at, with_time=True),
        progress=finding_words.until_fixed(finding),
        url=finding.url,
        place=finding.place,
        runs=Runs(tags.new(attempts), title, len(attempts)) if attempts else None,
        other_runs=other_runs[:MOST_LINKED_RUNS],
        other_runs_title=f"See {newest}its {count(len(other_runs), 'run')}",
        code=[Code("The patch", _diff_lines(patch))] if patch else _snippets(finding),
        command=("cihist fix" if kind in LIMIT_KINDS else f"cihist fix --kind {kind}") if patch else None,
    )


def _other_runs(finding: Finding, report: Report) -> list[Cell]:
    """Gives the newest first."""
    runs_url = f"{report.figures.by_repo[finding.key.repo].coverage[0].repo.url}/actions/runs"
    if isinstance(finding.facts, NearLimit):
        return [
            Cell(
                date(green.ended_at, with_time=True),
                f"took {duration(green.seconds)}",
                url=f"{runs_url}/{green.run_id}/job/{green.job_id}",
            )
            for green in sorted(finding.facts.job.headroom.near_runs, reverse=True)
        ]
    return [
        Cell(
            date(one.started_at, with_time=True), one.branch or "", url=f"{runs_url}/{one.run_id}/attempts/{one.number}"
        )
        for one in sorted(finding.waste.outdated_at, key=lambda attempt: -attempt.started_at)
    ]


def _snippets(finding: Finding) -> list[Code]:
    snippets = []
    if finding.place and finding.place.setting:
        snippets.append(Code("The file says", _styled("kept", finding.place.setting.split("\n"))))
    if finding.wording.yaml:
        snippets.append(Code("Suggested", _styled("added", finding.wording.yaml.split("\n"))))
    return snippets


def _diff_lines(patch: str) -> list[tuple[str, str]]:
    """A page cannot keep a file's line ends or tabs, so `cihist fix` is the way to apply it."""
    lines = [line.removesuffix("\r").expandtabs(2) for line in patch.removesuffix("\n").split("\n")]
    return [(_DIFF_LINES.get(line[:1], "kept"), line) for line in lines[_DIFF_HEADER_LINES:]]


def _styled(style: str, lines: Iterable[str]) -> list[tuple[str, str]]:
    return [(style, line) for line in lines]
