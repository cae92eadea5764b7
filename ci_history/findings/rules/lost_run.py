"""A scheduled, release or tag run is cancelled by a run that does not do its work."""

import re
from collections import Counter
from collections.abc import Iterator

from ci_history.findings.activity import activity_among
from ci_history.findings.finding import LOCK_CAVEAT, Finding, RuleInput
from ci_history.findings.kinds import Kind
from ci_history.queries.history import Attempt
from ci_history.queries.replacements import outsider
from ci_history.words import count

HARM = 10.0

# The API shows a tag as a branch. v1.2, 1.2.3, pkg@1.2.3 and pkg-v1.2.3 pass; 3.11 and release/1.2.x do not.
_TAG = re.compile(
    r"(v\d+\.\d+|\d+\.\d+\.\d+|(?!release|dependabot|renovate)[\w@/-]+(@|[-/]v)\d+\.\d+\.\d+)(?!\.x)[\w.+-]*"
)
_YAML = """\
concurrency:
  group: ${{ github.workflow }}-${{ github.event_name }}-${{ github.ref }}"""


def find(inputs: RuleInput) -> Iterator[Finding]:
    history = inputs.history
    for workflow_id, attempts in history.by_workflow.items():
        important = [one for one in attempts if one.has_known_outcome and _occasion(one)]
        losses = {
            victim: successor
            for victim in important
            if victim.was_replaced
            and (successor := outsider(history, victim))
            and successor.head_sha != victim.head_sha
            and (successor.event, successor.branch) != (victim.event, victim.branch)
        }
        if not losses:
            continue
        workflow, state = history.workflow(workflow_id), activity_among(losses, important, history.as_of)
        occasions = " and ".join(sorted({_occasion(victim) or "" for victim in losses}))
        culprits = Counter(f"{one.event} runs on {one.branch}" for one in losses.values()).most_common(3)
        yield Finding(
            kind=Kind.LOST_RUN,
            repo=history.repo.name,
            workflow=workflow,
            title=f"{workflow} lost {len(losses):,} of {count(len(important), f'{occasions} run')} to other runs",
            figures=f"Cancelled by {', '.join(f'{who} ({times})' for who, times in culprits)}, on another commit.",
            fix="Put the event and the ref in the group, so that these runs have one of their own.",
            yaml=_YAML,
            caveat=LOCK_CAVEAT,
            url=history.url(list(losses)[-1]),
            sightings=len(losses),
            last_seen_at=state.last_seen_at,
            active=state.active,
        )


def _occasion(attempt: Attempt) -> str | None:
    if attempt.event == "push":
        return "tag" if _TAG.fullmatch(attempt.branch or "") else None
    return {"schedule": "scheduled", "release": "release"}.get(attempt.event)
