"""A scheduled, release or tag run is cancelled by a run that does not do its work."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from ci_history.analysis.activity import activity_among
from ci_history.analysis.finding import LOCK_CAVEAT, Finding, FindingKey, Waste, Wording
from ci_history.analysis.history import History
from ci_history.analysis.kinds import Kind
from ci_history.analysis.replacements import outsider
from ci_history.analysis.rule_input import RuleInput
from ci_history.queries.attempts import Attempt
from ci_history.words import count

# The API shows a tag as a branch. v1.2, 1.2.3, pkg@1.2.3 and pkg-v1.2.3 pass; 3.11 and release/1.2.x do not.
_TAG = re.compile(
    r"(v\d+\.\d+|\d+\.\d+\.\d+|(?!release|dependabot|renovate)[\w@/-]+(@|[-/]v)\d+\.\d+\.\d+)(?!\.x)[\w.+-]*"
)
_YAML = """\
concurrency:
  group: ${{ github.workflow }}-${{ github.event_name }}-${{ github.ref }}"""


@dataclass(frozen=True)
class LostRun:
    workflow: str
    lost_runs: int
    important_runs: int
    occasions: frozenset[str]  # Each is "scheduled", "release" or "tag".
    culprits: Counter[tuple[str, str | None]]  # The cancelling runs are counted by event and branch.

    def wording(self) -> Wording:
        occasions = " and ".join(sorted(self.occasions))
        runs = count(self.important_runs, f"{occasions} run")
        culprits = [
            f"{event} runs on {branch}" + (f" ({times})" if len(self.culprits) > 1 else "")
            for (event, branch), times in self.culprits.most_common(3)
        ]
        return Wording(
            title=f"{self.workflow} lost {self.lost_runs:,} of {runs} to other runs",
            title_once_fixed=f"{self.workflow} no longer loses {occasions} runs",
            figures=f"They were cancelled by {', '.join(culprits)}, which tested another commit.",
            fix="Put the event and the ref in the group, so that these runs have one of their own.",
            yaml=_YAML,
            offers_group=True,
            caveat=LOCK_CAVEAT,
        )


def find(inputs: RuleInput) -> Iterator[Finding]:
    history = inputs.history
    for workflow_id, attempts in history.by_workflow.items():
        important = [attempt for attempt in attempts if attempt.has_known_outcome and _occasion(attempt)]
        successors = {victim: successor for victim in important if (successor := _lost_to(history, victim))}
        if not successors:
            continue
        victims = list(successors)
        workflow, state = history.workflow(workflow_id), activity_among(victims, important, history.as_of)
        yield Finding(
            key=FindingKey(Kind.LOST_RUN, history.repo.name, workflow_id),
            workflow=workflow,
            facts=LostRun(
                workflow=workflow,
                lost_runs=len(victims),
                important_runs=len(important),
                occasions=frozenset(_occasion(victim) or "" for victim in victims),
                culprits=Counter((successor.event, successor.branch) for successor in successors.values()),
            ),
            url=history.url(victims[-1]),
            sightings=len(victims),
            activity=state,
            waste=Waste(replaced=victims),
        )


def _lost_to(history: History, victim: Attempt) -> Attempt | None:
    """Gives the run that replaced it, if that is for another commit and of another event or ref."""
    successor = outsider(history, victim) if victim.was_replaced else None
    if successor is None or successor.head_sha == victim.head_sha:
        return None
    return successor if (successor.event, successor.branch) != (victim.event, victim.branch) else None


def _occasion(attempt: Attempt) -> str | None:
    if attempt.event == "push":
        return "tag" if _TAG.fullmatch(attempt.branch or "") else None
    return {"schedule": "scheduled", "release": "release"}.get(attempt.event)
