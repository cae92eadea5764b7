import pytest

from ci_history.demo.model import Job
from ci_history.times import DAY, HOUR, MINUTE
from tests.builders import YESTERDAY, failed, passed, replaced, run, timed_out
from tests.clones import commit, git, make_clone, write
from tests.file_builders import CI, LIMIT_LINE, STEPS, picked, taking, workflow
from tests.site import NOW, REPO

pytestmark = pytest.mark.usefixtures("with_git")

OTHER = ".github/workflows/other.yml"
COUNTS = "verdict judged would_stop would_lose would_spare"
BY_REF = "concurrency:\n  group: ${{ github.workflow }}-${{ github.ref }}\n  cancel-in-progress: true\n"
CONSTANT = "concurrency:\n  group: ci\n  cancel-in-progress: true\n"
CALLER = "name: CI\non: push\njobs:\n  call:\n    uses: ./.github/workflows/other.yml\n    with:\n      minutes: {}\n"
CALLEE = workflow("${{ inputs.minutes }}", on="{workflow_call: {inputs: {minutes: {type: number}}}}")


@pytest.fixture
def start(site, tmp_path, monkeypatch):
    """Syncs these runs and files, and enters a clone that has the files."""

    def start(files, *runs):
        site.host(*runs).files = {path: text.encode() for path, text in files.items()}
        site.sync()
        (tmp_path / "clone").mkdir()
        monkeypatch.chdir(tmp_path / "clone")
        make_clone(origin=REPO)
        commit(files)

    return start


def reviewed(site, files, *options):
    write(files)
    result = site.run("review", "--format", "json", *options, code=None)
    changes = result.json["changes"]
    assert (result.code, result.paths) == (4 * any(change["verdict"] == "harm" for change in changes), [])
    return changes


def counts(site, files, *options):
    return [picked(change, COUNTS) for change in reviewed(site, files, *options)]


def quick_and_slow(name="build"):
    return [*taking(4, 6, name), *taking(12, 3, name, first=NOW - 3 * DAY)]


def overlapping_pull_requests(name="build"):
    return [run(passed(YESTERDAY + n * 2 * MINUTE, 10 * MINUTE, name), branch=f"topic-{n}") for n in range(3)]


def test_a_lower_limit_loses_the_greens_and_stops_the_failures_that_it_would_have_cut(site, start):
    others = [failed(YESTERDAY, 11 * MINUTE), replaced(YESTERDAY, 11 * MINUTE), passed(YESTERDAY, 10 * MINUTE)]
    start({CI: workflow(30)}, *quick_and_slow(), *map(run, others))
    [change] = reviewed(site, {CI: workflow(10)})
    assert picked(change, f"line {COUNTS}") == (LIMIT_LINE, "harm", 11, 4, 3, 0)
    assert "3 of 10 passing runs would have timed out. Use 15 or more." in change["summary"]
    assert "saved about 8 runner minutes" in change["summary"]
    assert counts(site, {CI: workflow(15)}) == [("fine", 11, 0, 0, 0)]
    assert counts(site, {CI: workflow(10)}, "--since", "2d") == [("fine", 2, 1, 0, 0)]


@pytest.mark.parametrize(
    ("usual_minutes", "spared", "words"), [(19, 1, "would have gone on"), (2, 0, "hung for longer")]
)
def test_a_higher_limit_spares_slow_runs_and_not_hung_ones(site, start, usual_minutes, spared, words):
    start({CI: workflow(20)}, *taking(usual_minutes, 12), run(timed_out(YESTERDAY, 20)))
    [change] = reviewed(site, {CI: workflow()})
    assert (picked(change, COUNTS), words in change["summary"]) == (("fine", 13, 0, 0, spared), True)


def test_a_steps_limit_follows_a_renamed_step(site, start):
    jobs = [Job("build", YESTERDAY + n * HOUR, 900, steps=(("Install", 100 * n), ("Test", 400))) for n in (1, 2, 3)]
    start({CI: workflow(30)}, *map(run, jobs))
    edited = workflow(30).replace("name: Install\n", "name: Fetch\n        timeout-minutes: 3\n")
    assert [picked(one, f"step {COUNTS}") for one in reviewed(site, {CI: edited})] == [("Fetch", "harm", 3, 2, 2, 0)]


@pytest.mark.parametrize(
    "moved",
    [
        pytest.param(lambda text: {CI: text.replace("build:", "tests:")}, id="job renamed"),
        pytest.param(lambda text: {CI: text.replace("build:\n", "build:\n    name: Build\n")}, id="job named"),
        pytest.param(lambda text: {CI: None, OTHER: text}, id="file renamed"),
        pytest.param(
            lambda text: {
                CI: "name: CI\non: push\njobs:\n  build:\n    uses: ./.github/workflows/other.yml\n",
                OTHER: text.replace("on: push", "on: workflow_call").replace("build:", "work:"),
            },
            id="moved into a call",
        ),
    ],
)
def test_a_job_that_moves_keeps_its_history(site, start, moved):
    start({CI: workflow(30)}, *quick_and_slow())
    assert counts(site, moved(workflow(10))) == [("harm", 9, 3, 3, 0)]
    git("checkout", ".")
    assert counts(site, moved(workflow(30))) == []


def test_a_limit_that_a_caller_passes_is_judged_in_the_called_file(site, start):
    start({CI: CALLER.format(30), OTHER: CALLEE}, *quick_and_slow("call / build"))
    [change] = reviewed(site, {CI: CALLER.format(10)})
    assert picked(change, f"path line {COUNTS}") == (OTHER, LIMIT_LINE, "harm", 9, 3, 3, 0)


def test_each_leg_is_held_to_its_own_limit_and_a_dropped_leg_to_none(site, start):
    def matrix(*legs):
        include = ", ".join(f"{{os: {name}, minutes: {minutes}}}" for name, minutes in legs)
        return {CI: workflow("${{ matrix.minutes }}", f"    strategy:\n      matrix:\n        include: [{include}]\n")}

    start(matrix(("linux", 20), ("mac", 30)), *taking(4, 5, "build (linux, 20)"), *taking(12, 3, "build (mac, 30)"))
    assert counts(site, matrix(("linux", 10), ("mac", 30))) == [("fine", 8, 0, 0, 0)]
    assert counts(site, matrix(("linux", 20), ("mac", 10))) == [("harm", 8, 3, 3, 0)]
    assert counts(site, matrix(("linux", 10))) == [("fine", 5, 0, 0, 0)]
    assert counts(site, matrix(("linux", 20))) == []


@pytest.mark.parametrize(
    "edited",
    [
        workflow("${{ vars.MINUTES }}"),
        workflow('"10"'),
        workflow(30, top="timeout-minutes: 5\n"),
        workflow(30) + "  call:\n    uses: acme/shared/.github/workflows/ci.yml@v1\n    timeout-minutes: 5\n",
        workflow(30) + f"  fresh:\n    timeout-minutes: 1\n{STEPS}",
        "name: CI\non: push\njobs:\n  build:\n    uses: acme/shared/.github/workflows/ci.yml@v1\n",
        workflow(30) + "  call:\n    uses: acme/shared/.github/workflows/ci.yml@v1\n    with: {timeout: 1}\n",
        workflow(30, top="concurrency: ${{ vars.GROUP }}\n"),
    ],
)
def test_what_it_cannot_judge_is_never_passed_in_silence(site, start, edited):
    start({CI: workflow(30)}, *quick_and_slow())
    assert counts(site, {CI: edited}) == [("unknown", 0, 0, 0, 0)]


def test_a_shared_key_loses_results_and_names_the_one_that_did_not(site, start):
    on = "[push, pull_request]"
    merges = [run(passed(NOW - 2 * DAY + n * 2 * MINUTE, 10 * MINUTE), event="push", branch="main") for n in range(2)]
    start({CI: workflow(on=on)}, *overlapping_pull_requests(), *merges)
    assert counts(site, {CI: workflow(on=on, top=CONSTANT)}) == [("harm", 5, 3, 3, 0)]
    [change] = reviewed(site, {CI: workflow(on=on, top=BY_REF)})
    assert picked(change, COUNTS) == ("harm", 5, 1, 1, 0)
    safe = change["summary"].partition("group: ")[2].partition(", cancel-in-progress")[0]
    cured = BY_REF.replace("${{ github.workflow }}-${{ github.ref }}", safe)
    assert counts(site, {CI: workflow(on=on, top=cured)}) == [("fine", 5, 0, 0, 0)]


def test_a_jobs_group_follows_it_to_a_new_name_and_file(site, start):
    start({CI: workflow(on="pull_request")}, *overlapping_pull_requests())
    grouped = workflow(on="pull_request", more="    concurrency: {group: ci, cancel-in-progress: true}\n")
    [change] = reviewed(site, {CI: None, OTHER: grouped.replace("build:", "tests:")})
    assert picked(change, f"path job_key {COUNTS}") == (OTHER, "tests", "harm", 3, 2, 2, 0)


def test_a_workflow_that_takes_anothers_name_joins_its_group(site, start):
    file = workflow(on="pull_request", top=BY_REF)
    both = [run(passed(YESTERDAY + n, 600), workflow=name, sha="a" * 40) for n, name in enumerate(("CI", "Other"))]
    start({CI: file, OTHER: file.replace("name: CI", "name: Other")}, *both)
    assert [picked(one, "path verdict would_lose") for one in reviewed(site, {OTHER: file})] == [(OTHER, "harm", 1)]


@pytest.mark.parametrize(
    ("new_file", "verdict"),
    [
        (workflow(on="pull_request", top=BY_REF), "unknown"),
        (workflow(on="pull_request_target", top=BY_REF), "harm"),
        (workflow(on="issues", top=BY_REF), "harm"),
        (workflow(on="merge_group", top=BY_REF), "unknown"),
        (workflow(on="merge_group", top=CONSTANT), "harm"),
        (workflow(on="issue_comment", top=BY_REF.replace("github.ref", "github.event.issue.number")), "harm"),
        (workflow(on="pull_request", top="concurrency: lock\n"), "unknown"),
        (
            workflow(on="pull_request", more="    if: x\n    concurrency: {group: a, cancel-in-progress: true}\n"),
            "unknown",
        ),
        (workflow(top="concurrency: lock\n", more="    concurrency: lock\n"), "harm"),
    ],
)
def test_a_few_faults_need_no_history(site, start, new_file, verdict):
    start({CI: workflow(30)}, *taking(4, 2))
    assert reviewed(site, {OTHER: new_file.replace("name: CI", "name: Other")})[0]["verdict"] == verdict


def test_only_what_the_edit_changes_is_spoken_of(site, start):
    faulty = workflow(1, on="pull_request_target", top=BY_REF)
    start({CI: workflow(30), OTHER: faulty}, *taking(4, 2))
    assert reviewed(site, {CI: f"# Note\n{workflow(30)}".replace("\n", "\r\n"), OTHER: f"# Note\n{faulty}"}) == []
    write({OTHER: None})
    printed = site.run("review").out
    assert "No time limit or concurrency group differs" in printed
    assert f"no longer run: {OTHER}" in printed
    assert "cihist review" in site.run("limits").out


def test_a_base_is_any_ref_and_never_an_option(site, start, tmp_path):
    start({CI: workflow(30)}, *quick_and_slow())
    commit({CI: workflow(10)})
    assert (counts(site, {}, "HEAD"), counts(site, {}, "HEAD~1")) == ([], [("harm", 9, 3, 3, 0)])
    for ref in (f"--output={tmp_path}/written", "--all", "^HEAD", "HEAD~1..HEAD", ""):
        assert "git knows no commit" in site.run("review", "--", ref, code=2).err
    assert not (tmp_path / "written").exists()
    newest = git("rev-parse", "HEAD")
    git("checkout", "HEAD~1")
    assert "Rebase" in site.run("review", newest).out


def test_a_shallow_clone_and_a_broken_file_get_their_remedy(site, start, tmp_path, monkeypatch):
    start({CI: workflow(30)}, *taking(4, 2))
    commit({CI: "jobs: ["})
    assert f"{CI} cannot be reviewed: its YAML is broken" in site.run("review", code=1).err
    assert counts(site, {CI: workflow(30)}, "HEAD") == [("unknown", 0, 0, 0, 0)]
    git("clone", "--depth=1", (tmp_path / "clone").as_uri(), tmp_path / "shallow")
    monkeypatch.chdir(tmp_path / "shallow")
    git("remote", "set-url", "origin", f"git@github.com:{REPO}.git")
    assert "fetch-depth" in site.run("review", "HEAD~1", code=2).err


def test_a_strangers_names_write_no_command_to_the_runner(site, start, monkeypatch):
    start({CI: workflow(30)}, *taking(4, 2))
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    key = '"a%0A\\n::add-mask::b ##[error]c"'
    write({".github/workflows/x,line=9::y.yml": workflow(on="issues", top=CONSTANT.replace("ci", key))})
    result = site.run("review", code=4)
    [command] = [line for line in (result.out + result.err).splitlines() if line.lstrip().startswith("::")]
    assert command.startswith("::error file=.github/workflows/x%2Cline=9%3A%3Ay.yml,line=3,title=cihist::")
    assert ("a%250A" in command, "##[" in result.out + result.err) == (True, False)


def test_a_file_with_too_many_legs_is_refused(site, start):
    start({CI: workflow(30)}, *taking(4, 2))
    job = f"    strategy:\n      matrix:\n        n: {list(range(256))}\n{STEPS}"
    write({CI: workflow(30) + "".join(f"  job{number}:\n{job}" for number in range(20))})
    assert "too many jobs and matrix legs" in site.run("review", code=1).err


def test_a_step_that_loses_its_limit_hangs_only_until_its_jobs(site, start):
    limited = workflow(30).replace("name: Test\n", "name: Test\n        timeout-minutes: 10\n")
    steps = ("Install", 30), ("Test", 30)
    message = "The action 'Test' has timed out after 10 minutes."
    hang = Job("build", YESTERDAY, 640, "failure", (message,), steps=(("Install", 30), ("Test", 9999)))
    start({CI: limited}, *taking(1, 12, steps=steps), run(hang))
    [change] = reviewed(site, {CI: workflow(30)})
    assert "would only have hung for longer. It would have added about 20 runner minutes" in change["summary"]


def test_an_unrelated_new_file_does_not_inherit_a_deleted_ones_history(site, start):
    start({CI: workflow(30)}, *quick_and_slow())
    unrelated = "name: Docs\non: push\njobs:\n  build:\n    timeout-minutes: 1\n    steps:\n      - run: make docs\n"
    assert counts(site, {CI: None, OTHER: unrelated}) == [("unknown", 0, 0, 0, 0)]


def test_without_stored_files_it_asks_for_a_base(site, start):
    start({CI: workflow(30)})
    assert "cihist review origin/main" in site.run("review", code=1).err


def test_one_leg_that_cannot_be_worked_out_keeps_a_change_from_being_fine(site, start):
    matrix = "    strategy:\n      matrix:\n        os: [linux, mac]\n"
    start({CI: workflow(30, matrix)}, *taking(4, 5, "build (linux)"), *taking(12, 3, "build (mac)"))
    assert counts(site, {CI: workflow("${{ matrix.os == 'linux' && 10 || vars.MINUTES }}", matrix)}) == [
        ("unknown", 5, 0, 0, 0)
    ]


def test_cancelling_an_outdated_run_is_no_harm(site, start):
    start({CI: workflow(on="pull_request")}, run(passed(YESTERDAY, 900)), run(passed(YESTERDAY + 300, 900)))
    [change] = reviewed(site, {CI: workflow(on="pull_request", top=BY_REF)})
    assert (picked(change, COUNTS), "saved about 10 runner" in change["summary"]) == (("fine", 2, 1, 0, 0), True)


def test_a_better_key_spares_the_runs_that_the_old_one_cancelled(site, start):
    pair = run(replaced(YESTERDAY, 200), branch="one"), run(passed(YESTERDAY + 195, 600), branch="two")
    start({CI: workflow(on="pull_request", top=CONSTANT)}, *pair)
    assert counts(site, {CI: workflow(on="pull_request", top=BY_REF)}) == [("fine", 2, 0, 0, 1)]


def test_runs_whose_trigger_the_edit_drops_lose_nothing(site, start):
    start({CI: workflow(on="[push, pull_request]")}, *overlapping_pull_requests(), *taking(4, 2))
    assert counts(site, {CI: workflow(on="push", top=CONSTANT)}) == [("fine", 5, 0, 0, 0)]


def test_runs_from_before_the_bases_limit_still_show_harm_and_never_an_all_clear(site, start):
    start({CI: workflow(7)}, *taking(26, 4))
    [lowered] = reviewed(site, {CI: workflow(3)})
    assert (picked(lowered, COUNTS), "Use 35 or more" in lowered["summary"]) == (("harm", 4, 4, 4, 0), True)
    assert counts(site, {CI: workflow(15)}) == [("unknown", 0, 0, 0, 0)]
    assert counts(site, {CI: workflow(30)}) == [("fine", 4, 0, 0, 0)]


def test_a_lower_limit_is_not_fine_while_a_run_that_it_might_stop_is_not_fetched(site, start):
    start({CI: workflow(30)}, *taking(4, 3))
    site.github.repos[0].runs += taking(12, 1, first=NOW - HOUR)
    site.sync("--depth", "causes")
    verdicts = [counts(site, {CI: workflow(minutes)})[0][0] for minutes in (10, 15, 40)]
    assert verdicts == ["unknown", "fine", "fine"]


@pytest.mark.parametrize(
    "group",
    [
        "{group: '${{ github.event.pull_request.user.login || github.run_id }}', cancel-in-progress: true}",
        "{group: '${{ github.event.pull_request.number }}'}",
        "{group: '${{ github.run_id }}', cancel_in_progress: true}",
        "{group: '${{ github.run_id }}', cancel-in-progress: true, queue: max}",
    ],
)
def test_a_group_that_is_unknown_for_some_runs_or_that_github_refuses_is_not_fine(site, start, group):
    on = "[push, pull_request]"
    start({CI: workflow(on=on)}, *overlapping_pull_requests(), *taking(4, 9))
    assert reviewed(site, {CI: workflow(on=on, top=f"concurrency: {group}\n")})[0]["verdict"] == "unknown"


def test_a_group_that_is_as_bad_as_a_base_which_no_run_has_tried_is_not_fine(site, start):
    start({CI: workflow(on="pull_request", top=CONSTANT)}, *overlapping_pull_requests())
    [change] = reviewed(site, {CI: workflow(on="pull_request", top=CONSTANT.replace("ci", "all"))})
    assert (change["verdict"], "2 needed runs, but so would the old" in change["summary"]) == ("unknown", True)


@pytest.mark.parametrize(("goes_on", "verdict"), [(False, "unknown"), (True, "harm")])
def test_a_last_run_that_may_be_a_close_is_not_called_harm(site, start, goes_on, verdict):
    on = "{pull_request: {types: [opened, synchronize, labeled, closed]}}"
    twins = [run(passed(YESTERDAY + n * 100, 900), sha="a" * 40) for n in range(2)]
    start({CI: workflow(on=on)}, *twins, *([run(passed(NOW - HOUR))] if goes_on else []))
    by_number = BY_REF.replace("github.ref", "github.event.number")
    assert reviewed(site, {CI: workflow(on=on, top=by_number)})[0]["verdict"] == verdict


@pytest.mark.parametrize("name", ["CI", "Other"])
def test_a_filter_keeps_the_harm_that_its_runs_do_or_suffer(site, start, name):
    file = workflow(on="pull_request", top=BY_REF)
    both = [run(passed(YESTERDAY + n, 600), workflow=name, sha="a" * 40) for n, name in enumerate(("CI", "Other"))]
    start({CI: file, OTHER: file.replace("name: CI", "name: Other")}, *both)
    [change] = reviewed(site, {OTHER: file}, "--workflow", name)
    assert (change["verdict"], change["judged"] >= change["would_lose"] == 1) == ("harm", True)
