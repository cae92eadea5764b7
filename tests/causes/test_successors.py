import pytest

from ci_history.causes.successors import Arrival, find_candidates, was_replaced_while_pending

STOPPED_AT = 1000
VICTIM = Arrival(1, 10, "topic", None, 500)


def find_successor(victim, stopped_at, arrivals):
    return find_candidates(victim, stopped_at, arrivals).successor


def arrival(run_id, at, workflow_id=10, branch="topic", fork=None):
    return Arrival(run_id, workflow_id, branch, fork, at)


@pytest.mark.parametrize(
    ("other", "replaced"),
    [
        (arrival(2, 940), True),
        (arrival(2, 939), False),
        (arrival(2, 1010), True),
        (arrival(2, 1011), False),
        (arrival(2, 995, branch="other"), True),
        (arrival(2, 994, branch="other"), False),
        (arrival(2, 980, fork="stranger/app"), False),
        (arrival(2, 999, workflow_id=11), False),
        (arrival(1, 1005), False),
    ],
)
def test_replaced_while_pending(other, replaced):
    assert was_replaced_while_pending(VICTIM, STOPPED_AT, [VICTIM, other]) is replaced


@pytest.mark.parametrize(
    ("arrivals", "successor"),
    [
        ([arrival(2, 950), arrival(3, 999, branch="other"), arrival(4, 999, workflow_id=11)], 2),
        ([arrival(3, 950, branch="other"), arrival(4, 999, workflow_id=11)], 3),
        ([arrival(4, 999, workflow_id=11)], 4),
        ([arrival(2, 950), arrival(3, 999), arrival(4, 999, branch="other")], None),
        ([arrival(4, 999, workflow_id=11, branch="other")], None),
        ([], None),
    ],
)
def test_the_successor_is_alone_in_the_likeliest_class(arrivals, successor):
    assert find_successor(VICTIM, STOPPED_AT, arrivals) == successor


def test_a_run_that_began_before_the_victim_did_not_replace_it():
    assert find_successor(arrival(1, 990), STOPPED_AT, [arrival(2, 989)]) is None


@pytest.mark.parametrize(
    ("started_at", "sha", "replaced"), [(998, "a", True), (998, "b", False), (996, "a", False), (1001, "a", False)]
)
def test_another_workflow_replaces_a_pending_run_only_by_starting_later_on_its_commit(started_at, sha, replaced):
    victim, other = Arrival(1, 10, "main", None, 996, "a"), Arrival(2, 11, "main", None, started_at, sha)
    assert was_replaced_while_pending(victim, STOPPED_AT, [other]) is replaced
