"""A report as Prometheus gauges. These names are public, and docs/output.md describes each."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import TextIO

from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from ci_history.analysis.kinds import Kind
from ci_history.app.report.build import Report
from ci_history.causes.vocabulary import Cause
from ci_history.render.writers.text import visible

Labels = tuple[str, ...]


def write_prometheus(report: Report, out: TextIO) -> None:
    """The report must be broken down by workflow."""
    out.write(generate_latest(_Gauges(report)).decode())


class _Gauges(Collector):
    def __init__(self, report: Report) -> None:
        self._report = report

    def collect(self) -> Iterator[GaugeMetricFamily]:
        yield from _by_cause(self._report)
        yield _findings(self._report)
        yield from _coverage(self._report)


def _by_cause(report: Report) -> Iterator[GaugeMetricFamily]:
    """Zeros are written too, so that a series does not vanish when its problem does."""
    attempts: Counter[Labels] = Counter()
    seconds: Counter[Labels] = Counter()
    for group in report.figures.groups:
        # A workflow that was deleted and made again has the same name and file, so the two are added up.
        repo, workflow = group.repo or "", visible(group.key or "")
        for cause in Cause:
            attempts[repo, workflow, cause] += group.count(cause)
            seconds[repo, workflow, cause] += group.causes[cause].seconds if cause in group.causes else 0
        attempts[repo, workflow, "none"] += group.total - group.count(*Cause)
    labels = ("repo", "workflow", "cause")
    yield _gauge("attempts", "Attempts that ran and ended in the period, by what stopped them.", labels, attempts)
    yield _gauge("job_seconds", "How long the stopped jobs had run, by what stopped them.", labels, seconds)


def _findings(report: Report) -> GaugeMetricFamily:
    listed = [coverage.repo.name for coverage in report.figures.totals.coverage if coverage.listed]
    active: Counter[Labels] = Counter({(repo, kind): 0 for repo in listed for kind in Kind})
    active.update((finding.about.repo, finding.kind) for finding in report.advice.active)
    return _gauge("findings", "Findings that need attention.", ("repo", "kind"), active)


def _coverage(report: Report) -> Iterator[GaugeMetricFamily]:
    figures = report.figures
    complete: dict[Labels, int] = {(repo,): totals.complete for repo, totals in figures.by_repo.items()}
    jobs_complete: dict[Labels, int] = {(repo,): totals.jobs_complete for repo, totals in figures.by_repo.items()}
    stale: dict[Labels, int] = {(one.repo.name,): one.is_stale(report.now) for one in figures.totals.coverage}
    synced_at: dict[Labels, int] = {(one.repo.name,): one.repo.synced_at or 0 for one in figures.totals.coverage}
    by_repo = ("repo",)
    yield _gauge("complete", "1 if every attempt up to the last sync is counted and read.", by_repo, complete)
    yield _gauge("jobs_complete", "1 if every job is too.", by_repo, jobs_complete)
    yield _gauge("stale", "1 if the last sync is too old for the period.", by_repo, stale)
    yield _gauge("last_sync_timestamp_seconds", "When the last sync was, or 0 if there was none.", by_repo, synced_at)
    period_seconds = figures.selection.until - figures.selection.since
    yield _gauge("period_seconds", "The length of the period that is counted.", (), {(): period_seconds})


def _gauge(name: str, meaning: str, label_names: Labels, values: Mapping[Labels, int]) -> GaugeMetricFamily:
    gauge = GaugeMetricFamily(f"cihist_{name}", meaning, labels=label_names)
    for labels, value in sorted(values.items()):
        gauge.add_metric(labels, value)
    return gauge
