"""The findings, each with its patch."""

import json
from dataclasses import dataclass

from ci_history.analysis.finding import Finding
from ci_history.app.report.build import Report
from ci_history.app.report.page_details import PageDetails
from ci_history.links import run_url
from ci_history.render.report.views import view, workflow_tag
from ci_history.render.words import findings
from ci_history.render.writers.blocks import Cell
from ci_history.words import count, date

MOST_LINKED_RUNS = 20
_DIFF_LINES = {"+": "added", "-": "removed", "@": "meta"}
_DIFF_HEADER_LINES = 3


@dataclass(frozen=True)
class Card:
    finding: Finding
    title: str
    figures: str
    last_seen: str
    tags: str
    attempts: Cell | None  # This leads to those that the page lists.
    other_runs: list[Cell]  # These were not cut short, so they lead to GitHub.
    code: list[tuple[str, str]]  # Each line has its style, and its text.
    patch: str | None  # This is JSON, since a page cannot keep tabs and line ends in any other way.


def cards(report: Report, details: PageDetails) -> list[Card]:
    listed = {attempt.key for attempt in details.attempts}
    return [_card(finding, report, details.patches.get(finding.id), listed) for finding in report.advice.findings]


def _card(finding: Finding, report: Report, patch: str | None, listed: set[tuple[int, int]]) -> Card:
    about = finding.about
    attempts = len(listed.intersection(sighting.key for sighting in finding.sightings))
    repo_url = report.figures.by_repo[about.repo].coverage[0].repo.url
    return Card(
        finding=finding,
        title=findings.title(finding, report),
        figures=findings.figures(finding, report),
        last_seen=date(finding.life.last_seen_at, with_time=True),
        tags=" ".join([about.repo, *(workflow_tag(about.repo, workflow.id) for workflow in about.workflows)]),
        attempts=Cell(f"See {count(attempts, 'attempt')}", url=view(only=finding.id)) if attempts else None,
        other_runs=[
            Cell(
                date(one.at, with_time=True), url=run_url(repo_url, one.run_id, attempt=one.attempt, job_id=one.job_id)
            )
            for one in reversed(finding.sightings)
            if not attempts
        ][:MOST_LINKED_RUNS],
        code=_diff_lines(patch) if patch else [("added", line) for line in (finding.yaml or "").splitlines()],
        patch=json.dumps(patch) if patch else None,
    )


def _diff_lines(patch: str) -> list[tuple[str, str]]:
    lines = [line.removesuffix("\r").expandtabs(2) for line in patch.removesuffix("\n").split("\n")]
    return [
        ("meta" if number < _DIFF_HEADER_LINES else _DIFF_LINES.get(line[:1], "kept"), line)
        for number, line in enumerate(lines)
    ]
