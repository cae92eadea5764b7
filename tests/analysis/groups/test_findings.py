"""Each fault of a key, its cure, and what only looks like one."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ci_history.analysis.advice import Harm, advise
from ci_history.analysis.groups.faults import Fault
from ci_history.app.shared.patches import Patch
from ci_history.times import DAY, HOUR, MINUTE
from ci_history.workflows.events import STAND_IN
from tests.histories import CI, OTHER, cancelled_by, group_inputs, grouped, started
from tests.site import NOW

T = NOW - 5 * DAY
BY_REF = "${{ github.workflow }}-${{ github.ref }}"
NUMBER = "github.event.pull_request.number"
MAIN = {"event": "push", "branch": "main"}
LIVE = "    environment: live\n"


def pair(victim, culprit, replacement="other_run", at=T):
    return cancelled_by(started(at, **victim), started(at + 5 * MINUTE, **culprit), replacement)


def routine(at=T + DAY, **trigger):
    return pair({"branch": "r"} | trigger, {"branch": "r"} | trigger, "routine", at)


def merges(rounds=5):
    runs = [run for n in range(rounds) for run in pair(MAIN, MAIN, "default_branch", T + n * 2 * HOUR)]
    return [
        *runs,
        *(cancelled_by(started(run.started_at - 300, **MAIN), run, "default_branch")[0] for run in runs[::2]),
    ]


def behind_a_lock(**triggers):
    first, second, third = (started(T + n * MINUTE, **{"branch": f"b{n}"} | triggers) for n in range(3))
    return [first, *cancelled_by(second, third, "other_run", while_waiting=True)]


TARGET, QUEUE = {"event": "pull_request_target"}, {"event": "merge_group"}
SAME = {"sha": "a" * 7}
# Each has its runs, its files, its kind, and what the cured key must hold.
FAULTS = {
    "a constant": (pair({"branch": "a"}, {"branch": "b"}) + routine(), {CI: grouped("ci")}, "shared_group", NUMBER),
    "the ref of pull_request_target": (
        pair(TARGET | {"branch": "a"}, TARGET | {"branch": "b"}) + routine(**TARGET),
        {CI: grouped(BY_REF, "pull_request_target")},
        "shared_group",
        f"{NUMBER} || github.ref",
    ),
    "forks' branches": (
        pair({"fork": "a"}, {"fork": "b"}),
        {CI: grouped("${{ github.head_ref || github.ref }}")},
        "shared_group",
        f"{NUMBER} || github.ref",
    ),
    "the merge queue": (
        pair(QUEUE | {"branch": "q/pr-1-a"}, QUEUE | {"branch": "q/pr-2-b"}),
        {CI: grouped(f"ci-${{{{ {NUMBER} }}}}", "[pull_request, merge_group]")},
        "shared_group",
        "|| github.ref",
    ),
    "two workflows": (
        pair(SAME, SAME | {"workflow_id": 2}),
        {CI: grouped("${{ github.ref }}"), OTHER: grouped("${{ github.ref }}", name="Other")},
        "shared_group",
        "github.workflow",
    ),
    "a nightly": (
        pair(MAIN | {"event": "schedule"}, MAIN),
        {CI: grouped(BY_REF, "[push, schedule]")},
        "lost_run",
        "github.event_name",
    ),
    "an older commit": (
        pair(MAIN | {"committed_at": T}, MAIN | {"committed_at": T - HOUR}, "default_branch"),
        {CI: grouped(BY_REF)},
        "lost_run",
        "github.sha",
    ),
    "a label": (
        pair(SAME, SAME, "same_commit") + routine(),
        {CI: grouped(BY_REF, "{pull_request: {types: [opened, synchronize, labeled]}}")},
        "same_commit",
        "github.event.action == 'labeled' && github.run_id",
    ),
    "pushes to main": (
        merges() + routine(),
        {CI: grouped(BY_REF)},
        "starved_branch",
        "'refs/heads/main' && github.sha",
    ),
    "pushes to a main that deploys": (
        merges(),
        {CI: grouped(BY_REF, "push", job=LIVE)},
        "starved_branch",
        f"{BY_REF}\n  cancel-in-progress: false",
    ),
    "a lock": (
        behind_a_lock(),
        {CI: grouped("rig", "pull_request", "false")},
        "dropped_waiters",
        "group: rig\n  cancel-in-progress: false\n  queue: max",
    ),
}


def patched(inputs, finding):
    patch = Patch(inputs.files.parsed)
    patch.make_whole(finding, finding.change)
    return {path: patch.files.read(path).decode() for path in inputs.files.parsed}


@pytest.mark.parametrize("fault", FAULTS)
def test_the_cure_is_a_small_edit_of_the_users_own_key_and_then_the_finding_is_fixed(fault):
    runs, texts, kind, cured = FAULTS[fault]
    keys = group_inputs(runs, texts).groups.keys
    runs = [run._replace(concurrency_group=run.cause and STAND_IN.sub("7", keys.of_run(run).key)) for run in runs]
    inputs = group_inputs(runs, texts)
    [finding] = advise(inputs).findings
    assert (finding.kind, finding.life.state) == (kind, "open")
    assert cured in finding.yaml
    after = patched(inputs, finding)
    assert finding.yaml in after[CI]
    [fixed] = advise(group_inputs(runs, after, changed_at=NOW - HOUR)).findings
    assert (fixed.id, fixed.life.state) == (finding.id, "fixed")


def test_a_cure_keeps_the_routine_cancels():
    runs, texts, _, _ = FAULTS["a label"]
    inputs = group_inputs(runs, texts)
    groups = group_inputs(runs, patched(inputs, advise(inputs).findings[0])).groups
    assert [victim.branch for victim in groups.trial(groups.keys, [1]).cuts] == ["r"]


def test_it_says_who_cancelled_whom_and_what_the_cure_gains():
    runs = pair({"branch": "a", "pull_request": 128}, {"branch": "b", "pull_request": 135})
    [finding] = advise(group_inputs(runs, {CI: grouped("ci")})).findings
    assert "#135 cancelled #128" in finding.figures
    assert "1 more run would have finished, for about 15 more runner minutes" in finding.fix


def test_a_faulty_key_is_never_fixed_by_luck():
    faults = [run for n in range(3) for run in pair({"branch": "a"}, {"branch": "b"}, at=T + n * HOUR)]
    lucky = [started(T + DAY + n * HOUR, branch=f"c{n}") for n in range(60)]
    assert [one.life.state for one in advise(group_inputs(faults + lucky, {CI: grouped("ci")})).findings] == ["open"]
    assert [one.life.state for one in advise(group_inputs(faults + lucky, {})).findings] == ["fixed"]


def test_without_the_file_one_sighting_is_only_unexplained():
    advice = advise(group_inputs(pair({"branch": "a"}, {"branch": "b"}), {}))
    assert (advice.findings, [one.attempts for one in advice.unexplained]) == ([], [1])


def test_a_key_that_a_run_does_not_show_gets_no_advice():
    runs = [run for n in range(2) for run in pair({"branch": "a"}, {"branch": "b"}, at=T + n * HOUR)]
    [finding] = advise(group_inputs(runs, {CI: grouped("${{ vars.KEY }}")})).findings
    assert (finding.yaml, finding.change.edits, finding.is_active) == (None, (), True)


@pytest.mark.parametrize(("job", "harm"), [(LIVE, Harm.ROUTINE), ("", Harm.LOST)])
def test_a_push_that_gives_way_at_a_lock_loses_nothing_only_if_it_may_deploy(job, harm):
    advice = advise(group_inputs(behind_a_lock(**MAIN), {CI: grouped("live", "push", "false", job=job)}))
    assert (len(advice.cancelled(harm)), advice.findings, bool(advice.unexplained)) == (1, [], harm is Harm.LOST)


@pytest.mark.parametrize(
    ("culprit", "fault"),
    [
        ({"branch": "a"}, Fault.NONE),
        ({"branch": "a", **SAME}, Fault.SAME_COMMIT),
        ({"branch": "a", "number": 2}, Fault.RE_RUN),
        ({"branch": "a", "fork": "stranger"}, Fault.OTHER_SUBJECT),
        ({"branch": "a", "committed_at": T - HOUR}, Fault.OLDER_COMMIT),
        ({"event": "issue_comment", "branch": "main", "title": "About a"}, Fault.SAME_COMMIT),
        ({"event": "issue_comment", "branch": "main", "title": "A bug"}, Fault.OTHER_SUBJECT),
    ],
)
def test_a_cancel_is_classed_by_how_the_two_runs_are_related(culprit, fault):
    runs = pair({"branch": "a", "committed_at": T, **SAME}, culprit)
    assert [cancel.fault for cancel in group_inputs(runs, {}).groups.cancels] == [fault]


_TRIGGERS = st.sampled_from([{}, SAME, {"branch": "b"}, MAIN, MAIN | {"event": "schedule"}, {"workflow_id": 2}])
_CLASSES = st.sampled_from(["other_run", "unclear", "default_branch"])


@given(st.lists(st.tuples(_TRIGGERS, _TRIGGERS, _CLASSES), max_size=12), st.sampled_from([None, "ci", BY_REF]))
def test_each_lost_result_is_in_one_finding_or_unexplained(pairs, key):
    runs = [run for number, one in enumerate(pairs) for run in pair(*one, at=T + number * HOUR)]
    advice = advise(group_inputs(runs, {CI: grouped(key, "[push, pull_request, schedule]")} if key else {}))
    told = [seen.key for one in (*advice.findings, *advice.unexplained) for seen in one.sightings]
    assert sorted(told) == sorted(one.key for harm in (Harm.LOST, Harm.UNCLEAR) for one in advice.cancelled(harm))


def test_two_runs_of_one_name_are_told_apart():
    manual = MAIN | {"event": "workflow_dispatch"}
    [lost] = advise(group_inputs(pair(manual, manual), {})).unexplained
    assert "another manual run on main cancelled the first" in lost.note
