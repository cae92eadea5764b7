"""A GitHub App's installation tokens: one for each owner, renewed as it expires."""

from contextlib import suppress

import jwt
from jwt.algorithms import RSAAlgorithm

from ci_history.errors import CihistError
from ci_history.github.credentials import Ask
from ci_history.github.errors import Forbidden, NotFound
from ci_history.github.values import required
from ci_history.times import MINUTE

RENEW_AFTER_SECONDS = 55 * MINUTE  # a token lasts an hour


class AppTokens:
    anonymous = False
    is_app = True
    remedy = "GitHub refused the App's token. Check CIHIST_APP_ID and CIHIST_APP_KEY_FILE"

    def __init__(self, app_id: str, private_key: str) -> None:
        self._app_id = app_id
        self._owner = ""
        self._installations: dict[str, int] = {}
        self._tokens: dict[int, tuple[str, int]] = {}  # by installation, with the time to renew
        try:
            self._key = RSAAlgorithm(RSAAlgorithm.SHA256).prepare_key(private_key)
            self._sign(0)
        except (jwt.PyJWTError, ValueError, TypeError, AttributeError):
            raise CihistError("CIHIST_APP_KEY_FILE is not the App's private key, a .pem file") from None

    def token_for(self, path: str, now: int, ask: Ask) -> str:
        _, root, *names = path.split("/")
        if root in ("repos", "orgs", "users"):  # any other path follows on from a request that had an owner
            self._owner = names[0].lower()
        if self._owner not in self._installations:
            self._installations[self._owner] = self._find_installation(root, names, now, ask)
        installation = self._installations[self._owner]
        token, renew_at = self._tokens.get(installation, ("", now))
        if now >= renew_at:
            granted = ask("POST", f"/app/installations/{installation}/access_tokens", self._sign(now))
            token = required(granted, "token", str)
            self._tokens[installation] = token, now + RENEW_AFTER_SECONDS
        return token

    def renew(self) -> bool:
        self._tokens.clear()
        return True

    def _find_installation(self, root: str, names: list[str], now: int, ask: Ask) -> int:
        owner = self._owner
        places = [f"repos/{names[0]}/{names[1]}"] if root == "repos" else [f"orgs/{owner}", f"users/{owner}"]
        for place in places:
            with suppress(NotFound):
                return required(ask("GET", f"/{place}/installation", self._sign(now)), "id", int)
        raise Forbidden("the GitHub App is not installed there")

    def _sign(self, now: int) -> str:
        # GitHub wants it issued a minute ago, against clock drift, and good for ten at most.
        claims = {"iat": now - MINUTE, "exp": now + 9 * MINUTE, "iss": self._app_id}
        return jwt.encode(claims, self._key, algorithm="RS256")  # type: ignore[arg-type]
