import json
import random
import sqlite3
from contextlib import closing

import httpx
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ci_history.demo import shop
from ci_history.store import connection
from ci_history.store.lock import fetch_lock
from ci_history.times import DAY, HOUR, MINUTE
from tests.builders import YESTERDAY, greens, passed, rerun, run, timed_out
from tests.site import NOW, REPO, refusal


def timeouts(how_many):
    return [run(timed_out(NOW - (n + 1) * HOUR)) for n in range(how_many)]


def test_a_spent_budget_is_silent_and_leaves_the_newest_days_true(site):
    runs = timeouts(250)
    site.host(*runs)
    result = site.sync("--max-requests", 23, code=3)
    assert (result.charged, result.out, result.err) == (23, "", "")
    assert [site.causes(stopped) for stopped in runs[9:11]] == [["job_timeout"], ["unread"]]


@pytest.mark.parametrize(
    ("make", "options", "charged"),
    [(timeouts, (), 90), (timeouts, ("--reserve", "30%"), 70), (lambda n: greens(n, YESTERDAY, 60), (), 50)],
)
def test_a_tenth_of_the_quota_is_left_and_half_once_the_causes_are_known(site, make, options, charged):
    site.host(*make(80))
    site.github.quota = 100
    result = site.sync(*options, code=3)
    assert (result.charged, result.err) == (charged, "")


def test_a_quota_that_others_spent_costs_one_request(site):
    site.host()
    site.github.quota = 0
    result = site.sync(code=3)
    assert (len(result.paths), result.err) == (1, "")


def test_wait_sleeps_until_the_reset_by_githubs_clock(site):
    site.host(*timeouts(30))
    site.github.quota, site.time.local_error = 40, -5 * DAY
    site.sync("--wait", "--depth", "causes")
    assert site.time.sleeps == [HOUR + 1]
    assert site.column("SELECT count(*) FROM run_outcomes WHERE ever_timed_out") == [30]


def test_a_long_backfill_goes_back_for_new_runs(site):
    newcomer = run(timed_out(NOW + MINUTE, 1))
    site.host(newcomer, *timeouts(40))
    site.fault = lambda request: site.time.advance(10)
    site.sync("--max-requests", 60, code=3)
    assert site.causes(newcomer) == ["job_timeout"]


def test_an_outage_is_one_message_and_a_few_requests(site):
    site.host(*timeouts(20))
    site.sync("--depth", "runs")

    def refuse(request):
        raise httpx.ConnectError("no route")

    site.fault = refuse
    result = site.sync(code=3)
    assert result.err.count("\n") == 1
    assert len(result.paths) <= 7
    assert "down or out of reach" in site.run("status").out
    site.mend()
    site.sync()
    assert site.column("SELECT last_error FROM coverage") == [None]


def test_what_was_named_while_offline_is_fetched_by_the_next_plain_sync(site):
    site.host(run(passed(NOW - 100 * DAY)))
    site.fail("/", lambda: refusal(503))
    site.sync("--since", "120d", code=3)
    site.mend()
    site.run("sync")
    assert site.rows("SELECT repo, followed FROM coverage") == [(REPO, 1)]
    assert site.column("SELECT count(*) FROM run_outcomes") == [1]


def test_a_second_sync_leaves_in_silence_and_a_reader_is_not_held_up(site):
    site.host(*timeouts(1))
    site.sync()
    with fetch_lock(site.db), closing(sqlite3.connect(site.db)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        result = site.sync(code=3)
        assert site.report()["attempts"] == 1
    assert (result.paths, result.err) == ([], "")


@pytest.mark.parametrize("spare_pages", [0, 2, 5])
def test_a_full_disk_is_one_message_and_loses_nothing(site, monkeypatch, spare_pages):
    site.host(*timeouts(120))
    site.sync("--max-requests", 1, code=3)
    connect = connection.connect

    def on_a_small_disk(path, mode):
        db = connect(path, mode)
        db.execute(f"PRAGMA max_page_count = {db.execute('PRAGMA page_count').fetchone()[0] + spare_pages}")
        return db

    with monkeypatch.context() as patch:
        patch.setattr(connection, "connect", on_a_small_disk)
        assert "disk is full" in site.sync(code=1).err
    site.sync()
    assert site.column("PRAGMA integrity_check") == ["ok"]
    assert site.report()["timeouts"]["attempts"] == 120


def test_the_service_outlives_an_outage_and_stops_cleanly(site, monkeypatch):
    newcomer = run(timed_out(NOW + MINUTE))
    site.host(newcomer)
    site.fault = lambda request: refusal(503) if site.time.now < NOW + 20 * MINUTE else None
    sleep = site.time.sleep

    def until_stopped(seconds):
        if site.time.now + seconds > NOW + 40 * MINUTE:
            raise KeyboardInterrupt
        sleep(seconds)

    monkeypatch.setattr(site.time, "sleep", until_stopped)
    assert site.sync("--every", "15m").err.count("down or out of reach") == 2
    assert site.db.with_name(f"{site.db.name}-shm").exists()
    assert site.causes(newcomer) == ["job_timeout"]


class Killed(BaseException):
    """Stands for SIGKILL: nothing catches it."""


def mishaps(rng, rate):
    def fault(request):
        mishap = rng.choice(
            [
                refusal(500),
                httpx.Response(200, text='{"jobs": [{"id"'),
                refusal(429, "secondary rate limit", retry_after="0"),
                httpx.ReadTimeout("slow"),
                KeyboardInterrupt(),
                Killed(),
            ]
        )
        if rng.random() >= rate:
            return None
        if isinstance(mishap, BaseException):
            raise mishap
        return mishap

    return fault


def spoilt_queries(site, rng, rate):
    """These GraphQL replies come as HTTP 200, with one node spoilt or with none at all."""

    def fault(request):
        if request.url.path != "/graphql" or rng.random() >= rate:
            return None
        body = json.loads(site.github(request).content)
        nodes = body["data"]["nodes"]
        position = rng.randrange(len(nodes))
        node = nodes[position]
        rows = node.get("stopped") or node["annotations"]
        match rng.choice(["null", "another", "short", "emptied", "silent", "error", "no data"]):
            case "null":
                nodes[position] = None
            case "another":
                nodes[position] = nodes[position - 1]
            case "short":
                del rows["nodes"][-1:]
            case "emptied":
                rows.update(totalCount=0, nodes=[])
            case "silent":
                nothing = {"totalCount": 0, "nodes": []}
                for later in nodes[position:]:
                    later.update({name: nothing for name in ("all", "stopped", "annotations") if name in later})
            case "error":
                body["errors"] = [{"type": "RESOURCE_LIMITS_EXCEEDED", "path": ["nodes", position]}]
            case "no data":
                body = {"errors": [{"type": rng.choice(["FORBIDDEN", "RATE_LIMITED", "INTERNAL"])}]}
        return httpx.Response(200, json=body)

    return fault


def empty_once(rng, rate):
    """Each REST list may come empty, once: annotations, jobs, workflows, commits and the folder."""
    spoilt = set()

    def fault(request):
        path = request.url.path
        if path in spoilt or rng.random() >= rate:
            return None
        if path.endswith(("/annotations", "/commits", "/.github/workflows")):
            body = []
        elif path.endswith(("/jobs", "/actions/workflows")):
            body = {"total_count": 0, "jobs": [], "workflows": []}
        else:
            return None
        spoilt.add(path)
        return httpx.Response(200, json=body)

    return fault


def either(*faults):
    return lambda request: next(filter(None, (fault(request) for fault in faults)), None)


def misleading(site, rng, rate):
    """These replies are well formed: stale, short, repeated or miscounted."""

    def fault(request):
        if not request.url.path.endswith(("/actions/runs", "/jobs")) or rng.random() >= rate:
            return None
        kind = rng.choice(["stale", "short", "repeated", "miscounted"])
        url = request.url.copy_set_param("page", 1) if kind == "repeated" else request.url
        genuine = site.github(httpx.Request("GET", url))
        if genuine.status_code != 200:
            return genuine
        body = genuine.json()
        rows = body.get("workflow_runs", body.get("jobs"))
        if kind == "stale":
            rows.clear()
        if kind == "short":
            del rows[-2:]
        body["total_count"] += {"stale": -body["total_count"], "miscounted": rng.choice([1, 7])}.get(kind, 0)
        links = {name: value for name, value in genuine.headers.items() if name == "link" and rows}
        return httpx.Response(200, json=body, headers=links)

    return fault


def never_twice_running(fault):
    """Nothing can tell two like answers from the truth, and the promise is about any one."""
    last_spoilt = {}

    def guarded(request):
        subject = request.url.path.partition("/attempts")[0].removesuffix("/jobs")
        if last_spoilt.pop(subject, False):
            return None
        reply = fault(request)
        last_spoilt[subject] = reply is not None
        return reply

    return guarded


def test_misleading_pages_and_deletions_lose_no_run_and_are_not_called_complete_for_long(site, monkeypatch, tmp_path):
    everything = [run(passed(NOW - 88 * DAY + n * 6 * HOUR), workflow="Bot") for n in range(330)]
    for bot in everything:
        bot.attempts[0].conclusion = "skipped"
    everything += [run(passed(YESTERDAY + n), timed_out(YESTERDAY + n)) for n in range(6)]
    repo = site.host(*everything)
    site.sync()
    clean = site.everything()
    conditions = st.tuples(st.integers(2, 30), st.sampled_from([0.1, 0.5]), st.integers(0, 20), st.booleans())

    @settings(max_examples=15, suppress_health_check=list(HealthCheck))
    @given(st.lists(conditions, min_size=1, max_size=5), st.integers())
    def check(syncs, seed):
        rng = random.Random(seed)
        site.db = tmp_path / f"{len(site.requests)}.db"
        monkeypatch.setenv("CIHIST_DB", str(site.db))
        site.time.now, repo.runs = NOW, list(everything)
        for budget, rate, deletions, uses_graphql in syncs:
            site.uses_graphql = uses_graphql
            site.fault = either(never_twice_running(misleading(site, rng, rate)), spoilt_queries(site, rng, rate))
            site.sync("--max-requests", budget, code=None)
            # Only runs that are stored, and have no jobs to fetch, can be deleted without loss.
            stored = set(site.column("SELECT run_id FROM run_outcomes WHERE workflow = 'Bot'"))
            deleted = set(rng.sample(sorted(stored), min(deletions, len(stored))))
            repo.runs = [kept for kept in repo.runs if kept.id not in deleted]
        site.mend()
        site.time.advance(DAY - MINUTE)
        # A pass that began among the faults may need one more sync, and says so.
        if site.sync(code=None).code:
            site.sync()
        assert site.report("--since", "90d")["coverage"]["complete"]
        assert site.everything() == clean

    check()


def test_any_mix_of_budgets_faults_and_interruptions_ends_in_the_rows_of_one_clean_sync(site, monkeypatch, tmp_path):
    repo = shop.build(NOW - DAY, days=2, pull_requests_a_day=2, seed=5)
    repo.name = REPO
    repo.runs += [run(passed(NOW - 40 * DAY + n * 8 * HOUR), workflow="Bot") for n in range(110)]
    for bot in repo.runs[-110:]:
        bot.attempts[0].conclusion = "skipped"
    repo.runs.append(rerun(run(timed_out(YESTERDAY)), passed(YESTERDAY + HOUR)))
    repo.runs.append(run(*(timed_out(YESTERDAY + n, name=f"shard {n}") for n in range(26))))
    site.github.repos.append(repo)
    site.sync()
    clean, definitions = site.everything(), site.rows("SELECT * FROM job_definitions ORDER BY 2, 3")
    assert {"concurrency", "job_timeout"} <= set(site.column("SELECT cause FROM attempt_outcomes"))
    conditions = st.tuples(
        st.integers(1, 40),
        st.sampled_from([0, 0.05, 0.5]),
        st.sampled_from(["runs", "causes", "jobs"]),
        st.sampled_from([True, True, False]),
    )

    @settings(max_examples=20, suppress_health_check=list(HealthCheck))
    @given(st.lists(conditions, min_size=1, max_size=6), st.integers())
    def check(syncs, seed):
        rng = random.Random(seed)
        site.db = tmp_path / f"{len(site.requests)}.db"
        monkeypatch.setenv("CIHIST_DB", str(site.db))
        empties = empty_once(rng, 0.3)
        for budget, rate, depth, uses_graphql in syncs:
            site.uses_graphql = uses_graphql
            site.fault = either(mishaps(rng, rate), spoilt_queries(site, rng, 0.5), empties)
            try:
                assert site.sync("--max-requests", budget, "--depth", depth, code=None).code in (0, 3, 130)
            except Killed:
                continue
        site.mend()
        site.time.advance(DAY)
        site.uses_graphql = rng.random() < 0.5
        site.sync()
        assert site.everything() == clean
        assert site.rows("SELECT * FROM job_definitions ORDER BY 2, 3") == definitions

    check()
    assert len(site.batches("Suites")) > 10
    assert site.batches("Jobs")
