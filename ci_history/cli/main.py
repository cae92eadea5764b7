"""The `cihist` command, and the one place where an error becomes a message."""

import io
import sqlite3
import sys
from collections.abc import Sequence
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from ci_history import __version__
from ci_history.app.shared.feedback import storage_problem
from ci_history.cli import check, demo, doctor, explain, fix, forget, limits, report, review, runs, sql, status, sync
from ci_history.cli.console import complain
from ci_history.errors import AlreadyReported, CihistError, Exit


class _Command(TyperCommand):
    def get_help(self, ctx: Any) -> str:
        """Typer follows an argument's name with its Python type. Spaces in its place keep the columns in line."""
        return super().get_help(ctx).replace("<str>", "     ")


app = typer.Typer(
    help="Tells GitHub Actions runs cancelled by a concurrency group from runs that timed out.",
    epilog="Start with `cihist demo`, or `cihist report` in a clone.",
    context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 110},
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (
    report.report,
    runs.runs,
    limits.limits,
    explain.explain,
    fix.fix,
    review.review,
    check.check,
    sync.sync,
    status.status,
    doctor.doctor,
    forget.forget,
    sql.sql,
    demo.demo,
):
    # Left to itself, the list of commands cuts each description short.
    app.command(cls=_Command, short_help=(command.__doc__ or "").partition("\n")[0])(command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"cihist {__version__}")
        raise typer.Exit


@app.callback(invoke_without_command=True)
def _options(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version.", callback=_show_version)] = False,
) -> None:
    """Holds the options that come before a command."""
    if context.invoked_subcommand is None:
        print(context.get_help())
        raise typer.Exit(Exit.USAGE)


def run(arguments: Sequence[str] | None = None) -> int:
    try:
        code = app(arguments, prog_name="cihist", standalone_mode=False, windows_expand_args=False)
        sys.stdout.flush()
    except typer.TyperException as mistake:
        if message := mistake.format_message():
            complain(message.replace(": Value error, ", ": ", 1))  # Typer passes on Pydantic's name for the fault.
        return mistake.exit_code
    except AlreadyReported as stop:
        return stop.exit_code
    except CihistError as problem:
        complain(str(problem))
        return problem.exit_code
    except UnicodeEncodeError as problem:
        complain(f"'{problem.object[:200]}' is not UTF-8 text")
        return Exit.USAGE
    except BrokenPipeError:  # The reader, `head` perhaps, has seen enough.
        sys.stdout = io.StringIO()
        return Exit.ERROR
    except (sqlite3.Error, OSError) as problem:
        complain(storage_problem(problem))
        return Exit.ERROR
    return int(code or Exit.DONE)
