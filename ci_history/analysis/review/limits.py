"""Finds each time limit that an edit changes."""

import re
from collections import defaultdict
from collections.abc import Iterator

from ci_history.analysis.history import History
from ci_history.analysis.review.change import (
    GROUP,
    LIMIT,
    ReviewedChange,
    ReviewVerdict,
)
from ci_history.analysis.review.limit_trial import Limit, LimitTrial, StoredJobs
from ci_history.queries.executions import JobKey
from ci_history.workflows.comparison import FileComparison, end_of, paired_steps
from ci_history.workflows.keys import Site
from ci_history.workflows.model import JobDefinition, WorkflowFile
from ci_history.workflows.tracing import Route

_LOOKS_LIKE_A_SETTING = re.compile("time.?out|concurrency", re.IGNORECASE)


def review_limits(edit: FileComparison, history: History, stored: StoredJobs) -> Iterator[ReviewedChange]:
    names: dict[Site, dict[JobKey, Route]] = defaultdict(dict)
    for key in stored.keys:
        path = history.paths[key[0]]
        if path in edit.old_files and (route := edit.old_route(path, key[1])):
            names[end_of(route)][key] = route
    for path, file in edit.new_files.items():
        old_path = edit.old_paths.get(path)
        yield from _misplaced(path, file, edit.old_files[old_path] if old_path else None)
        for job in file.jobs.values():
            site = Site(path, job.key)
            old_site = edit.old_sites.get(site)
            old_job = edit.job_before(old_site) if old_site else None
            if job.uses and not (old_job and old_job.limit and not old_job.uses):
                yield from _passed_elsewhere(site, job, old_job) if site in edit.new_routes else ()
                continue
            for old, new in _limit_pairs(old_job, job):
                trial = LimitTrial(edit, history, stored, site, new)
                if old_site is None or old is None:
                    yield from [trial.without_history()] if new.setting else ()
                elif trial.has_changed(old_site, old):
                    yield trial.on_history(old_site, old, names[old_site])


def _limit_pairs(old: JobDefinition | None, new: JobDefinition) -> Iterator[tuple[Limit | None, Limit]]:
    yield Limit(old) if old and not old.uses else None, Limit(new)
    old_steps = {index: Limit(old, old.steps[was]) for was, index in paired_steps(old, new).items()} if old else {}
    for step in new.steps:
        yield old_steps.get(step.index), Limit(new, step)


def _misplaced(path: str, file: WorkflowFile, old: WorkflowFile | None) -> Iterator[ReviewedChange]:
    """GitHub takes a limit only on a step, or on a job that has steps."""

    def places(file: WorkflowFile) -> dict[str | None, int]:
        lines: dict[str | None, int] = {job.key: job.limit.line for job in file.jobs.values() if job.uses and job.limit}
        if at_the_top := re.search(f"^{LIMIT}:", file.text, re.MULTILINE):
            lines[None] = file.text.count("\n", 0, at_the_top.start()) + 1
        return lines

    known = places(old) if old else {}
    for job_key, line in places(file).items():
        if job_key not in known:
            summary = "Not judged: GitHub refuses a file with a limit there. Put it on a job that has steps."
            yield ReviewedChange(path, line, job_key, None, LIMIT, ReviewVerdict.UNKNOWN, summary)


def _passed_elsewhere(site: Site, job: JobDefinition, old: JobDefinition | None) -> Iterator[ReviewedChange]:
    """Only its name shows that an input of another repository's workflow is a limit or a key."""
    before = old.inputs if old else {}
    for name in sorted(filter(_LOOKS_LIKE_A_SETTING.search, {*before, *job.inputs})):
        if before.get(name) != job.inputs.get(name):
            summary = f"{job.key}: its input {name} has changed. Not judged: the file that it calls is not here."
            setting = GROUP if GROUP in name.lower() else LIMIT
            yield ReviewedChange(site.path, job.line, job.key, None, setting, ReviewVerdict.UNKNOWN, summary)
