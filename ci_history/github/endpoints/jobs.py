"""Jobs and their annotations."""

from ci_history.github import payloads
from ci_history.github.client import Client
from ci_history.github.pages import PAGE_SIZE, Page, to_page
from ci_history.github.values import Annotation, AnnotationCount, ETag, Job


def list_jobs_of_attempt(
    client: Client, repo: str, run_id: int, attempt: int, page: int, per_page: int, known: ETag | None = None
) -> Page[Job]:
    path = f"/repos/{repo}/actions/runs/{run_id}/attempts/{attempt}/jobs"
    return to_page(client.get(path, {"per_page": per_page, "page": page}, known), page, payloads.parse_job, "jobs")


def list_jobs_of_run(client: Client, repo: str, run_id: int, page: int) -> Page[Job]:
    """Lists the jobs of all its attempts, though GitHub may leave an attempt out."""
    path = f"/repos/{repo}/actions/runs/{run_id}/jobs"
    reply = client.get(path, {"filter": "all", "per_page": PAGE_SIZE, "page": page})
    return to_page(reply, page, payloads.parse_job, "jobs")


def get_run_id_of_job(client: Client, repo: str, job_id: int) -> int:
    return payloads.parse_run_id(client.get(f"/repos/{repo}/actions/jobs/{job_id}").json)


def list_annotations(client: Client, repo: str, check_run_id: int, page: int, known: ETag | None) -> Page[Annotation]:
    path = f"/repos/{repo}/check-runs/{check_run_id}/annotations"
    return to_page(client.get(path, {"per_page": PAGE_SIZE, "page": page}, known), page, payloads.parse_annotation)


def list_annotation_counts(client: Client, repo: str, check_suite_id: int, page: int) -> Page[AnnotationCount]:
    path = f"/repos/{repo}/check-suites/{check_suite_id}/check-runs"
    reply = client.get(path, {"filter": "all", "per_page": PAGE_SIZE, "page": page})
    return to_page(reply, page, payloads.parse_annotation_count, "check_runs")
