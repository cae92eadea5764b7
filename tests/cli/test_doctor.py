import httpx
import pytest

from ci_history.demo.model import Job
from ci_history.times import HOUR
from tests.builders import YESTERDAY, hourly_timeouts, run
from tests.file_builders import CI, workflow
from tests.site import REPO, refusal


def diagnosis(site, *options):
    """Gives the checks that are not ok."""
    result = site.run("doctor", "--repo", REPO, "--format", "json", *options, code=None)
    checks = {check["name"]: check for check in result.json["checks"] if check["result"] != "ok"}
    assert result.code == 4 * any(check["result"] == "differs" for check in checks.values())
    assert len(result.paths) <= 40
    assert not [name for name in ("acme", "build", "topic", "ci.yml") if name in result.out + result.err]
    assert not site.db.exists()
    return checks


def results(site, *options):
    return {name: check["result"] for name, check in diagnosis(site, *options).items()}


@pytest.fixture
def repo(site):
    repo = site.host(*hourly_timeouts(50))
    repo.files = {CI: workflow(20).encode()}
    return repo


def test_a_sound_server_is_ok(site, repo):
    assert results(site) == {}
    assert results(site, "--no-graphql") == {"graphql": "not_tested"}
    assert "Nothing that could be tested differs" in site.run("doctor", "--repo", REPO).out


def test_nothing_is_called_ok_without_a_run_to_try_it_on(site):
    site.host()
    assert results(site) == dict.fromkeys(["etags", "graphql", "wordings", "files"], "not_tested")


def test_a_refusal_shows_the_permission_and_no_message(site, repo):
    site.fail("/annotations", lambda: refusal(403, "acme may not", x_accepted_github_permissions="checks=read"))
    checks = diagnosis(site)
    assert "GitHub asks for checks=read" in checks["access"]["detail"]
    assert results(site) == {"access": "differs", "graphql": "not_tested", "wordings": "not_tested"}


def test_a_server_that_ignores_etags_differs(site, repo):
    def forgetful(request):
        return site.github(httpx.Request("GET", request.url)) if "if-none-match" in request.headers else None

    site.fault = forgetful
    assert results(site) == {"etags": "differs"}


def test_a_job_that_graphql_leaves_out_differs(site, repo):
    site.tamper("/graphql", lambda body: body["data"]["nodes"][0]["stopped"].update(totalCount=0, nodes=[]))
    assert results(site) == {"graphql": "differs"}


def test_an_unknown_message_differs(site, repo):
    repo.runs.append(run(Job("build", YESTERDAY + HOUR, 5000, "cancelled", ("build ran out of time",))))
    assert results(site) == {"wordings": "differs"}


@pytest.mark.parametrize("text", [workflow(25), workflow(20).replace("build:", "other:")])
def test_files_that_do_not_explain_the_jobs_differ(site, repo, text):
    repo.files = {CI: text.encode()}
    assert results(site) == {"files": "differs"}
    repo.files_changed_at = YESTERDAY + HOUR  # The runs are then from before the file.
    assert "differs" not in results(site).values()


def test_a_server_that_charges_for_an_unchanged_answer_differs(site, repo):
    def charge(request):
        if "if-none-match" in request.headers:
            site.github(httpx.Request("GET", request.url))

    site.fault = charge
    assert results(site) == {"etags": "differs"}


def test_another_message_by_graphql_differs(site, repo):
    def reword(body):
        body["data"]["nodes"][0]["stopped"]["nodes"][0]["annotations"]["nodes"][0]["message"] = "Something else"

    site.tamper("/graphql", reword)
    assert results(site) == {"graphql": "differs"}


@pytest.mark.parametrize(
    ("part", "status"), [("/jobs", 403), ("/blobs/", 403), ("/commits", 500), ("/annotations", 422)]
)
def test_a_refusal_or_failure_of_any_request_shows_under_access(site, repo, part, status):
    site.fail(part, lambda: refusal(status))
    assert results(site)["access"] == "differs"
