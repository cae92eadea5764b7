"""Builds what the rules take from plain values, with no database and no sync."""

from dataclasses import dataclass
from itertools import count

from ci_history.analysis.advice import advise
from ci_history.analysis.files import Files
from ci_history.analysis.groups.groups import Groups
from ci_history.analysis.history import History
from ci_history.analysis.rule_input import RuleInput
from ci_history.analysis.timing.judge import judge
from ci_history.analysis.timing.series import JobSeries, Leg, legs_by_job
from ci_history.causes.model import Attempt
from ci_history.queries.coverage import Coverage, Span
from ci_history.queries.executions import Execution, TimedStep
from ci_history.queries.workflow_files import MissingFiles
from ci_history.queries.workflows import Workflow
from ci_history.store.repositories import Repository
from ci_history.times import DAY, HOUR, MINUTE
from ci_history.workflows.files import ParsedFiles
from ci_history.workflows.tracing import Tracer
from tests.site import NOW, REPO

CI, OTHER = ".github/workflows/ci.yml", ".github/workflows/other.yml"
WORKFLOWS = {1: Workflow(1, "CI", CI, False), 2: Workflow(2, "Other", OTHER, False)}
LONG_AGO = NOW - 999 * DAY
_ids = count(1000)


def history_of(attempts=(), days=30, matching=None):
    repo = Repository(
        1, REPO, f"https://github.example/{REPO}", "main", "by_name", True, False, 0, NOW, NOW, None, None
    )
    period = Span(NOW - days * DAY, NOW + 1)
    in_order = sorted(attempts, key=lambda attempt: (attempt.started_at, attempt.run_id))
    return History(Coverage(repo, (period,), (), 0, None, period), WORKFLOWS, in_order, matching)


def parsed(texts, changed_at=LONG_AGO):
    return ParsedFiles(dict.fromkeys(texts, changed_at), lambda path: texts[path].encode())


def workflow(limit=None, install=None, runner="ubuntu-latest", more=""):
    """The job "build" has the steps Install and Test, and these limits on itself and on Install."""
    own = f"    timeout-minutes: {limit}\n" if limit else ""
    of_step = f"        timeout-minutes: {install}\n" if install else ""
    steps = f"      - name: Install\n{of_step}        run: make deps\n      - name: Test\n        run: make test\n"
    return f"name: CI\non: push\njobs:\n  build:\n    runs-on: {runner}\n{own}{more}    steps:\n{steps}"


@dataclass(frozen=True)
class Ran:
    """One run of a job. The last of its steps is the one in which it ended."""

    steps: dict  # Each name has its minutes.
    ending: str = "success"  # This is a conclusion or a cause.
    job: str = "build"
    branch: str = "main"
    event: str = "push"
    is_fork: bool = False
    runner: str = "ubuntu-latest"
    has_steps: bool = True


def green(times=1, install=1, test=4, **options):
    return [Ran({"Install": install, "Test": test}, **options)] * times


def ended(ending="job_timeout", times=1, install=1, test=None, **options):
    return [Ran({"Install": install} | ({"Test": test} if test else {}), ending, **options)] * times


class PlainSteps:
    def __init__(self):
        self.by_job = {}

    def of(self, runs):
        return [self.by_job[run.job_id] for run in runs]

    def named(self, runs, names):
        return [(run, step) for run in runs for step in self.by_job[run.job_id] if step.name in names]


def _execution(ran, at, steps):
    job_id, seconds = next(_ids), {name: round(minutes * MINUTE) for name, minutes in ran.steps.items()}
    last, whole = list(seconds)[-1], sum(seconds.values())
    conclusion = {"success": "success", "failure": "failure", "step_timeout": "failure"}.get(ran.ending, "cancelled")
    own = [TimedStep(name, conclusion if name == last else "success", each) for name, each in seconds.items()]
    steps.by_job[job_id] = own if ran.has_steps else []
    return Execution(
        *(at, whole, job_id, job_id, 1, 1, ran.job, conclusion),
        cause=None if ran.ending in ("success", "failure") else ran.ending,
        limit_seconds={"job_timeout": whole, "step_timeout": seconds[last]}.get(ran.ending),
        runner=ran.runner,
        event=ran.event,
        branch=ran.branch,
        is_fork=ran.is_fork,
        head_sha=f"{job_id:07}".ljust(40, "a"),
        created_at=at,
    )


def job_inputs(runs, text=None, *, gap=HOUR, last_at=NOW - 7 * HOUR, days=30, changed_at=LONG_AGO, only_branch=None):
    """The runs are `gap` apart, in the order given."""
    steps, first_at = PlainSteps(), last_at - gap * (len(runs) - 1)
    executions = [_execution(ran, first_at + number * gap, steps) for number, ran in enumerate(runs)]
    matching = only_branch and {run.run_id for run in executions if run.branch == only_branch}
    history, files = history_of(days=days, matching=matching), parsed({CI: text} if text else {}, changed_at)
    keys, tracer = {run.key for run in executions}, Tracer(files, REPO)
    known = Files({key: trace for key in keys if (trace := tracer.trace(CI, key[1]))}, files, MissingFiles())

    def leg(callers):
        return Leg(callers, known.traces.get(callers[0]), [run for run in executions if run.key in callers])

    judgements = [
        judge(JobSeries(list(map(leg, legs)), steps, history, known)) for legs in legs_by_job(keys, known.traces)
    ]
    return RuleInput(history, known, judgements, Groups(history, files, no_jobs), no_jobs)


def judged(runs, text=None, **options):
    [judgement] = job_inputs(runs, text, **options).judgements
    return judgement


def job_findings(runs, text=None, **options):
    return advise(job_inputs(runs, text, **options)).findings


def no_jobs(run_ids):
    return {}


def started(at, minutes=20, event="pull_request", branch="topic", sha=None, workflow_id=1, fork=None, **fields):
    """An attempt that passes."""
    run_id = next(_ids)
    head_repo = f"{fork}/app" if fork else REPO
    attempt = Attempt(
        run_id,
        1,
        workflow_id,
        event,
        branch,
        head_repo,
        sha or f"{run_id:07}",
        at,
        at,
        at + minutes * MINUTE,
        "completed",
        "success",
    )
    return attempt._replace(**{"run_seconds": minutes * MINUTE, "title": f"About {branch}"} | fields)


def cancelled_by(victim, culprit, replacement, *, while_waiting=False):
    at = culprit.started_at + 2
    seconds = 0 if while_waiting else at - victim.started_at
    ending = {
        "conclusion": "cancelled",
        "cause": "concurrency",
        "ended_at": at,
        "stopped_at": at,
        "run_seconds": seconds,
    }
    return [victim._replace(replaced_by=culprit.run_id, replacement=replacement, **ending), culprit]


def grouped(key, on="[push, pull_request]", cancels="true", name="CI", job=""):
    group = f"concurrency:\n  group: {key}\n  cancel-in-progress: {cancels}\n" if key else ""
    jobs = f"jobs:\n  build:\n    runs-on: ubuntu-latest\n{job}    steps:\n      - run: make\n"
    return f"name: {name}\non: {on}\n{group}{jobs}"


def group_inputs(attempts, texts, changed_at=LONG_AGO):
    history, files = history_of(attempts), parsed(texts, changed_at)
    return RuleInput(history, Files({}, files, MissingFiles()), [], Groups(history, files, no_jobs), no_jobs)
