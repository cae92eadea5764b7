"""Writes what `cihist fix` changed, and what it left alone."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TextIO

from ci_history.analysis.finding import Finding
from ci_history.app.fix import Fix
from ci_history.app.shared.patches import Made, Skipped
from ci_history.render.words.notices import files_notices, unmatched_sentence
from ci_history.render.writers import markdown
from ci_history.render.writers.blocks import Block, Code, Line, Outline
from ci_history.render.writers.data import write_json
from ci_history.words import listed, span

_MOST_NAMED = 5


def write_fix_json(fix: Fix, out: TextIO) -> None:
    """These names are public, and docs/output.md describes each."""
    changes = [
        _entry(one.finding, one.edit.path, one.line, f"{_sentence(one.edit.summary)} {one.effect}") for one in fix.made
    ]
    skipped = [_entry(one.finding, one.path, one.line, _why([one])) for one in _all_skipped(fix)]
    write_json({"patch": fix.diff.decode(), "changes": changes, "skipped": skipped}, out)


def write_description(fix: Fix, out: TextIO) -> None:
    """Writes a pull request's description."""
    if not fix.made or fix.period is None:
        markdown.write_markdown([[Line(note) for note in notes(fix)]], out)
        return
    evidence = f"The evidence is the runs of {fix.checkout.repo} from {span(fix.period.since, fix.period.until)}."
    outline: Outline = [[Line(evidence)], *_changes(fix.made)]
    if left_alone := list(_left_alone(fix)):
        outline.append([Line("Left alone", "heading"), *(Line(line, "item") for line in left_alone)])
    markdown.write_markdown([*outline, [Line("The patch", "heading"), Code(fix.diff.decode(), "diff")]], out)


def made_line(made: Made) -> str:
    return f"{made.edit.path}: {made.edit.summary}. {made.effect}"


def notes(fix: Fix) -> list[str]:
    """Says what was left alone, and why."""
    repo = fix.checkout.repo
    if fix.period is None:
        return [f"nothing to change: {repo} is not synced. Run `cihist sync --repo {repo}{fix.flags}`."]
    said = [*files_notices(fix.missing_files), *map(unmatched_sentence, fix.unmatched)]
    said += [f"left alone: {line}" for line in _left_alone(fix)]
    if not fix.made:
        said.append(_why_nothing(fix))
    elif fix.checkout.clone is None:
        said.append(
            f"this diff is against the default branch of {repo} as last synced, since {fix.checkout.why_no_clone}."
        )
    return said


def _changes(made: Sequence[Made]) -> Iterator[list[Block]]:
    by_finding: dict[str | None, list[Made]] = defaultdict(list)
    for one in made:
        by_finding[one.finding.id if one.finding else None].append(one)
    for edits in by_finding.values():
        finding = edits[0].finding
        if finding is None:
            yield [Line("Jobs that had no limit", "heading"), *(Line(made_line(one), "item") for one in edits)]
            continue
        yield [
            Line(finding.title, "heading"),
            Line(finding.figures, url=finding.url),
            *(Line(f"{one.edit.path}:{one.line}: {one.edit.summary}.", "item") for one in edits),
            Line(edits[0].effect),
        ]


def _all_skipped(fix: Fix) -> list[Skipped]:
    not_asked_for = [
        Skipped.of(finding, finding.change.declined or f"it was not asked for. Add --finding {finding.id}")
        for finding in fix.not_asked_for
    ]
    muted = [Skipped.of(one.finding, f"{one.mute.source} mutes it") for one in fix.muted]
    return [*fix.skipped, *not_asked_for, *muted]


def _left_alone(fix: Fix) -> Iterator[str]:
    """Jobs that get no first limit for one reason share a line, since there may be hundreds."""
    alike: dict[object, list[Skipped]] = defaultdict(list)
    for number, one in enumerate(_all_skipped(fix)):
        alike[one.reason if one.job_key else number].append(one)
    yield from map(_why, alike.values())
    yield from (one.summary for one in fix.unexplained if one.about.job)


def _why(alike: Sequence[Skipped]) -> str:
    first = alike[0]
    if first.job_key:
        jobs = listed([f"{one.job_key} ({one.path})" for one in alike], _MOST_NAMED)
        return f"No limit for {jobs}: {first.reason}."
    where = f"{first.path}: " if first.path else ""
    if first.finding is None:
        return f"{where}{first.reason}."
    what = f"Did not {first.edit.summary}" if first.edit else "No change"
    return f"{where}{first.finding.title}. {what}: {first.reason}."


def _why_nothing(fix: Fix) -> str:
    if fix.skipped or fix.muted or fix.not_asked_for:
        return "nothing was changed."
    if fix.already_made:
        return "nothing to change: the files already have these fixes."
    return "nothing to change: the fetched runs and files show no finding that a patch would mend."


def _entry(finding: Finding | None, path: str | None, line: int | None, summary: str) -> dict[str, object]:
    return {"finding": finding.id if finding else None, "path": path, "line": line, "summary": summary}


def _sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."
