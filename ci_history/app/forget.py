"""Stops following repositories and owners."""

from ci_history.app.shared.settings import Settings
from ci_history.errors import UsageError
from ci_history.store import forgetting
from ci_history.store.database import open_database
from ci_history.store.lock import fetch_lock


def stop_following(settings: Settings, repos: tuple[str, ...], owners: tuple[str, ...], *, delete: bool) -> list[str]:
    """Returns the names of what was forgotten. With `delete`, their history goes too."""
    if not repos and not owners:
        raise UsageError("name what to forget, with --repo OWNER/NAME or --org NAME")
    with open_database(settings.path) as db, fetch_lock(settings.path):
        return forgetting.forget(db, repos, owners, delete=delete)
