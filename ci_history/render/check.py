"""Writes what `cihist check` found."""

from collections.abc import Iterator
from typing import TextIO

from ci_history.analysis.alarms import MAX_TIMEOUT_RATE, Alarm, Checked, Doubt, Gap, Rate
from ci_history.analysis.mutes import MutedFinding
from ci_history.app.check import CheckResult
from ci_history.render.formats import CheckFormat
from ci_history.render.report.slack import finding_blocks
from ci_history.render.words.notices import unmatched_sentence
from ci_history.render.writers import slack
from ci_history.render.writers.data import write_json
from ci_history.render.writers.text import visible
from ci_history.words import ago, count, date, listed

_MOST_DECIMALS = 6
_MOST_IN_FULL, _MOST_IN_BRIEF = 4, 6  # So many alarms fit in a Slack message.

_GAPS = {
    Gap.NOT_REACHED: "no sync has reached it",
    Gap.NOT_FOUND: "GitHub no longer shows it to this token. If it is gone for good, run `cihist forget --repo {repo}`",
    Gap.CLOCK_AHEAD: "its last sync is dated {synced_on}, ahead of this clock. Check the clock, and sync again",
    Gap.STALE: "the last sync was {synced}, so the runs since then are not fetched",
    Gap.NOT_LISTED: "part of the period is not fetched yet",
    Gap.MAYBE_DELETED: "GitHub may have deleted the runs of this period before they were fetched",
    Gap.RUNS_NOT_LISTED: "{runs} could not be listed, so a finding may be missing",
    Gap.CAUSES_NOT_READ: "some causes are not fetched yet, so a finding may be missing",
    Gap.RATE: "{subject}",
    Gap.NOT_JUDGED: "{subject}",
    Gap.UNKNOWN_ERRORS: "{runs} stopped with an error that cihist does not know, and may have timed out",
    Gap.EARLY_TIMEOUTS: "{runs} timed out in this period, but began before it. Use a longer --since",
    Gap.OPEN_TIMEOUTS: "{runs} not yet ended, and so not counted, had a job that seems to have timed out",
    Gap.UNSEEN_RUNS: "{runs} began over six hours ago and may hide a timeout. The next sync reads the jobs",
    Gap.IGNORED: "--ignore {subject} hides what --fail-on {subject} asks for. Drop one of them",
    Gap.OWNER_NOT_LISTED: "no sync has listed the repositories of {subject}",
    Gap.SHORT_PERIOD: "the period is only {number} s long. For a month, use --since 30d",
    Gap.NO_MATCH: "no run of this period matches {subject}, though others ran. Was it renamed?",
}


def write_check(result: CheckResult, output_format: CheckFormat, out: TextIO) -> list[Alarm]:
    """Returns the alarms that it wrote. Unless it is JSON, it writes nothing while all is well."""
    raised = [(name, checked, alarm) for name, checked in result.by_repo.items() for alarm in checked.alarms]
    if output_format is CheckFormat.JSON:
        write_json(_check_json(result), out)
    elif output_format is CheckFormat.TABLE:
        for name, checked, alarm in raised:
            print(visible(f"{name}: {_message(alarm, checked, result.now)}"), file=out)
    elif raised or any(doubt_notices(result)):
        write_json(_slack_message(result, raised), out)
        del raised[_MOST_IN_FULL + _MOST_IN_BRIEF :]
    return [alarm for _, _, alarm in raised]


def doubt_notices(result: CheckResult) -> Iterator[str]:
    yield from _notices(result)
    for name, checked in result.by_repo.items():
        yield from (f"{name}: cannot tell: {_doubt(doubt, checked, result.now)}" for doubt in checked.doubts)


def muted_notice(muted: MutedFinding) -> str:
    finding = muted.finding
    return f"{finding.about.repo}: no alarm for {finding.kind}, because {muted.mute.source} mutes it: {finding.title}"


def _notices(result: CheckResult) -> list[str]:
    doubts = (f"cannot tell: {_doubt(doubt, None, result.now)}" for doubt in result.doubts)
    return [*map(unmatched_sentence, result.unmatched), *doubts]


def _message(alarm: Alarm, checked: Checked, now: int) -> str:
    if finding := alarm.finding:
        return f"{finding.title} ({finding.id}). {finding.fix} {finding.url}"
    if rate := alarm.rate:
        counted = f"{'at least ' if rate.unknown else ''}{rate.hits:,} of {rate.attempts:,} attempts {_what(rate)}"
        return f"{counted} ({_percent_over(rate)}), over the limit of {rate.limit * 100:g}%"
    synced_at = checked.coverage.repo.synced_at
    return f"last synced {ago(synced_at, now)}" if synced_at else "never synced"


def _doubt(doubt: Doubt, checked: Checked | None, now: int) -> str:
    repo, subject = checked.coverage.repo if checked else None, doubt.subject
    synced_at = (repo.synced_at if repo else None) or now
    if rate := doubt.rate:
        shares = f"{rate.hits / rate.attempts:.1%} to {(rate.hits + rate.unknown) / rate.attempts:.1%}"
        subject = f"{shares} of attempts {_what(rate)}: the cause of {rate.unknown:,} is not known"
    said = _GAPS[doubt.gap].format(
        repo=repo.name if repo else "",
        synced=ago(synced_at, now),
        synced_on=date(synced_at),
        number=doubt.number,
        runs=count(doubt.number, "run"),
        subject=subject,
    )
    return f"{said} {doubt.url}" if doubt.url else said


def _what(rate: Rate) -> str:
    return "timed out" if rate.option == MAX_TIMEOUT_RATE else "were cancelled by concurrency"


def _percent_over(rate: Rate) -> str:
    """Adds decimals until the share no longer rounds to the limit, or below it."""
    share, decimals = rate.hits / rate.attempts, 1
    while decimals < _MOST_DECIMALS and round(share * 100, decimals) <= round(rate.limit * 100, _MOST_DECIMALS):
        decimals += 1
    return f"{share:.{decimals}%}"


def _slack_message(result: CheckResult, raised: list[tuple[str, Checked, Alarm]]) -> slack.Json:
    blocks, in_brief = [], []
    for number, (name, checked, alarm) in enumerate(raised[: _MOST_IN_FULL + _MOST_IN_BRIEF]):
        if alarm.finding and number < _MOST_IN_FULL:
            blocks += finding_blocks(alarm.finding, f"{name}: {alarm.finding.title}", alarm.finding.figures)
        else:
            in_brief.append(f"{name}: {alarm.finding.title if alarm.finding else _message(alarm, checked, result.now)}")
    unsaid = len(raised) - _MOST_IN_FULL - _MOST_IN_BRIEF
    blocks += slack.section(*in_brief, f"And {unsaid:,} more." if unsaid > 0 else None)
    blocks += slack.section(*doubt_notices(result))
    names = listed(list(dict.fromkeys(name for name, _, _ in raised)), 3)
    title = f"{count(len(raised), 'CI alarm')}: {names}" if raised else "CI could not be checked"
    return slack.message(title, title, blocks)


def _check_json(result: CheckResult) -> dict[str, object]:
    return {
        "exit_code": int(result.exit_code),
        "repos": [_repo_json(name, checked, result.now) for name, checked in result.by_repo.items()],
        "unlisted_owners": [doubt.subject for doubt in result.doubts if doubt.gap is Gap.OWNER_NOT_LISTED],
        "notices": _notices(result),
    }


def _repo_json(name: str, checked: Checked, now: int) -> dict[str, object]:
    return {
        "repo": name,
        "alarms": [_alarm_json(alarm, checked, now) for alarm in checked.alarms],
        "doubts": [_doubt(doubt, checked, now) for doubt in checked.doubts],
        "muted": [
            {"kind": one.finding.kind, "url": one.finding.url, "muted_by": one.mute.source, "reason": one.mute.reason}
            for one in checked.muted
        ],
    }


def _alarm_json(alarm: Alarm, checked: Checked, now: int) -> dict[str, object]:
    finding = alarm.finding
    return {
        "option": alarm.option,
        "message": _message(alarm, checked, now),
        "kind": finding and finding.kind,
        "url": finding and finding.url,
        "id": finding and finding.id,
        "workflow": finding and finding.about.workflow,
        "job": finding and finding.about.job,
    }
