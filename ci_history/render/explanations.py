"""The words of `cihist explain` about many runs. They stay short, and the JSON has everything."""

from collections import Counter, defaultdict
from typing import TextIO

from ci_history.app.explain_many import ExplainedRuns
from ci_history.app.references import BranchRef, CommitRef, PullRequestRef
from ci_history.causes.vocabulary import Cause
from ci_history.queries.explanation import Explanation
from ci_history.render.blocks import Block, Line, Outline
from ci_history.render.data import write_json
from ci_history.render.explanation import WHAT_HAPPENED, attempt_lines, finding_lines, short_sha, trigger
from ci_history.render.explanation_data import explanation_json
from ci_history.render.formats import ExplainFormat
from ci_history.render.terminal import write_terminal
from ci_history.words import count, counts, date

MOST_IN_FULL = 3
MOST_SHOWN = 10  # This counts the runs in full too. The others get a line and a link.
MOST_NAMES = 8  # A line names so many workflows.

_REPLACED = WHAT_HAPPENED[Cause.CONCURRENCY]
_UNEVENTFUL = {"success": "passed", "skipped": "skipped"}
_ENDINGS = {
    "failure": "failed",
    "action_required": "waiting for approval",
    "startup_failure": "could not start",
    "gone": "deleted by GitHub",
}
_CAUSES = WHAT_HAPPENED | {
    Cause.STEP_TIMEOUT: "timed out",
    Cause.FAIL_FAST: "failed",
    Cause.UNREAD: "stopped (reason not read)",
}


def write_explanations(explained: ExplainedRuns, output_format: ExplainFormat, out: TextIO) -> None:
    if output_format is ExplainFormat.JSON:
        write_json([explanation_json(one) for one in explained.runs], out)
    else:
        write_terminal(outline(explained), out)


def outline(explained: ExplainedRuns) -> Outline:
    commits: dict[str | None, list[Explanation]] = defaultdict(list)
    for one in explained.runs:
        commits[one.run.head_sha].append(one)
    head: list[Block] = [Line(_title(explained), "headline"), Line(_summary(explained, len(commits)))]
    sections = [[*head, *(Line(notice, "notice") for notice in _notices(explained))]]

    eventful = [one for one in explained.runs if _ending(one) not in _UNEVENTFUL.values()]
    # The newest commit is what people ask about, so its runs go first. After it, a routine cancel matters least.
    newest = next(iter(commits), None)
    eventful.sort(key=lambda one: (one.run.head_sha != newest, _ending(one) == _REPLACED))
    shown = {one.run.run_id for one in eventful[:MOST_SHOWN]}
    in_full = {one.run.run_id for one in eventful[:MOST_IN_FULL]}
    for sha, runs in commits.items():
        if sha == newest or any(one.run.run_id in shown for one in runs):
            sections.append(_commit(runs, shown, in_full))
    if left_out := len(eventful) - len(shown):
        sections.append([Line(f"Not shown: {left_out:,} more that did not pass. --format json has them all.", "quiet")])
    return [*sections, *(finding_lines(finding, explained.flags) for finding in explained.findings)]


def _title(explained: ExplainedRuns) -> str:
    ref = explained.ref
    match ref:
        case CommitRef():
            subject = f"commit {ref.sha[:7]}"
        case PullRequestRef():
            subject = f"pull request #{ref.number}"
        case BranchRef():
            subject = f"branch {ref.label}"
    return " · ".join(filter(None, (explained.repo, subject, explained.title)))


def _summary(explained: ExplainedRuns, commits: int) -> str:
    runs, is_branch = explained.runs, isinstance(explained.ref, BranchRef)
    if not runs and explained.runs_on_branch:
        verb = "is known to have been" if explained.unread_on_branch or not explained.is_up_to_date else "was"
        return f"Of its {count(explained.runs_on_branch, 'run')}, none {verb} cancelled or timed out."
    if explained.branch_meant:
        return f"It has no runs. Did you mean '{explained.branch_meant}'?"
    if not runs and is_branch:
        return "It has no runs. Check the name; a fork's branch is OWNER:BRANCH."
    if not runs:
        return "It has no runs. Either it started no workflow, or GitHub has deleted them, by default after 90 days."
    endings = counts(dict(Counter(map(_ending, runs)).most_common()))
    if is_branch:
        return f"The newest commit with a run cut short is {short_sha(runs[0].run)}. Its runs: {endings}."
    return f"{count(len(runs), 'run')}{f' on {commits:,} commits' if commits > 1 else ''}: {endings}."


def _notices(explained: ExplainedRuns) -> list[str]:
    notices = []
    if unread := sum(one.is_unread for one in explained.runs):
        notices.append(f"Not reached: why {count(unread, 'run')} stopped. Run this again to go on.")
    elif not explained.is_up_to_date:
        notices.append("The fetch did not finish, so runs or details may be missing.")
    if explained.unread_on_branch:
        which = count(explained.unread_on_branch, "newer run" if explained.runs else "run")
        notices.append(f"Not read: {which} that failed or had a re-run, and may hide a timeout.")
    return notices


def _commit(runs: list[Explanation], shown: set[int], in_full: set[int]) -> list[Block]:
    first = runs[-1].run
    lines: list[Block] = [
        Line(f"{short_sha(first)} · {trigger(first)} · {date(first.created_at, with_time=True)} UTC", "quiet")
    ]
    for one in runs:
        label = one.run.workflow if trigger(one.run) == trigger(first) else f"{one.run.workflow} ({trigger(one.run)})"
        if one.run.run_id in in_full:
            lines += _in_full(one, label)
        elif one.run.run_id in shown:
            lines.append(Line(f"{label}: {_ending(one)}.", url=one.run.url))
    for ending in _UNEVENTFUL.values():
        if names := Counter(one.run.workflow for one in runs if _ending(one) == ending):
            lines.append(Line(f"{ending.capitalize()}: {_listed(names)}."))
    return lines


def _in_full(one: Explanation, label: str) -> list[Line]:
    """Of many attempts it shows the last, and the last that was cut short."""
    cut_short = [attempt for attempt in one.attempts[:-1] if attempt.cause]
    lines: list[Line] = []
    for attempt in [*cut_short[-1:], one.attempts[-1]]:
        heading, *rest = attempt_lines(
            one.run, attempt, f"{label}, attempt {attempt.attempt}" if one.run.attempts > 1 else label
        )
        needs_link = not lines and not heading.url
        lines += [heading, *([Line(one.run.url, "quiet", indent=2)] if needs_link else []), *rest]
    return lines


def _listed(names: Counter[str]) -> str:
    listed = [name if runs == 1 else f"{name} ({runs:,} runs)" for name, runs in sorted(names.items())]
    more = f" and {len(listed) - MOST_NAMES} more" if len(listed) > MOST_NAMES else ""
    return ", ".join(listed[:MOST_NAMES]) + more


def _ending(one: Explanation) -> str:
    """A green re-run does not hide what stopped the attempt before it."""
    last = one.attempts[-1]
    if last.cause:
        return _CAUSES[last.cause]
    state = last.conclusion or last.status
    ending = (_UNEVENTFUL | _ENDINGS).get(state, state if last.conclusion else "not ended")
    earlier = [attempt.cause for attempt in one.attempts if attempt.cause]
    return f"{_CAUSES[earlier[-1]]} but passed on a re-run" if earlier and state == "success" else ending
