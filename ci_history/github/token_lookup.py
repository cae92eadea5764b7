"""Finds the token, in the environment, a file or gh."""

import os
import subprocess
from collections.abc import Callable
from pathlib import Path

from ci_history.errors import CihistError
from ci_history.github.credentials import Credentials, Token
from ci_history.github.server import Server


def find_credentials(server: Server, now: Callable[[], int]) -> Credentials:
    """`now` tells GitHub's time, by which an App has to sign."""
    if app_id := _variable("CIHIST_APP_ID"):
        try:
            from ci_history.github.app_auth import AppAuth
        except ImportError:
            raise CihistError("a GitHub App needs cihist's 'app' extra: pip install '.[app]'") from None
        return AppAuth(app_id, _secret_file("CIHIST_APP_KEY_FILE"), server, now)
    for name in ("GH_TOKEN", "GITHUB_TOKEN"):
        if token := _variable(name):
            return Token(token, name)
    if _variable("CIHIST_TOKEN_FILE"):
        return Token(_secret_file("CIHIST_TOKEN_FILE"), "CIHIST_TOKEN_FILE")
    return Token(_ask_gh(server), "`gh auth token`")


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def _secret_file(variable: str) -> str:
    # Neither the path nor the content is quoted back: people paste the secret itself into the variable.
    try:
        secret = Path(_variable(variable)).expanduser().read_text("utf-8-sig").strip()
    except OSError as problem:
        raise CihistError(f"{variable} must name a file that can be read ({problem.strerror})") from None
    except UnicodeError:
        raise CihistError(f"the file that {variable} names is not UTF-8 text") from None
    if not secret:
        raise CihistError(f"the file that {variable} names is empty")
    return secret


def _ask_gh(server: Server) -> str | None:
    command = ["gh", "auth", "token", "--hostname", server.web_host]
    try:
        result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=10)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return (result.stdout.strip() or None) if result.returncode == 0 else None
