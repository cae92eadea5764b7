import logging

import pytest

from tests.builders import YESTERDAY, run, timed_out
from tests.site import REPO

SHOWN = "cihist: a record with \\x1b[31m in it\n"


@pytest.fixture
def stopped(site):
    """A run to fetch, on a GitHub that logs a record for each request."""
    stopped = run(timed_out(YESTERDAY))
    site.host(stopped)
    site.fault = lambda request: logging.getLogger("ci_history.github").debug("a record with %s in it", "\x1b[31m")
    return stopped


@pytest.mark.parametrize("command", ["sync", "report", "explain"])
def test_verbose_shows_the_log_as_plain_text_on_stderr(site, stopped, command):
    run_id = [stopped.id] if command == "explain" else []
    result = site.run(command, *run_id, "--repo", REPO, "--verbose")
    assert result.err.count(SHOWN) == len(result.paths) > 0
    assert "a record" not in result.out


def test_the_log_is_shown_only_to_the_command_that_asked(site, stopped):
    site.sync("--verbose")
    result = site.sync()
    assert (bool(result.paths), result.err) == (True, "")
