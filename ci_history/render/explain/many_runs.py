"""The words of `cihist explain` about many runs. They stay short, and the JSON has everything."""

from collections import Counter
from typing import TextIO

from ci_history.app.explain.many_runs import ExplainedRuns
from ci_history.app.shared.references import BranchRef, CommitRef, PullRequestRef
from ci_history.queries.explanation import Explanation, RunSummary
from ci_history.render.explain.answers import Urgency, answer
from ci_history.render.explain.one_run import attempt_lines, fate, patterns, trigger
from ci_history.render.explain.records import explanation_json
from ci_history.render.formats import DocumentFormat
from ci_history.render.writers.blocks import Block, Line, Outline
from ci_history.render.writers.data import write_json
from ci_history.render.writers.outlines import write_outline
from ci_history.words import count, counts, listed, short_sha

MOST_IN_FULL = 3
MOST_SHOWN = 10  # This counts the runs in full too. The others get a line and a link.
MOST_NAMES = 8  # A line names so many workflows.


def write_explanations(explained: ExplainedRuns, output_format: DocumentFormat, out: TextIO) -> None:
    if output_format is DocumentFormat.JSON:
        write_json([explanation_json(one, explained.context) for one in explained.runs], out)
    else:
        write_outline(_outline(explained), output_format, out)


def _outline(explained: ExplainedRuns) -> Outline:
    runs, context = explained.runs, explained.context
    notices = [Line(notice, "notice") for notice in _notices(explained)]
    if not runs:
        return [[Line(_no_runs(explained), "headline"), Line(_subject(explained), "quiet"), *notices]]
    urgency = {one.run.run_id: answer(one, context).urgency for one in runs}
    # The newest commit is what people ask about, so its runs go first.
    newest = [one for one in runs if one.run.head_sha == runs[0].run.head_sha]
    newest.sort(key=lambda one: -urgency[one.run.run_id])
    older = [one for one in runs if one.run.head_sha != runs[0].run.head_sha]
    troubled = [one for one in (*newest, *older) if urgency[one.run.run_id] > Urgency.FINE]
    sections: Outline = [[Line(_answer(explained, newest), "headline"), Line(_subject(explained), "quiet"), *notices]]
    sections += [
        _in_full(one, explained, is_answered=one is newest[0]) for one in troubled[:MOST_IN_FULL] if one in newest
    ]
    rest: list[Block] = [
        Line(f"{_label(one, explained)}: {answer(one, context).sentence}", "item", url=one.run.url)
        for number, one in enumerate(troubled[:MOST_SHOWN])
        if number >= MOST_IN_FULL or one not in newest
    ]
    if left_out := troubled[MOST_SHOWN:]:
        rest.append(Line(f"Not shown: {len(left_out):,} more that did not pass. --format json has them all.", "quiet"))
    fine = [one for one in newest if urgency[one.run.run_id] is Urgency.FINE]
    for ending in dict.fromkeys(fate(one.run) for one in fine):
        names = sorted({one.run.workflow for one in fine if fate(one.run) == ending})
        rest.append(
            Line(f"{ending.capitalize()} on {short_sha(runs[0].run.head_sha)}: {listed(names, MOST_NAMES)}.", "item")
        )
    if routine := Counter(fate(one.run) for one in older if urgency[one.run.run_id] is Urgency.FINE):
        rest.append(Line(f"Routine, on earlier commits: {counts(routine)}.", "item"))
    return [*sections, rest, *patterns(context)]


def _answer(explained: ExplainedRuns, worst_first: list[Explanation]) -> str:
    """The headline, on the newest commit. A run that a later one of its workflow has made good does not count."""
    passed = [one.run for one in worst_first if one.run.final_conclusion == "success"]

    def is_made_good(run: RunSummary) -> bool:
        like = (green for green in passed if (green.workflow_id, green.event) == (run.workflow_id, run.event))
        return any(green.run_id > run.run_id for green in like)

    standing = [one for one in worst_first if not is_made_good(one.run)]
    worst = answer(standing[0], explained.context)
    if worst.urgency > Urgency.FINE:
        return f"{standing[0].run.workflow}: {worst.sentence}"
    if replaced := [one for one in standing if one.attempts[-1].cause]:
        return answer(replaced[0], explained.context).sentence
    verdict = "passed" if passed else "needed no run"
    if any(one.was_cut_short for one in explained.runs if one not in worst_first):
        return f"Nothing is wrong now: a newer commit was pushed, and the newest commit {verdict}."
    return f"Nothing is wrong: the {'newest ' if isinstance(explained.ref, PullRequestRef) else ''}commit {verdict}."


def _subject(explained: ExplainedRuns) -> str:
    ref, runs = explained.ref, explained.runs
    match ref:
        case CommitRef():
            subject = f"commit {short_sha(ref.sha)}"
        case PullRequestRef():
            subject = f"pull request #{ref.number}"
        case BranchRef():
            subject = f"branch {ref.label}" + (", its newest commit that had a run cut short" if runs else "")
    commits = len({one.run.head_sha for one in runs})
    tally = count(len(runs), "run") + (f" on {commits:,} commits" if commits > 1 else "")
    return " · ".join(filter(None, (explained.repo, subject, explained.title, tally if runs else None)))


def _no_runs(explained: ExplainedRuns) -> str:
    if explained.runs_on_branch:
        verb = "is known to have been" if explained.unread_on_branch or not explained.is_up_to_date else "was"
        return f"Of its {count(explained.runs_on_branch, 'run')}, none {verb} cancelled or timed out."
    if explained.branch_meant:
        return f"It has no runs. Did you mean '{explained.branch_meant}'?"
    if isinstance(explained.ref, BranchRef):
        return "It has no runs. Check the name; a fork's branch is OWNER:BRANCH."
    return "It has no runs. Either it started no workflow, or GitHub has deleted them, by default after 90 days."


def _notices(explained: ExplainedRuns) -> list[str]:
    notices = []
    if unread := sum(one.is_unread for one in explained.runs):
        notices.append(f"Why {count(unread, 'run')} stopped is not checked yet. Run this again to go on.")
    elif not explained.is_up_to_date:
        notices.append("The fetch did not finish, so runs or details may be missing.")
    if explained.unread_on_branch:
        which = count(explained.unread_on_branch, "newer run" if explained.runs else "run")
        notices.append(f"Not checked: {which} that failed or had a re-run, and may hide a timeout.")
    return notices


def _label(one: Explanation, explained: ExplainedRuns) -> str:
    has_several = len({trigger(other.run) for other in explained.runs}) > 1
    return f"{one.run.workflow} on {short_sha(one.run.head_sha)}" + (f" ({trigger(one.run)})" if has_several else "")


def _in_full(one: Explanation, explained: ExplainedRuns, *, is_answered: bool) -> list[Block]:
    """Of many attempts it shows the last, and the last that was cut short."""
    cut_short = [attempt for attempt in one.attempts[:-1] if attempt.cause]
    lines: list[Block] = []
    for attempt in [*cut_short[-1:], one.attempts[-1]]:
        label = _label(one, explained) + (f", attempt {attempt.attempt}" if one.run.attempts > 1 else "")
        lines += attempt_lines(one.run, attempt, label, explained.context)
    sentence = answer(one, explained.context).sentence
    return [*lines, Line("The run:" if is_answered else sentence, "item", 2, one.run.url)]
