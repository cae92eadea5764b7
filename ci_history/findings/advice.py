"""Applies every rule to every repository of a report, and ranks what they find."""

import sqlite3
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib import import_module

from ci_history.findings.finding import Finding, RuleInput, Unjudged
from ci_history.findings.kinds import Kind
from ci_history.queries.coverage import coverage_of
from ci_history.queries.groups import workflow_labels
from ci_history.queries.history import History
from ci_history.queries.replacements import Replacement, classify
from ci_history.queries.selection import Selection
from ci_history.queries.time_limits import TimeLimit, time_limits

_RULES = {kind: import_module(f"ci_history.findings.rules.{kind}") for kind in Kind}


@dataclass(frozen=True)
class Mute:
    kind: Kind
    subject: str | None = None  # a workflow's name or file; for runner_trouble, the labels


@dataclass
class Advice:
    findings: list[Finding] = field(default_factory=list)  # the active first, each part by harm
    unjudged: list[Unjudged] = field(default_factory=list)
    muted: int = 0
    time_limits: list[TimeLimit] = field(default_factory=list)
    replacements: Counter[Replacement] = field(default_factory=Counter)


def advise(db: sqlite3.Connection, selection: Selection, mutes: Sequence[Mute] = ()) -> Advice:
    advice, labels = Advice(), workflow_labels(db)
    for coverage in coverage_of(db, selection):
        history = History(db, selection, coverage, labels)
        inputs = RuleInput(history, time_limits(history))
        advice.time_limits += inputs.time_limits
        advice.replacements.update(classify(history, one) for one in history.attempts if one.was_replaced)
        for kind, rule in _RULES.items():
            muted = _muted_subjects(history, kind, mutes)
            for result in rule.find(inputs):
                subject = result.workflow or result.runner or ""
                if muted & {None, subject.lower()}:
                    advice.muted += isinstance(result, Finding)
                elif isinstance(result, Finding):
                    advice.findings.append(result)
                else:
                    advice.unjudged.append(result)
    advice.unjudged = list(dict.fromkeys(advice.unjudged))  # two rules can lack the same thing
    advice.findings.sort(key=lambda one: (not one.active, -_RULES[one.kind].HARM * one.sightings, one.title))
    advice.time_limits.sort(key=lambda one: -len(one.timeouts))
    return advice


def _muted_subjects(history: History, kind: Kind, mutes: Sequence[Mute]) -> set[str | None]:
    """None stands for all."""
    subjects = {mute.subject and mute.subject.lower() for mute in mutes if mute.kind is kind}
    query = "SELECT id, name, path FROM workflows WHERE repo_id = ?"
    for workflow_id, name, path in history.db.execute(query, (history.repo.id,)) if subjects else ():
        if subjects & {name.lower(), path.lower(), path.lower().rpartition("/")[2]}:
            subjects.add(history.workflow(workflow_id).lower())
    return subjects
