"""Reads a proxy as the operator types it. No error repeats it, since it can hold a password."""

import re
from contextlib import suppress
from urllib.parse import quote, urlsplit

from clipferry_ops.errors import CommandFailed

MAX_PROXY_LENGTH = 2048
PROXY_SCHEMES = ("http", "https", "socks4", "socks4a", "socks5", "socks5h")

_VENDORS_PROXY = re.compile(r"(?P<address>[\w.-]+:\d+):(?P<user>[^:@]+):(?P<password>.+)")
_HOST = re.compile(r"[\w.:%-]+")
# A list would pass for one proxy with a long login. A password may hold a comma too, so the sign of
# a list is a route on one side of it.
_LIST = re.compile(
    r"(^(direct|home)|@[\w.-]+:\d+/?)[,;]|[,;]((direct|home)$|\w+://|[\w-]+\.[\w.-]+:\d+(:|$))",
    re.IGNORECASE,
)


def proxy_url(typed: str) -> str:
    text = typed.strip().strip("\"'")
    if not text:
        raise CommandFailed("The proxy is empty. To go without one, use --clear proxy.")
    if len(text) > MAX_PROXY_LENGTH:
        raise CommandFailed(f"The proxy is over {MAX_PROXY_LENGTH} characters.")
    if not re.fullmatch(r"[!-~]+", text):
        raise CommandFailed("Give one proxy, in ASCII and with no spaces: percent-encode those.")
    if _LIST.search(text):
        raise CommandFailed(
            "That looks like several routes. Repeat the option for each. "
            "In a URL's password, write a comma as %2C and a semicolon as %3B."
        )
    scheme, rest = text.split("://", 1) if "://" in text else ("http", text)
    if scheme.lower() not in PROXY_SCHEMES:
        raise CommandFailed(f"A proxy's scheme is one of: {', '.join(PROXY_SCHEMES)}.")
    if listed := _VENDORS_PROXY.fullmatch(rest):  # As proxy sellers list them.
        user, password = (quote(listed[part], safe="") for part in ("user", "password"))
        rest = f"{user}:{password}@{listed['address']}"
    login, at, address = rest.rpartition("@")
    # A bare # or / in a password would end the address early.
    url = f"{scheme.lower()}://{quote(login, safe=':%')}{at}{address.rstrip('/')}"
    if proxy_address(url) is None or not _HOST.fullmatch(urlsplit(url).hostname or ""):
        raise CommandFailed("Write the proxy as scheme://user:password@host:port, login optional.")
    return url


def proxy_address(url: str) -> str | None:
    """Without its login; or None if we cannot be sure which part that is."""
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.hostname and parts.port != 0 and not (parts.path or parts.query or parts.fragment):
            return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
    return None
