import pytest

from ci_history.demo.model import Job, PullRequest
from ci_history.store.lock import fetch_lock
from ci_history.times import DAY, HOUR
from tests.builders import YESTERDAY, dropped, failed, passed, replaced, rerun, run, timed_out
from tests.site import NOW, REPO, refusal

SHA = "abcdef1" + "2" * 33
T = YESTERDAY


def explain(site, *arguments, **options):
    return site.run("explain", "-R", REPO, *arguments, **options)


def explained(site, *arguments):
    return [one["run_id"] for one in explain(site, *arguments, "--format", "json").json]


def host_pull_request(site, *runs, **fields):
    repo = site.host(*runs)
    repo.pull_requests[12] = PullRequest(**{"branch": "topic", "opened_at": T - DAY} | fields)
    return repo


def pushes(how_many):
    """Each replaces the one before, and the last passes."""
    victims = [run(replaced(T + n * 195)) for n in range(how_many - 1)]
    return [*victims, run(passed(T + (how_many - 1) * 195))]


def test_a_commit_by_its_short_sha_and_then_for_nothing(site):
    hung, green = run(timed_out(T), sha=SHA), run(passed(T + 1), workflow="Lint", sha=SHA)
    site.host(hung, green, run(timed_out(T - HOUR)))
    assert explained(site, "--commit", "ABCDEF1") == [green.id, hung.id]
    again = site.run("explain", "abcdef1")
    assert (again.charged, again.asked("/commits")) == (0, 0)
    assert again.out.startswith("CI: It timed out")
    assert again.out.endswith("Passed on abcdef1: Lint.\n")


def test_a_start_that_two_commits_share_is_refused(site):
    site.host(run(passed(T), sha=SHA), run(passed(T), sha="abcdef1" + "3" * 33))
    site.sync()
    assert "more than one commit" in explain(site, "abcdef1", code=2).err


def test_another_workflow_of_the_commit_is_not_taken_for_the_successor(site):
    victim, bystander = run(replaced(T, 40), sha=SHA), run(passed(T + 1), workflow="Lint", sha=SHA)
    successor = run(passed(T + 35))
    site.host(victim, bystander, successor)
    _, told = explain(site, SHA, "--format", "json").json
    assert told["attempts"][0]["replaced_by"] == successor.id


@pytest.mark.parametrize("fork", [None, "ada", ""])
def test_a_branch_name_that_forks_share_does_not_mix_runs(site, fork):
    runs = {owner: run(timed_out(T), fork=owner, actor=f"by-{owner}") for owner in (None, "ada", "adam", "")}
    host_pull_request(site, *runs.values(), run(passed(T), fork="", actor="stranger"), fork=fork, author=f"by-{fork}")
    assert explained(site, "#12") == [runs[fork].id]


def test_a_branch_name_that_another_pull_request_reused_does_not_mix_runs(site):
    earlier, later = run(passed(T - 2 * DAY)), run(passed(T + 2 * HOUR))
    pushed_ahead, own = run(passed(T - DAY - 60), event="push", sha=SHA), run(passed(T), sha=SHA)
    others = run(passed(T - 2 * DAY), event="push"), run(passed(T), event="schedule")
    host_pull_request(site, earlier, later, pushed_ahead, own, *others, closed_at=T + HOUR)
    site.sync()
    assert explained(site, "--pr", 12) == [own.id, pushed_ahead.id]


def test_two_pull_requests_open_on_one_branch_are_told_apart_where_a_run_says_whose_it_is(site):
    own, other = run(passed(T), title="12"), run(passed(T), title="123")
    host_pull_request(site, own, other)

    def name_merge_ref(body):
        for listed in body["workflow_runs"]:
            listed["referenced_workflows"] = [{"path": "a.yml", "ref": f"refs/pull/{listed['display_title']}/merge"}]

    site.tamper("/actions/runs", name_merge_ref)
    assert explained(site, "#12") == [own.id]


def test_a_forks_main_is_found_behind_a_thousand_pushes(site):
    own = run(timed_out(T), branch="main", fork="ada")
    crowd = (run(passed(T + n), branch="main", event="push") for n in range(1, 1002))
    host_pull_request(site, own, *crowd, branch="main", fork="ada")
    result = explain(site, "#12")
    assert ("It timed out" in result.out, "only the newest 1,000" in result.err) == (True, True)


def test_it_stops_at_200_requests_says_what_it_missed_and_goes_on(site):
    host_pull_request(site, *pushes(150))
    first = explain(site, "#12")
    assert (first.charged, "stopped after 200 requests" in first.err) == (200, True)
    assert "Why 52 runs stopped is not checked yet" in first.out
    second = explain(site, "#12")
    assert (second.out.splitlines()[0], second.err) == (
        "Nothing is wrong now: a newer commit was pushed, and the newest commit passed.",
        "",
    )
    assert second.out.splitlines()[-1] == "Routine, on earlier commits: 149 cancelled by concurrency."
    assert len(second.out.splitlines()) == 5


def test_a_timeout_that_a_rerun_hides_is_shown_before_routine_cancels(site):
    hidden = rerun(run(timed_out(T - HOUR)), passed(T - 600))
    host_pull_request(site, hidden, *pushes(20))
    told = explain(site, "#12").out
    assert "It passed on a re-run, after build hit its 20 min limit." in told


def test_one_run_that_cannot_be_fetched_does_not_stop_the_others(site):
    older, broken = run(timed_out(T)), run(timed_out(T + HOUR))
    host_pull_request(site, older, broken)
    site.fail(f"/runs/{broken.id}/", lambda: refusal(502))
    result = explain(site, "#12", "--format", "json")
    assert [one["attempts"][0]["cause"] for one in result.json] == ["unread", "job_timeout"]
    assert f"run {broken.id} could not be fetched" in result.err


def test_a_token_that_may_not_read_annotations_is_refused_only_once(site):
    host_pull_request(site, *pushes(5))
    site.fail("/annotations", lambda: refusal(403, "Resource not accessible by personal access token"))
    result = explain(site, "#12")
    assert (result.asked("/annotations"), "not checked yet" in result.out) == (1, False)
    assert "the token may not read annotations" in result.out


def test_a_branch_gives_its_newest_commit_with_a_run_cut_short(site):
    step = Job("build", T, 400, "failure", ("The action 'Test' has timed out after 5 minutes.",))
    hung, sibling = run(step, sha=SHA), run(passed(T + 1), workflow="Lint", sha=SHA)
    older, of_fork = run(timed_out(T - HOUR)), run(timed_out(T + HOUR), fork="ada")
    site.host(older, hung, sibling, of_fork, run(failed(T + HOUR)), *(run(passed(T + HOUR + n)) for n in range(120)))
    assert explained(site, "--branch", "refs/heads/topic") == [sibling.id, hung.id]
    assert site.causes(older) == ["unread"]
    assert explained(site, "--branch", "Ada:topic") == [of_fork.id]


def test_a_run_replaced_while_queued(site):
    victim, successor = dropped(T, T + 100, sha=SHA), run(passed(T + 99))
    site.host(victim, successor)
    told = explain(site, SHA).out
    assert told.startswith("Nothing is wrong: a newer commit was pushed")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--branch", "topic"], "Of its 1 run, none was cancelled or timed out."),
        (["--branch", "tpoic"], "It has no runs. Did you mean 'topic'?"),
        (["--branch", "origin/topic"], "It has no runs. Did you mean 'topic'?"),
        (["--branch", "elsewhere"], "It has no runs. Check the name"),
        ([SHA], "It has no runs."),
    ],
)
def test_with_nothing_to_explain(site, arguments, words):
    site.host(run(failed(T)))
    site.sync()
    assert words in explain(site, *arguments).out
    assert explained(site, *arguments) == []


@pytest.mark.parametrize(
    ("typed", "missing", "remedy"), [("#12", "no pull request #12", "--branch"), ("abcdef1", "no commit", "all 40")]
)
def test_what_github_lacks_or_refuses(site, typed, missing, remedy):
    site.host()
    assert missing in explain(site, typed, code=1).err
    site.fail("/pulls/" if "#" in typed else "/commits/", lambda: refusal(403, "Resource not accessible"))
    assert remedy in explain(site, typed, code=1).err


def test_it_reads_while_a_sync_holds_the_lock(site):
    hung = run(timed_out(T), sha=SHA)
    host_pull_request(site, hung)
    site.sync()
    with fetch_lock(site.db):
        for arguments in (["#12"], [SHA], ["--branch", "topic"]):
            assert explained(site, *arguments) == [hung.id]
        assert explain(site, hung.id).err == ""
        assert "Try again when it has ended" in explain(site, "f" * 40, code=3).err


def test_a_pull_request_is_looked_up_again_only_once_its_branch_has_new_runs(site):
    own, reused = run(passed(T)), run(passed(NOW + 2 * HOUR))
    host_pull_request(site, own, reused, closed_at=NOW + HOUR)
    site.sync()
    with fetch_lock(site.db):
        assert [explain(site, "#12").asked("/pulls/") for _ in range(2)] == [1, 0]
    site.time.advance(DAY)
    site.sync()
    with fetch_lock(site.db):
        assert explained(site, "#12") == [own.id]


def test_a_url_of_another_server_is_refused_before_any_request(site, monkeypatch):
    monkeypatch.delenv("GITHUB_API_URL")
    result = site.run("explain", "https://ghe.example/acme/app/pull/12", code=2)
    assert ("--api-url" in result.err, result.paths) == (True, [])


def test_a_forks_branch_given_without_its_owner_is_pointed_to(site):
    site.host(run(timed_out(T), fork="ada"))
    assert "Did you mean 'ada:topic'?" in explain(site, "--branch", "topic").out


def test_a_number_after_a_hash_is_a_stored_run_before_it_is_a_pull_request(site):
    small, own = run(timed_out(T), branch="other", id=12), run(passed(T))
    host_pull_request(site, small, own)
    site.host(name="acme/lib")
    site.sync()
    assert site.run("explain", "#12", "--format", "json").json["run_id"] == 12
    assert explain(site, "#12", "--format", "json").json["run_id"] == 12
    assert explained(site, "--pr", "#12") == explained(site, f"{REPO}#12") == [own.id]
    assert "no pull request #12" in site.run("explain", "#12", "-R", "acme/lib", code=1).err


def test_a_short_sha_of_only_digits_is_a_commit_if_it_is_stored_or_starts_with_a_zero(site):
    hung, green = run(timed_out(T), sha="1234567" + "a" * 33), run(passed(T), sha="0123456" + "a" * 33)
    site.host(hung, green)
    assert explained(site, "0123456") == [green.id]
    assert "For a commit, use --commit 1234567" in explain(site, "1234567", code=1).err
    site.sync()
    assert explained(site, "1234567") == [hung.id]


def test_a_stored_run_wins_over_a_commit_that_starts_with_its_id(site):
    site.host(run(timed_out(T), id=1234567), run(passed(T), sha="1234567" + "a" * 33))
    site.sync()
    assert explain(site, "1234567", "--format", "json").json["run_id"] == 1234567


def test_a_run_of_a_deleted_fork_is_known_by_the_pull_requests_last_commit(site):
    own = run(passed(T), fork="", actor="maintainer")
    host_pull_request(site, own, fork="", author="ada")
    site.tamper("/pulls/12", lambda body: body["head"].update(sha=own.sha))
    assert explained(site, "#12") == [own.id]


def test_a_pull_request_has_the_push_before_it_opened_and_the_run_that_closing_it_started(site):
    pushed, on_close = run(passed(T - DAY - 60), event="push"), run(passed(T + 5))
    host_pull_request(site, pushed, on_close, closed_at=T)
    site.tamper("/pulls/12", lambda body: body["head"].update(sha=pushed.sha))
    assert explained(site, "#12") == [on_close.id, pushed.id]


def test_a_newer_failure_that_is_unread_is_counted_but_not_taken_for_a_run_cut_short(site):
    cancelled = run(replaced(T))
    site.host(run(failed(T - HOUR)), cancelled, run(failed(T + HOUR)))
    site.fail("/annotations", lambda: refusal(403, "Resource not accessible by personal access token"))
    told = explain(site, "--branch", "topic").out
    assert f"CI on {cancelled.sha[:7]}: " in told
    assert "Not checked: 1 newer run that failed" in told
    assert "The fetch did not finish" in told


def test_a_stored_commit_names_its_repository_and_else_the_one_here_wins_over_the_only_one_stored(site, monkeypatch):
    site.host(run(timed_out(T), sha=SHA))
    site.host(name="acme/lib")
    site.sync()
    monkeypatch.setenv("GH_REPO", "acme/lib")
    assert f"{REPO} · commit" in site.run("explain", SHA).out
    assert "acme/lib · branch" in site.run("explain", "--branch", "topic").out
