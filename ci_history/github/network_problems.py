"""Names the setting at fault when no connection can be made. A proxy's URL may hold a password, so none is quoted."""

import re
from urllib.request import getproxies

import httpx

# OpenSSL makes these complaints only in its strict mode.
_STRICT_COMPLAINTS = re.compile(
    "key identifier|marked critical|key usage extension|path length (given|invalid)|requires at least X509v3", re.I
)


def describe_setup_problem(problem: Exception, api_url: str) -> str:
    if isinstance(problem, OSError):
        return "the certificates cannot be loaded: SSL_CERT_FILE must name a PEM file that can be read"
    if not _is_url(api_url):
        return "--api-url is not a URL like https://github.example.com/api/v3"
    for variable, url in _proxies().items():
        if isinstance(problem, ImportError) and url.startswith("socks"):
            return f"{variable} names a SOCKS proxy, which needs one more package: pip install socksio"
        if not _is_proxy_url(url):
            return f"{variable} is not a URL like http://proxy.example.com:3128"
    if getproxies().get("no"):
        return (
            f"NO_PROXY has an entry that cannot be read ({problem}). List only host names and plain addresses,"
            " with commas between: no brackets and no IPv6 ranges"
        )
    return f"cannot set up HTTP ({type(problem).__name__}): check HTTPS_PROXY, NO_PROXY and SSL_CERT_FILE"


def describe_request_problem(problem: httpx.RequestError, url: httpx.URL) -> str:
    # The text of this error quotes the request's headers.
    if isinstance(problem, httpx.LocalProtocolError):
        return "the request could not be sent"
    said = str(problem) or type(problem).__name__
    if "CERTIFICATE" in said and _STRICT_COMPLAINTS.search(said):
        return (
            f"{said}; Python 3.13 and later check certificates strictly, and this one fails that check."
            " Have it issued again, or run cihist with Python 3.12"
        )
    if "CERTIFICATE" in said:
        return f"{said}; name a private authority's certificate in SSL_CERT_FILE"
    if isinstance(problem, httpx.ProxyError | httpx.ConnectError | httpx.ConnectTimeout):
        for variable in (f"{url.scheme.upper()}_PROXY", "ALL_PROXY"):
            if variable in _proxies():
                return f"{said}; check {variable}, and that NO_PROXY lists {url.host} only if it needs no proxy"
    return said


def _proxies() -> dict[str, str]:
    return {
        f"{scheme.upper()}_PROXY": url for scheme, url in getproxies().items() if scheme in ("http", "https", "all")
    }


def _is_url(text: str) -> bool:
    try:
        httpx.URL(text)
    except (ValueError, httpx.InvalidURL):
        return False
    return True


def _is_proxy_url(text: str) -> bool:
    try:
        httpx.Proxy(text if "://" in text else f"http://{text}")
    except (ValueError, httpx.InvalidURL):
        return False
    return True
