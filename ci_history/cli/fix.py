import io
import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from ci_history.app.settings import Settings
from ci_history.cli import options
from ci_history.cli.console import complain, tell_a_terminal
from ci_history.cli.output import parse_output, save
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
Repo = Annotated[list[str] | None, options.repo_option("The repository, or its URL. By default, this clone's.")]


def fix(
    kind: Kinds = None,
    write: Annotated[bool, Option("--write", help="Change the clone's files, and print no diff.")] = False,
    output: Annotated[str | None, Option(metavar="FILE", help="Save the diff, for `git apply FILE`.")] = None,
    repo: Repo = None,
    since: options.Since = None,
    until: options.Until = None,
    workflow: options.Workflow = None,
    branch: options.Branch = None,
    event: options.Event = None,
    ignore: options.Ignore = None,
    config: options.Config = None,
    db: options.Db = None,
    api_url: options.ApiUrl = None,
) -> None:
    """Print a patch for the workflow files' time limits, or apply it."""
    from ci_history.app.fix import FixRequest, run_fix
    from ci_history.app.settings_file import load_settings_file
    from ci_history.cli import filters
    from ci_history.render.files_notice import files_notices

    settings = options.parse_settings(db, api_url)
    repos, clock = options.parse_repos(settings, repo), Clock()
    mutes = filters.parse_mutes(ignore) + load_settings_file(config).mutes_at(clock.now())
    scope = filters.parse_scope(repos, since=since, until=until, workflow=workflow, branch=branch, event=event)
    diff_file = _parse_output(output, settings)

    result = run_fix(settings, FixRequest(scope, _parse_kinds(kind), mutes, write), clock)
    if diff_file:
        save(diff_file, io.BytesIO(result.diff))  # An empty diff is saved too, so that an older one is not applied.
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
            raise UsageError(f"--kind '{as_typed}' is not one that can be fixed: {', '.join(ALL_KINDS)}")
    return tuple(kinds) or LIMIT_KINDS


def _parse_output(output: str | None, settings: Settings) -> Path | None:
    """Gives None for stdout. A mistake is caught here, before --write has changed anything."""
    file = parse_output(output, settings)
    if file and file.exists() and file.suffix.lower() in (".yml", ".yaml"):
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
