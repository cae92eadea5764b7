"""The edits that cihist can make to a workflow file, as plain values. This loads no YAML library."""

from typing import NamedTuple

from ci_history.workflows.model import Group


class JobLimitEdit(NamedTuple):
    path: str
    job_key: str
    minutes: int
    # The file that is patched may have changed since the limit was worked out. These two describe the one it was for.
    was_minutes: int | None = None
    step_count: int | None = None

    @property
    def summary(self) -> str:
        return f"set the limit of the job {self.job_key} to {self.minutes} min"


class StepLimitEdit(NamedTuple):
    path: str
    job_key: str
    step: str  # This is the step's name as the API gives it.
    minutes: int
    was_minutes: int | None = None
    job_minutes: int | None = None  # The same patch raises the job's limit to this.

    @property
    def summary(self) -> str:
        return f'set the limit of the step "{self.step}" in {self.job_key} to {self.minutes} min'


class GroupEdit(NamedTuple):
    path: str
    job_key: str | None  # None stands for the workflow's own group.
    group: Group | None  # None removes it.

    @property
    def summary(self) -> str:
        whose = f"the job {self.job_key}" if self.job_key else "the workflow"
        return f"{'set' if self.group else 'remove'} the concurrency group of {whose}"


Edit = JobLimitEdit | StepLimitEdit | GroupEdit
