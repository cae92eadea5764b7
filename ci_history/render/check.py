"""Writes what `cihist check` found."""

from typing import TextIO

from ci_history.analysis.alarms import Alarm, Checked
from ci_history.analysis.mutes import MutedFinding
from ci_history.app.check import CheckResult
from ci_history.render.data import write_json
from ci_history.render.formats import StatusFormat
from ci_history.render.text import visible


def write_check(result: CheckResult, output_format: StatusFormat, out: TextIO) -> None:
    """As text, it writes only the alarms, so nothing while all is well."""
    if output_format is StatusFormat.JSON:
        write_json(_check_json(result), out)
        return
    for name, checked in result.by_repo.items():
        for alarm in checked.alarms:
            print(visible(f"{name}: {alarm.message}"), file=out)


def doubt_notices(result: CheckResult) -> list[str]:
    doubts = [(owner, "no sync has listed its repositories") for owner in result.unlisted_owners]
    doubts += [(name, doubt) for name, checked in result.by_repo.items() for doubt in checked.doubts]
    return [f"{name}: cannot tell: {doubt}" for name, doubt in doubts]


def muted_notice(muted: MutedFinding) -> str:
    key = muted.finding.key
    return f"{key.repo}: no alarm for {key.kind}, because {muted.mute.source} mutes it: {muted.finding.wording.title}"


def _check_json(result: CheckResult) -> dict[str, object]:
    return {
        "exit_code": int(result.exit_code),
        "repos": [_repo_json(name, checked) for name, checked in result.by_repo.items()],
        "unlisted_owners": list(result.unlisted_owners),
        "notices": [slip.message for slip in result.slips],
    }


def _repo_json(name: str, checked: Checked) -> dict[str, object]:
    return {
        "repo": name,
        "alarms": [_alarm_json(alarm) for alarm in checked.alarms],
        "doubts": checked.doubts,
        "muted": [_muted_json(muted) for muted in checked.muted],
    }


def _alarm_json(alarm: Alarm) -> dict[str, object]:
    finding = alarm.finding
    return {
        "option": alarm.option,
        "message": alarm.message,
        "kind": finding.key.kind if finding else None,
        "url": finding.url if finding else None,
    }


def _muted_json(muted: MutedFinding) -> dict[str, object]:
    return {
        "kind": muted.finding.key.kind,
        "url": muted.finding.url,
        "muted_by": muted.mute.source,
        "reason": muted.mute.reason,
    }
