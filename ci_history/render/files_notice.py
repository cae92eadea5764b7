"""Says which workflow files are missing, and what to do about it."""

from ci_history.queries.workflow_files import FilesProblem, MissingFiles
from ci_history.words import count

MOST_FILES = 5

_PROBLEMS = {
    FilesProblem.FORBIDDEN: "The token may not read the workflow files. Give it Contents: read, and run `cihist sync`.",
    FilesProblem.NOT_FOUND: (
        "GitHub shows no workflow files on the default branch. If there are some, give the token Contents: read."
    ),
    FilesProblem.FAILED: (
        "GitHub failed to send the workflow files, so they may be missing or old. A later `cihist sync` tries again."
    ),
}


def files_notices(missing: MissingFiles) -> list[str]:
    """Gives no sentence if nothing is missing. Paths and reasons are strangers' text."""
    notices = []
    if missing.problem:
        notices.append(_PROBLEMS[missing.problem])
    elif missing.awaits_sync:
        notices.append("Workflow files are still to be fetched. Run `cihist sync`, at its default depth.")
    for path, reason in list(missing.unreadable.items())[:MOST_FILES]:
        notices.append(f"{path} cannot be read: {reason}. Mend it on the default branch to see its limits.")
    if (unsaid := len(missing.unreadable) - MOST_FILES) > 0:
        notices.append(f"{count(unsaid, 'more workflow file')} cannot be read.")
    return notices
