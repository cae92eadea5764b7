"""What can go wrong with a request, classed by what the caller can do about it."""

from ci_history.errors import CihistError, Unfinished


class TokenRefused(CihistError):
    """No further request can succeed."""


class ServerRefused(TokenRefused):
    """The address or the API version is wrong, so no request can succeed with any token."""


class Forbidden(CihistError):
    """The token may not read this."""

    def __init__(self, message: str, permissions: str | None = None) -> None:
        super().__init__(message)
        self.permissions = permissions  # GitHub says that these would do.


class NeedsSingleSignOn(Forbidden):
    """The token may read nothing of this organisation until its owner authorises it."""


class NotFound(CihistError):
    """Deleted, or hidden from this token: GitHub answers both alike."""


class RequestFailed(Unfinished):
    """This request failed, and others may not. It is worth trying again later."""


class InvalidResponse(RequestFailed):
    """GitHub answered, but not with anything that can be used."""


class Unprocessable(InvalidResponse):
    """HTTP 422. A listing may answer so because it is too large, and a smaller one may work."""


class Conflict(InvalidResponse):
    """HTTP 409. A repository with no commits answers so."""


class InconsistentResponse(RequestFailed):
    """GitHub contradicts itself, as it does for a moment after a change. It is spoken of only if that lasts."""


class InstallationQuotaSpent(Unfinished):
    """One installation of an App has no quota left. Other owners' repositories can still be fetched."""


class Outage(Unfinished):
    """Nothing works, so trying other requests is a waste."""


class QueryFailed(RequestFailed):
    """A GraphQL query timed out or was too heavy. A smaller one may work."""


class QueriesLimited(RequestFailed):
    """A secondary rate limit on GraphQL outlasted the retries. REST may still be served."""

    def __init__(self, said: str, wait_seconds: float) -> None:
        super().__init__(said)
        self.wait_seconds = wait_seconds
