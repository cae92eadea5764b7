import pytest

from ci_history.analysis.groups.replay import Entry, Hold, replay
from ci_history.workflows.keys import Membership, Site
from tests.histories import CI, started


def group(key="g", cancels=False, queues=False, holder=""):
    return Membership(Site(CI), key, cancels, queues, holder)


def cuts(*arrivals):
    """Each arrival has its second, its group and perhaps its jobs' stays. Its work takes 600 s."""
    entries = [Entry(started(at), 600, membership, holds) for at, membership, *holds in arrivals]
    return {cut.victim.started_at: (cut.culprit.started_at, cut.was_waiting) for cut in replay(entries).values()}


def test_one_runs_and_one_waits():
    assert cuts((0, group()), (10, group()), (20, group())) == {10: (20, True)}


def test_the_newcomers_setting_is_the_one_that_counts():
    assert cuts((0, group(cancels=True)), (10, group())) == {}
    assert cuts((0, group()), (10, group(cancels=True))) == {0: (10, False)}


@pytest.mark.parametrize(("at", "is_cut"), [(539, True), (540, False)])
def test_a_run_within_a_minute_of_its_end_finishes(at, is_cut):
    assert bool(cuts((0, group()), (at, group(cancels=True)))) is is_cut


def test_a_waiter_starts_when_the_holder_leaves():
    assert cuts((0, group()), (10, group()), (1000, group(cancels=True))) == {10: (1000, False)}


def test_a_queue_holds_a_hundred():
    assert list(cuts(*((at, group(queues=True)) for at in range(102)))) == [101]


def test_other_keys_and_unknown_ones_never_meet():
    assert cuts((0, group("a", True)), (1, group("b", True)), (2, group(None, True)), (3, group(None, True))) == {}


def test_a_job_takes_its_group_only_when_it_is_created():
    late = Hold(group(cancels=True, holder="/job"), 300, 200)
    assert cuts((0, None, late), (250, None, late)) == {}
    assert cuts((0, None, late), (100, None, late)) == {0: (100, False)}


def test_a_job_in_its_own_runs_group_is_a_deadlock():
    assert cuts((0, group(), Hold(group(holder="/job"), 0, 60))) == {0: (0, True)}
