"""Looking for a successor costs the same in a small crowd and in a large one."""

import sqlite3
from contextlib import closing

from ci_history.causes.successors import Arrival
from ci_history.store.arrivals import Arrivals
from tests.builders import YESTERDAY, passed, run


def steps_to_look_around(site, stopped_at):
    """Counts SQLite's instructions, which unlike seconds are the same on every machine."""
    [(repo_id, workflow_id)] = site.rows("SELECT DISTINCT repo_id, workflow_id FROM attempts")
    victim = Arrival(0, workflow_id, "victim", None, stopped_at - 30)
    steps = []
    with closing(sqlite3.connect(site.db)) as db:
        db.execute("SELECT count(*) FROM attempts")  # The first query also reads the schema.
        db.set_progress_handler(lambda: steps.append(1), 1)
        assert Arrivals(db, repo_id, victim, stopped_at).of_runs([workflow_id, workflow_id + 1])
    return len(steps)


def test_a_crowd_of_runs_is_not_read_whole(site):
    small, large = YESTERDAY, YESTERDAY + 3600
    crowds = ((small, 20), (large, 400))
    site.host(*(run(passed(start + n % 20), branch=f"b{n}") for start, size in crowds for n in range(size)))
    site.sync("--depth", "runs")
    assert steps_to_look_around(site, large + 20) < 1.5 * steps_to_look_around(site, small + 20)
