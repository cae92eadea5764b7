"""Runs the real sync against the simulated GitHub."""

import httpx

from ci_history.app.shared.clone import demo_clone
from ci_history.app.shared.fetching import sync_simulation
from ci_history.app.shared.settings import Settings
from ci_history.clock import Clock
from ci_history.demo import shop
from ci_history.demo.github import SimulatedGitHub
from ci_history.demo.shop_files import EDITED_FILES
from ci_history.times import DAY, Moment
from ci_history.workflows.model import FOLDER

DAYS = 28
EXAMPLE_PULL_REQUEST = 194  # One of its runs was replaced, and another hung.
SYNCED_DAYS = 80  # A report's default 30 days, and the 30 before them, are then wholly listed.


def sync_demo(settings: Settings, clock: Clock) -> None:
    """Replaces an earlier demo's data, and refuses any other."""
    repo = shop.build(int(clock.now()), DAYS)
    repo.id = 1  # The id is the same each time, so that it stays one repository.
    transport = httpx.MockTransport(SimulatedGitHub([repo], clock))
    since = Moment(SYNCED_DAYS * DAY, is_age=True)
    sync_simulation(settings, shop.NAME, since, repo.pull_requests, transport, clock)


def write_example_edit(settings: Settings) -> None:
    """Writes edited workflow files, which `cihist review` tries on the demo's runs."""
    root = demo_clone(settings.path).root
    (root / FOLDER).mkdir(parents=True, exist_ok=True)
    for path, content in EDITED_FILES.items():
        (root / path).write_bytes(content)
