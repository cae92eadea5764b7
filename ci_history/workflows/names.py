"""The names that one file's jobs can have, and which of them a name fits."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

from ci_history.workflows.budget import Budget
from ci_history.workflows.expressions import evaluate, render
from ci_history.workflows.matrix import MatrixLeg, expand
from ci_history.workflows.model import JobDefinition, WorkflowFile
from ci_history.workflows.patterns import Pattern, spellings
from ci_history.workflows.values import UNKNOWN, PartlyKnown, Unknown, to_text

_DIGITS = re.compile(r"[0-9]+")
_USES_MATRIX = re.compile(r"\$\{\{[^$]*\b(matrix|strategy)\s*[.\[,)]", re.IGNORECASE)


class Origin(Enum):
    CURRENT = auto()
    SKIPPED = auto()  # A skipped job has no suffix, and its expressions are left as written.
    FORMER_LEG = auto()  # The matrix has changed since the run.


@dataclass(frozen=True)
class Fit:
    name: str
    job: JobDefinition
    contexts: PartlyKnown
    origin: Origin
    literal_length: int
    has_gaps: bool = False
    fits_anything: bool = False


class JobNames:
    """Raises TooMuchWork if the matrices are beyond the budget."""

    def __init__(self, file: WorkflowFile, contexts: PartlyKnown, budget: Budget) -> None:
        self._exact: dict[str, list[tuple[JobDefinition, PartlyKnown, Origin]]] = defaultdict(list)
        self._without_digits: dict[str, dict[str, JobDefinition]] = defaultdict(dict)
        self._patterns: list[tuple[Pattern, JobDefinition, PartlyKnown, Origin]] = []
        self._any_leg = contexts
        self._budget = budget
        self.size = 0
        for job in file.jobs.values():
            self._add_job(job)

    @property
    def pattern_count(self) -> int:
        return len(self._patterns)

    def fits(self, name: str) -> Iterator[Fit]:
        """Takes one level's part of a name."""
        name = name.strip()
        for job, contexts, origin in self._exact.get(name, ()):
            yield Fit(name, job, contexts, origin, len(name))
        for job in self._without_digits.get(_DIGITS.sub("0", name), {}).values():
            yield Fit(name, job, self._any_leg, Origin.FORMER_LEG, len(_DIGITS.sub("", name)), has_gaps=True)
        for pattern, job, contexts, origin in self._patterns:
            if origin is Origin.SKIPPED and "${{" not in name:
                continue
            if (length := pattern.fit(name)) is not None:
                yield Fit(name, job, contexts, origin, length, has_gaps=True, fits_anything=not pattern.has_words)

    def _add_job(self, job: JobDefinition) -> None:
        if job.matrix is None:
            self._add_leg(job, PartlyKnown(self._any_leg, matrix=None), [])
        elif legs := expand(evaluate(job.matrix, self._any_leg), self._budget):
            for leg, contexts in zip(legs, leg_contexts(legs, self._any_leg), strict=True):
                for pattern in self._add_leg(job, contexts, _suffix(leg)):
                    if pattern.is_exact:
                        self._without_digits[_DIGITS.sub("0", pattern.literals[0])][job.key] = job
            for pattern in _patterns(job, self._any_leg, [" (", UNKNOWN, ")"]):
                # A gap in the open would take in other jobs: "Test Results" is no leg of "Test ${{ matrix.os }}".
                if pattern.has_words and pattern.has_gaps_only_in_parentheses:
                    self._add(pattern, job, self._any_leg, Origin.FORMER_LEG)
        else:
            self._add_leg(job, self._any_leg, [" (", UNKNOWN, ")"])

        if job.matrix is not None or "${{" in (job.name or ""):
            written = (job.name or job.key).strip()
            bare = written.removeprefix("${{").removesuffix("}}") if written.rfind("${{") == 0 else written
            for pattern in {Pattern.of([written]), Pattern.of([bare]), *_patterns(job, self._any_leg, [])}:
                self._add(pattern, job, self._any_leg, Origin.SKIPPED)

    def _add_leg(self, job: JobDefinition, contexts: PartlyKnown, suffix: list[str | Unknown]) -> set[Pattern]:
        patterns = _patterns(job, contexts, suffix)
        for pattern in patterns:
            self._add(pattern, job, contexts, Origin.CURRENT)
        return patterns

    def _add(self, pattern: Pattern, job: JobDefinition, contexts: PartlyKnown, origin: Origin) -> None:
        # A long name costs more to make and to keep.
        cost = 1 + (len(job.name or "") + sum(map(len, pattern.literals))) // 100
        self._budget.spend(5 * cost)
        self.size += cost
        if pattern.is_exact:
            for spelling in spellings(pattern.literals[0]):
                self._exact[spelling].append((job, contexts, origin))
        else:
            self._patterns.append((pattern, job, contexts, origin))


def leg_contexts(legs: list[MatrixLeg], contexts: PartlyKnown) -> list[PartlyKnown]:
    found = []
    for index, leg in enumerate(legs):
        strategy = PartlyKnown({"job-index": float(index), "job-total": float(len(legs))})
        found.append(PartlyKnown(contexts, matrix=leg.values, strategy=strategy))
    return found


def _patterns(job: JobDefinition, contexts: PartlyKnown, suffix: list[str | Unknown]) -> set[Pattern]:
    template = job.name or ""
    pieces = render(template, contexts)
    if Pattern.of(pieces).literals == ("",):
        return {Pattern.of([job.key, *suffix])}
    if "${{" not in template:
        return {Pattern.of([template, *suffix]), Pattern.of([template.strip(), *suffix])}
    if _USES_MATRIX.search(template):
        return {Pattern.of(pieces)}
    # It is not known whether a name with some other expression gets a suffix.
    return {Pattern.of(pieces), Pattern.of([*pieces, *suffix])}


def _suffix(leg: MatrixLeg) -> list[str | Unknown]:
    shown = [text for text in map(to_text, leg.shown) if text != ""]
    pieces = [piece for text in shown for piece in (", ", text)]
    return [" (", *pieces[1:], ")"] if shown else []
