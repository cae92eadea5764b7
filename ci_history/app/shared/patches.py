"""Turns the changes that the history asks for into a patch of one copy of the files."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ci_history.analysis.finding import Change, Finding
from ci_history.workflows.diff import unified_diff
from ci_history.workflows.editor import Declined, Editor, Route, Splice
from ci_history.workflows.edits import Edit
from ci_history.workflows.files import ParsedFiles
from ci_history.workflows.model import Unreadable
from ci_history.workflows.splices import splices_for


@dataclass(frozen=True)
class Made:
    finding: Finding | None  # A first limit has none.
    edit: Edit
    line: int
    effect: str


@dataclass(frozen=True)
class Skipped:
    finding: Finding | None
    path: str | None
    line: int | None
    reason: str  # This is a clause.
    edit: Edit | None = None  # This is set where one edit was declined.
    job_key: str | None = None  # This is set where a job gets no first limit.

    @classmethod
    def of(cls, finding: Finding, reason: str, edit: Edit | None = None) -> "Skipped":
        place = finding.place
        return cls(finding, place.path if place else None, place.line if place else None, reason, edit)


class Patch:
    """Gathers changes in memory. One that is declined does not hold back the rest."""

    def __init__(self, files: ParsedFiles) -> None:
        self._originals = files
        self.files = files
        self.changed: dict[str, bytes] = {}
        self.made: list[Made] = []
        self.skipped: list[Skipped] = []
        self.already_made: list[Finding | None] = []

    def diff(self) -> bytes:
        return b"".join(
            unified_diff(path, self._originals.read(path), self.changed[path]) for path in sorted(self.changed)
        )

    def skip(self, finding: Finding, reason: str, edit: Edit | None = None) -> None:
        self.skipped.append(Skipped.of(finding, reason, edit))

    def make_each(self, changes: Iterable[tuple[Finding | None, Change]]) -> None:
        """Makes each edit that can be made. A file is parsed once, however many there are."""
        by_path = defaultdict(list)
        for finding, change in changes:
            for edit in change.edits:
                by_path[edit.path].append(Made(finding, edit, 0, change.effect))
        contents, made = {}, []
        for path, wanted in by_path.items():
            declined: list[tuple[Made, Exception]] = []
            try:
                contents[path], in_file = self._edited(path, wanted, declined)
                made += in_file
            except (Declined, Unreadable) as reason:
                declined = [(one, reason) for one in wanted]
            for one, why in declined:
                self._decline(one, why)
        self._keep(contents, made)

    def make_whole(self, finding: Finding, change: Change) -> None:
        """Makes all of these edits or none, since only together did they pass their replay."""
        contents, made = {}, []
        declined: list[tuple[Made, Exception]] = []
        try:
            for path in dict.fromkeys(edit.path for edit in change.edits):
                wanted = [Made(finding, edit, 0, change.effect) for edit in change.edits if edit.path == path]
                contents[path], in_file = self._edited(path, wanted, declined)
                made += in_file
        except (Declined, Unreadable) as reason:
            self.skip(finding, str(reason))
            return
        if declined:
            self.skip(finding, str(declined[0][1]))
        else:
            self._keep(contents, made)

    def _edited(
        self, path: str, wanted: Sequence[Made], declined: list[tuple[Made, Exception]]
    ) -> tuple[bytes, list[Made]]:
        if path not in self.files.changed_at:
            raise Unreadable("there is no such file here")
        editor, made = Editor(self.files.read(path)), []
        splices: dict[Route, Splice] = {}
        for one in wanted:
            try:
                new = [splice for splice in splices_for(editor, one.edit) if splice.route not in splices]
            except Declined as reason:
                declined.append((one, reason))
                continue
            splices |= {splice.route: splice for splice in new}
            if new:
                made.append(Made(one.finding, one.edit, new[0].line, one.effect))
            else:
                self.already_made.append(one.finding)
        return editor.apply(list(splices.values())), made

    def _decline(self, wanted: Made, reason: Exception) -> None:
        if wanted.finding:
            self.skip(wanted.finding, str(reason), wanted.edit)
        else:
            job = self.files[wanted.edit.path].jobs[wanted.edit.job_key or ""]
            self.skipped.append(Skipped(None, wanted.edit.path, job.line, str(reason), wanted.edit, job.key))

    def _keep(self, contents: dict[str, bytes], made: list[Made]) -> None:
        if made:
            self.changed |= {path: content for path, content in contents.items() if content != self.files.read(path)}
            self.files = self._originals.with_contents(dict(self.changed))
            self.made += made
