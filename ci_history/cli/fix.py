import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from ci_history.cli import options
from ci_history.cli.console import complain, tell_a_terminal
from ci_history.clock import Clock
from ci_history.errors import UsageError
from ci_history.render.text import visible_lines

Kinds = Annotated[
    list[str] | None,
    Option(
        "--kind",
        metavar="KIND",
        help="What to fix: by default tight_limit, near_limit and hang; if asked, unset, no_cancel or starved_branch."
        " Repeat for more.",
    ),
]
Repo = Annotated[
    list[str] | None, Option("--repo", metavar="OWNER/NAME", help="The repository. By default, this clone's.")
]


def fix(
    kind: Kinds = None,
    write: Annotated[bool, Option("--write", help="Change the clone's files, and print no diff.")] = False,
    output: Annotated[Path | None, Option(metavar="FILE", help="Save the diff, for `git apply FILE`.")] = None,
    repo: Repo = None,
    since: options.Since = None,
    until: options.Until = None,
    workflow: options.Workflow = None,
    branch: options.Branch = None,
    event: options.Event = None,
    ignore: options.Ignore = None,
    db: options.Db = None,
    api_url: options.ApiUrl = None,
) -> None:
    """Print a patch that mends the workflow files' time limits, or make the change."""
    from ci_history.app.fix import FixRequest, run_fix
    from ci_history.cli import filters
    from ci_history.render.files_notice import files_notices

    settings = options.parse_settings(db, api_url)
    repos, mutes = options.parse_repos(settings, repo), filters.parse_mutes(ignore)
    scope = filters.parse_scope(repos, since=since, until=until, workflow=workflow, branch=branch, event=event)
    diff_file = _parse_output(output, settings.path)

    result = run_fix(settings, FixRequest(scope, _parse_kinds(kind), mutes, write), Clock())
    if diff_file:
        diff_file.write_bytes(result.diff)  # An empty diff is saved too, so that an older one is not applied.
    elif output or not write:
        _print_diff(result.diff)
    if write or diff_file:
        for change in result.made:
            tell_a_terminal(change)
    missing = files_notices(result.missing_files) if result.missing_files else []
    for note in (*missing, *result.notes):
        complain(note)


def _parse_kinds(typed: list[str] | None) -> tuple[str, ...]:
    from ci_history.analysis.limit_changes import LIMIT_KINDS
    from ci_history.app.limits import ALL_KINDS

    kinds = {part.strip().lower().replace("-", "_"): part for value in typed or () for part in value.split(",")}
    for kind, as_typed in kinds.items():
        if kind not in ALL_KINDS:
            raise UsageError(f"--kind '{as_typed}' is not one that fix can mend: {', '.join(ALL_KINDS)}")
    return tuple(kinds) or LIMIT_KINDS


def _parse_output(output: Path | None, database: Path) -> Path | None:
    """Gives None for stdout. A mistake is caught here, before --write has changed anything."""
    if output is None or str(output) == "-":
        return None
    try:
        file = output.expanduser()
    except RuntimeError:
        raise UsageError(f"--output '{output}' starts with a home folder that does not exist") from None
    if file.is_dir() or not file.parent.is_dir():
        raise UsageError(f"--output '{output}' must name a file in a folder that exists, like fix.patch")
    if file.exists() and (file.suffix.lower() in (".yml", ".yaml") or (database.exists() and file.samefile(database))):
        raise UsageError(f"--output would replace '{output}' with a diff. Name a file like fix.patch, or use --write")
    return file


def _print_diff(diff: bytes) -> None:
    if not sys.stdout.isatty():
        sys.stdout.buffer.write(diff)
        return
    text = diff.decode()
    shown = "\n".join(visible_lines(text))
    print(shown, end="")
    if shown != text:
        complain("control characters are spelt out above, as in \\r. For a diff that git takes, add --output FILE.")
