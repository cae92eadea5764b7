import pytest
import typer

from ci_history.cli.main import app

COMMANDS = typer.main.get_command(app).commands


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_shows_no_python_types_and_cuts_nothing_short(site, command):
    out = site.run(*command.split(), "--help").out
    assert out.startswith("Usage: cihist")
    assert [jargon for jargon in ("<bool>", "<str>", "<int>", "list[", "...\n  ") if jargon in out] == []


def test_with_no_command_it_shows_the_help(site):
    assert site.run(code=2).out == site.run("--help").out


def test_a_wrong_choice_is_told_plainly(site):
    assert "Invalid value for '--format': 'xml' is not one of" in site.run("status", "--format", "xml", code=2).err
