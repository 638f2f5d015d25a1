"""Who may use the endpoint: Chrome's own rules on `Host` and `Origin`, or a token."""

import hmac
import ipaddress
import re
from collections.abc import Collection
from typing import NamedTuple

from aiohttp import hdrs, web

from cdprecorder.browser.options import ANY_EXTENSION

_PREFIX = re.compile(r"(?:/token/(?P<token>[^/]+))?(?:/clients/(?P<name>[^/]+))?(?=/|$)")
_HOST = re.compile(r"(?:\[(?P<six>[^\]]+)\]|(?P<name>[^:]+))(?::\d+)?")


class Route(NamedTuple):
    prefix: str  # repeated in every URL that we hand out
    client: str | None
    path: str


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _is_safe_host(header: str) -> bool:
    """Any other name could be one that a web page has pointed at this machine."""
    host = _HOST.fullmatch(header.lower())
    name = (host["six"] or host["name"]).rstrip(".") if host else ""
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return name == "localhost" or name.endswith(".localhost")
    return True


def authorise(request: web.BaseRequest, token: str | None) -> Route:
    """Raises the HTTP error for a request that is refused."""
    path = request.rel_url.raw_path
    prefix = _PREFIX.match(path)
    if not prefix:
        raise web.HTTPNotFound
    route = Route(prefix[0], prefix["name"], path[prefix.end() :])
    if token:
        bearer = request.headers.get(hdrs.AUTHORIZATION, "").removeprefix("Bearer ")
        given = prefix["token"] or request.query.get("token") or bearer
        if not hmac.compare_digest(given.encode(errors="replace"), token.encode()):
            raise web.HTTPUnauthorized(text="This endpoint needs its token.\n")
        if not prefix["token"]:
            route = route._replace(prefix=f"/token/{token}{route.prefix}")
    elif not _is_safe_host(request.headers.get(hdrs.HOST, "localhost")):
        raise web.HTTPInternalServerError(text="The Host header must be an IP address or localhost.\n")
    return route


def is_allowed(request: web.BaseRequest, origins: Collection[str]) -> bool:
    """Whether it comes from an origin that the user has let in."""
    origin = request.headers.get(hdrs.ORIGIN, "")
    return origin in origins or (ANY_EXTENSION in origins and origin.startswith(ANY_EXTENSION[:-1]))


def refuse_web_pages(request: web.BaseRequest) -> None:
    """A page, such as the one being tested, must not drive the browser, forge notes or reach a model."""
    if request.headers.get(hdrs.ORIGIN) not in (None, f"http://{request.host}"):
        raise web.HTTPForbidden(text="Connections from other origins are refused.\n")
