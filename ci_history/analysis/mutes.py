"""Findings that a user has asked to leave out, by --ignore or in the settings file."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ci_history.analysis.finding import Finding, Unjudged
from ci_history.analysis.history import History
from ci_history.analysis.kinds import Kind
from ci_history.queries.pools import names_pool
from ci_history.words import count

KINDS_WITH_A_JOB = (Kind.TIGHT_LIMIT, Kind.NEAR_LIMIT, Kind.HANG, Kind.ALWAYS_TIMES_OUT)


@dataclass(frozen=True)
class Mute:
    """A part that is None matches anything."""

    kind: Kind
    subject: str | None = None  # This is a workflow's name or file, or a runner's labels.
    repo: str | None = None
    job: str | None = None
    reason: str | None = None
    until: int | None = None  # The end is exclusive.
    file: str | None = None  # This is the settings file that it came from. None stands for --ignore.

    @property
    def source(self) -> str:
        return self.file or "--ignore"


@dataclass(frozen=True)
class MutedFinding:
    finding: Finding
    mute: Mute


def find_mute(history: History, kind: Kind, result: Finding | Unjudged, mutes: Sequence[Mute]) -> Mute | None:
    """A finding that spans several workflows is muted only if each of them is."""
    job = result.key.job if isinstance(result, Finding) else None
    fitting = [mute for mute in mutes if mute.kind is kind and _covers_repo(mute, history) and covers_job(mute, job)]
    by_subject = [
        next((mute for mute in fitting if _covers_subject(mute, history, subject)), None) for subject in result.subjects
    ]
    return by_subject[0] if all(by_subject) else None


def covers_job(mute: Mute, job: str | None) -> bool:
    """A matrix job's name covers its legs, which GitHub calls "test (3.12)"."""
    if mute.job is None:
        return True
    name, wanted = _folded(job or ""), _folded(mute.job)
    return name == wanted or name.startswith(f"{wanted} (")


def _covers_repo(mute: Mute, history: History) -> bool:
    return mute.repo is None or mute.repo.lower() == history.repo.name.lower()


def _covers_subject(mute: Mute, history: History, subject: str) -> bool:
    if mute.subject is None:
        return True
    if mute.kind is Kind.RUNNER_TROUBLE:
        return names_pool(mute.subject, subject)
    spellings = [subject]
    for workflow in history.workflows.values():
        if workflow.label == subject:
            spellings += workflow.spellings
    return _folded(mute.subject) in map(_folded, spellings)


def _folded(name: str) -> str:
    return name.strip().lower()


def muted_sentence(muted: Sequence[MutedFinding]) -> str:
    """Says how many findings were left out, and by what."""
    by_source = Counter(one.mute.source for one in muted)
    parts = [f"{count(number, 'finding')} muted by {source}" for source, number in by_source.items()]
    return f"{'; '.join(parts)}."


def mute_lines(finding: Finding) -> str:
    """Gives the lines for the settings file that leave this finding out. They are printable, whatever the names."""
    entries = []
    for subject in finding.subjects:
        values = {"kind": finding.key.kind, "repo": finding.key.repo, "workflow": subject, "job": finding.key.job}
        lines = [f"{key} = {_toml_string(value)}" for key, value in values.items() if value and value.strip()]
        entries.append("\n".join(["[[ignore]]", *lines]))
    return "\n\n".join(entries)


def _toml_string(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    printable = "".join(letter if letter.isprintable() else f"\\U{ord(letter):08X}" for letter in escaped)
    return f'"{printable}"'
