"""What a command must say first: what it covers, what is partial or stale, and which names match nothing."""

from collections.abc import Mapping
from dataclasses import replace

from ci_history.app.report.build import Report
from ci_history.app.shared.unmatched import Unmatched
from ci_history.queries.coverage import Coverage, Span
from ci_history.queries.workflow_files import FilesProblem, MissingFiles
from ci_history.render.words.vocabulary import UNREAD_REASONS
from ci_history.render.writers.blocks import Line
from ci_history.times import DAY, utc
from ci_history.words import ago, count, date, did_you_mean, listed, span

_MOST_NAMED = 3
_MOST_UNREACHED = 20
_MOST_FILES = 5

_FILES_PROBLEMS = {
    FilesProblem.FORBIDDEN: "The token may not read the workflow files. Give it Contents: read.",
    FilesProblem.NOT_FOUND: (
        "GitHub shows no workflow files on the default branch. If there are some, give the token Contents: read."
    ),
    FilesProblem.FAILED: "GitHub failed to send the workflow files, so they may be old. The next sync tries again.",
}


def subject(report: Report) -> str:
    if len(report.repos) <= _MOST_NAMED:
        return ", ".join(report.repos)
    owners = list(dict.fromkeys(name.partition("/")[0] for name in report.repos))
    return f"{listed(owners, _MOST_NAMED)}: {len(report.repos):,} repositories"


def context(report: Report) -> str:
    selection = report.figures.selection
    parts = [f"{subject(report)} (simulated)" if report.simulated else subject(report)]
    parts += [f"{name} {' or '.join(values)}" for name, values in selection.filters.items()]
    parts.append(f"{span(selection.since, selection.until)} UTC")
    if all(coverage.is_finished for coverage in report.figures.totals.coverage):
        return " · ".join([*parts, "finished history"])
    return " · ".join([*parts, f"synced {ago(report.synced_at, report.now)}" if report.synced_at else "not synced"])


def notices(report: Report) -> list[Line]:
    totals = report.figures.totals
    behind = [coverage for coverage in totals.coverage if not coverage.is_listed or coverage.is_stale(report.now)]
    gaps = []
    if unreached := [coverage.repo.name for coverage in behind if coverage.repo.synced_at is None]:
        gaps.append(f"No sync has reached {listed(unreached, _MOST_UNREACHED)}.")
    reached = [coverage for coverage in behind if coverage.repo.synced_at is not None]
    gaps += [_behind(coverage, report) for coverage in reached[:_MOST_NAMED]]
    if others := reached[_MOST_NAMED:]:
        gaps.append(f"{count(len(others), 'more repository is', 'more repositories are')} not wholly fetched.")
    for reason, attempts in sorted(totals.unread.items()):
        gaps.append(f"{count(attempts, 'cancelled or failed attempt')} {UNREAD_REASONS[reason]}.")
    for status, attempts in sorted(totals.unfetched.items()):
        gaps.append(f"{count(attempts, 'earlier attempt')} {UNREAD_REASONS.get(status, UNREAD_REASONS['pending'])}.")
    if "forbidden" in totals.unread or report.infers_without_annotations:
        inferred = "Some causes are inferred from the workflow files. " if report.infers_without_annotations else ""
        gaps.append(f"{inferred}A classic token or a GitHub App can read GitHub's own reasons.")
    lines = [Line(gap, "notice") for gap in gaps]
    if lines and (report.figures.awaits_sync or any(coverage.is_stale(report.now) for coverage in behind)):
        lines[-1] = replace(lines[-1], command=sync_command(report))
    for owner in report.unlisted_owners:
        gap = f"No sync has listed all the repositories of {owner}."
        lines.append(Line(gap, "notice", command=f"cihist sync{report.flags}"))
    if lost_before := max((coverage.lost_before or 0 for coverage in totals.coverage), default=0):
        lines.append(Line(f"Runs from before {date(lost_before)} may be missing: GitHub deletes old runs.", "notice"))
    return [*(Line(unmatched_sentence(one), "notice") for one in report.unmatched), *lines]


def as_text(line: Line) -> str:
    return f"{line.text} Run: {line.command}" if line.command else line.text


def sync_command(report: Report, *, with_period_before: bool = False) -> str | None:
    """The command that fetches what is missing, or None if every repository is finished history."""
    selection = report.figures.selection
    start = selection.period_before().since if with_period_before else selection.since
    since = f" --since {utc(start):%Y-%m-%d}"
    repos = [coverage.repo for coverage in report.figures.totals.coverage if not coverage.is_finished]
    if not repos:
        return None
    if len(repos) > 1 and all(repo.is_followed for repo in repos):
        return f"cihist sync{since}{report.flags}"
    names = "".join(f" --repo {repo.name}" for repo in repos)
    needs_since = with_period_before or report.starts_before_default_sync
    return f"cihist sync{names}{since if needs_since else ''}{report.flags}"


def files_notices(missing: MissingFiles) -> list[str]:
    said = []
    if missing.problem:
        said.append(_FILES_PROBLEMS[missing.problem])
    elif missing.awaits_sync:
        said.append("The workflow files are not fetched yet. The next sync fetches them.")
    for path, reason in list(missing.unreadable.items())[:_MOST_FILES]:
        said.append(f"{path} cannot be read: {reason}. Mend it on the default branch to see its limits.")
    if (unsaid := len(missing.unreadable) - _MOST_FILES) > 0:
        said.append(f"{count(unsaid, 'more workflow file')} cannot be read.")
    return said


def files_notices_by_repo(report: Report, by_repo: Mapping[str, MissingFiles]) -> list[str]:
    said = [in_repo(repo, report) + notice for repo, missing in by_repo.items() for notice in files_notices(missing)]
    return [*said[:_MOST_FILES], "More workflow files are missing."] if said[_MOST_FILES + 1 :] else said


def in_repo(repo: str, report: Report) -> str:
    return f"{repo}: " if report.has_several_repos else ""


def unmatched_sentence(one: Unmatched) -> str:
    hint, mute = did_you_mean(one.guess, one.stored), one.mute
    if mute is None:
        options = " and ".join(f"--{name} '{','.join(values)}'" for name, values in one.filters.items())
        if len(one.filters) > 1:
            return f"No stored run matches {options} together. Drop or change one of them."
        return f"{options} matches no stored run. {hint}"
    if mute.file is None:
        return f"--ignore '{mute.kind}:{mute.subject}' matches no stored {one.what}, so it mutes nothing. {hint}"
    return f"A {mute.kind} mute in {mute.file} does nothing: no stored {one.what} is called '{one.name}'. {hint}"


def _behind(coverage: Coverage, report: Report) -> str:
    def spans(parts: tuple[Span, ...]) -> str:
        return " and ".join(span(part.since, part.until) for part in parts)

    sentences = [f"Only {spans(coverage.listed)} is fetched." if coverage.listed else "None of the period is fetched."]
    if len(coverage.listed) == len(coverage.missing) == 1 and coverage.missing[0].until <= coverage.listed[0].since:
        # A sync that stops early leaves this gap, at the start of the period.
        days, of_days = round(coverage.listed[0].seconds / DAY), round(coverage.period.seconds / DAY)
        if 1 < days < of_days and not coverage.is_stale(report.now):
            sentences = [f"Only the last {days} of {of_days} days are fetched."]
    if coverage.missing_runs:
        sentences.append(f"GitHub would not list {count(coverage.missing_runs, 'run')}.")
    if coverage.is_stale(report.now):
        sentences.append(f"The last sync was on {date(coverage.repo.synced_at or 0, with_time=True)} UTC.")
    return in_repo(coverage.repo.name, report) + " ".join(sentences)
