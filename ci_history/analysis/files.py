"""What the rules know of a repository's workflow files."""

from collections.abc import Mapping
from typing import NamedTuple

from ci_history.queries.executions import JobKey
from ci_history.queries.workflow_files import MissingFiles
from ci_history.workflows.files import ParsedFiles
from ci_history.workflows.model import JobDefinition, Trace


class Files(NamedTuple):
    traces: Mapping[JobKey, Trace]
    parsed: ParsedFiles
    missing: MissingFiles

    def job(self, trace: Trace | None) -> JobDefinition | None:
        file = self.parsed.get(trace.path) if trace else None
        return file.jobs.get(trace.job_key) if trace and file else None

    def why_missing(self, path: str) -> str | None:
        """Gives a clause that says why the file is not at hand, or None if it is."""
        if path in self.missing.unreadable:
            return f"{path} cannot be read: {self.missing.unreadable[path]}"
        if path in self.parsed.changed_at:
            return None
        if self.missing.problem or self.missing.awaits_sync:
            return "the workflow files are not fetched"
        return f"{path} is not on the default branch"
