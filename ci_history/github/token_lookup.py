"""Finds the token, in the environment, a file or gh."""

import codecs
import os
import subprocess
from pathlib import Path

from ci_history.errors import CihistError
from ci_history.github.credentials import Credentials, Token
from ci_history.github.server import Server
from ci_history.github.server_time import ServerTime

_VARIABLES = ("GH_TOKEN", "GITHUB_TOKEN")
_ENTERPRISE_VARIABLES = ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")


def find_credentials(server: Server, time: ServerTime, token_file: str | None = None) -> Credentials:
    """An App has to sign by GitHub's `time`. A `token_file` from the command line beats the environment."""
    if token_file is not None:
        return Token(_read_secret(token_file, "--token-file"), "--token-file")
    if app_id := _variable("CIHIST_APP_ID"):
        try:
            from ci_history.github.app_auth import AppAuth
        except ImportError:
            raise CihistError("a GitHub App needs cihist's 'app' extra: install cihist[app]") from None
        return AppAuth(app_id, _secret_file("CIHIST_APP_KEY_FILE"), server, time)
    variables = _VARIABLES if server.is_cloud else _ENTERPRISE_VARIABLES + _VARIABLES
    for name in variables:
        if token := _variable(name):
            return Token(token, name)
    if _variable("CIHIST_TOKEN_FILE"):
        return Token(_secret_file("CIHIST_TOKEN_FILE"), "CIHIST_TOKEN_FILE")
    return Token(_ask_gh(server), "`gh auth token`", variable=variables[0])


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def _secret_file(variable: str) -> str:
    return _read_secret(_variable(variable), variable)


def _read_secret(path: str, setting: str) -> str:
    # Neither the path nor the content is quoted back: people paste the secret itself in place of the path.
    try:
        content = Path(path).expanduser().read_bytes()
        # Windows PowerShell's `>` writes UTF-16.
        is_utf_16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        secret = content.decode("utf-16" if is_utf_16 else "utf-8-sig").strip()
    except OSError as problem:
        raise CihistError(f"{setting} must name a file that can be read ({problem.strerror})") from None
    except RuntimeError:
        raise CihistError(f"{setting} starts with a home folder that does not exist") from None
    except UnicodeError:
        raise CihistError(f"the file that {setting} names is not UTF-8 text") from None
    if not secret:
        raise CihistError(f"the file that {setting} names is empty")
    return secret


def _ask_gh(server: Server) -> str | None:
    command = ["gh", "auth", "token", "--hostname", server.web_host]
    try:
        result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=10)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return (result.stdout.strip() or None) if result.returncode == 0 else None
