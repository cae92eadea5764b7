import io
import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from ci_history.app.shared.settings import Settings
from ci_history.cli import options
from ci_history.cli.console import complain, tell_a_terminal
from ci_history.cli.output import output_to, parse_output, save
from ci_history.cli.quantities import parse_duration
from ci_history.clock import Clock
from ci_history.errors import UsageError
from ci_history.render.formats import FixFormat
from ci_history.render.writers.text import visible_lines, without_commands
from ci_history.times import MINUTE
from ci_history.workflows.model import DEFAULT_MINUTES

UNSET = "unset"

Kinds = Annotated[
    list[str] | None,
    Option(
        "--kind",
        metavar="KIND",
        help="Fix this kind of finding, or with unset the jobs that have no limit. By default, those on time limits."
        " Repeat for more.",
    ),
]
Findings = Annotated[
    list[str] | None,
    Option("--finding", metavar="ID", help="Fix this finding, even if its workflow may deploy. Repeat for more."),
]
Default = Annotated[
    str | None,
    Option(metavar="MINUTES", help="With --kind unset, the limit for jobs that have too few runs to size one."),
]
Format = Annotated[
    FixFormat, Option("--format", case_sensitive=False, help="A diff, a pull request's description, or JSON.")
]


def fix(
    kind: Kinds = None,
    finding: Findings = None,
    takes_all: Annotated[bool, Option("--all", help="Fix every active finding that a patch can mend.")] = False,
    default: Default = None,
    output_format: Format = FixFormat.DIFF,
    write: Annotated[bool, Option("--write", help="Change the clone's files, and print no diff.")] = False,
    output: Annotated[str | None, Option(metavar="FILE", help="Save the diff, for `git apply FILE`.")] = None,
    repo: options.OneRepo = None,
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
    """Print a patch for the workflow files, or apply it."""
    from ci_history.app.fix import FixRequest, run_fix
    from ci_history.app.shared.settings_file import load_settings_file
    from ci_history.cli import filters
    from ci_history.render.fix import made_line, notes, write_description, write_fix_json

    settings = options.parse_settings(db, api_url)
    scope = filters.parse_scope(settings, repo, since, until, workflow, branch, event)
    clock = Clock()
    mutes = filters.parse_mutes(ignore) + load_settings_file(config).mutes_at(clock.now())
    kinds = options.split_commas(kind)
    of_findings = [one for one in kinds if one.strip().lower() != UNSET]
    request = FixRequest(
        scope,
        kinds=filters.parse_kinds("--kind", of_findings, UNSET),
        ids=filters.parse_ids("--finding", finding),
        takes_all=takes_all,
        unset=of_findings != kinds,
        default_minutes=_parse_default(default, unset=of_findings != kinds),
        mutes=mutes,
        write=write,
    )
    file = _parse_output(output, settings)
    result = run_fix(settings, request, clock)
    if output_format is not FixFormat.DIFF:
        with output_to(output, settings) as out:
            (write_fix_json if output_format is FixFormat.JSON else write_description)(result, out)
    elif file:
        save(file, io.BytesIO(result.diff))  # An empty diff is saved too, so that an older one is not applied.
    elif output or not write:
        _print_diff(result.diff)
    for made in result.made if write or file else ():
        tell_a_terminal(made_line(made))
    for note in notes(result):
        complain(note)


def _parse_default(typed: str | None, *, unset: bool) -> int | None:
    if typed is None:
        return None
    if not unset:
        raise UsageError(f"--default '{typed}' is for the jobs that have no limit, so add --kind unset")
    minutes = int(typed) if typed.strip().isdecimal() else parse_duration("--default", typed) // MINUTE
    if not 0 < minutes < DEFAULT_MINUTES:
        raise UsageError(f"--default '{typed}' is not from 1 to {DEFAULT_MINUTES - 1} minutes")
    return minutes


def _parse_output(output: str | None, settings: Settings) -> Path | None:
    """Gives None for stdout. A mistake is caught here, before --write has changed anything."""
    file = parse_output(output, settings)
    if file and file.exists() and file.suffix.lower() in (".yml", ".yaml"):
        raise UsageError(f"--output would replace '{output}' with a diff. Name a file like fix.patch, or use --write")
    return file


def _print_diff(diff: bytes) -> None:
    text = diff.decode()
    # A pipe gets the bytes as they are, unless a workflow's runner could take a comment in them for a command.
    shown = "\n".join(visible_lines(text)) if sys.stdout.isatty() else without_commands(text)
    sys.stdout.flush()
    sys.stdout.buffer.write(shown.encode())
    if shown != text:
        complain("some characters are spelt out above, as in \\r. For a diff that git takes, add --output FILE.")
