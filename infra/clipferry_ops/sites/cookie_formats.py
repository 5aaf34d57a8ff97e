"""Reads cookies as browsers and their extensions export them. No error quotes the file."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from typing import Any

from clipferry.domain.links.sites import video_site
from clipferry_ops.errors import CommandFailed

_UNIX_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_CHROME_EPOCH_SECONDS = -11_644_473_600  # 1601, from which it counts microseconds.
_LAST_SECOND = 253_402_300_799  # Of the year 9999.

_FLAGS = {"true": True, "1": True, "false": False, "0": False}
_HOST = re.compile(r"\.?[\w-]+(\.[\w-]+)*")
_HEADER_START = re.compile(r"(?i)(?:cookie\s*:\s*|cookie\s+)?(?=[^\s=;:]+=)")
_EXPORT_AGAIN = "Export the cookies in Netscape or JSON format with a browser extension."
_OTHER_FILES = {
    "{\\rtf": "rich text",
    "<": "a web page",
    "```": "Markdown",
    "curl ": "a curl command",
    "#LWP-Cookies": "an LWP cookie jar",
    "Set-Cookie": "a response header",
}


@dataclass(frozen=True)
class Cookie:
    host: str
    covers_subdomains: bool
    path: str
    is_secure: bool
    expires_at: datetime | None
    """None for a session cookie."""
    name: str
    value: str = field(repr=False)


@dataclass(frozen=True)
class UnreadableCookies:
    """A faulty entry. It matters only if it may be one of the site's cookies."""

    host: str | None
    problem: str


def read_cookies(text: str, domain: str) -> list[Cookie | UnreadableCookies]:
    """`domain` is for a Cookie header, which names none."""
    start = text.lstrip("\ufeff \t\r\n")
    for signature, kind in _OTHER_FILES.items():
        if start.startswith(signature):
            raise CommandFailed(f"The cookie file is {kind}. {_EXPORT_AGAIN}")
    if "\0" in text:
        raise CommandFailed("The cookie file is not plain text. Export it again, in UTF-8.")
    if start.startswith(("[", "{")):
        return list(_from_json(text.lstrip("\ufeff")))
    if quoted := re.fullmatch(r"(?s)([\"'])(.*)\1\s*", start):
        start = quoted[2]
    if header := _HEADER_START.match(start):
        return list(_from_header(start[header.end() :], domain))
    return list(_from_netscape(text))


def as_netscape(cookies: Iterable[Cookie]) -> str:
    """Python's cookie jar insists on the header, and on a dot that agrees with the flag."""
    lines = ["# Netscape HTTP Cookie File"]
    for cookie in cookies:
        columns = (
            f".{cookie.host}" if cookie.covers_subdomains else cookie.host,
            str(cookie.covers_subdomains).upper(),
            cookie.path,
            str(cookie.is_secure).upper(),
            str(int(cookie.expires_at.timestamp())) if cookie.expires_at else "0",
            cookie.name,
            cookie.value,
        )
        lines.append("\t".join(columns))
    return "\n".join(lines) + "\n"


def _from_netscape(text: str) -> Iterator[Cookie | UnreadableCookies]:
    for number, raw in enumerate(re.split(r"\r*\n|\r", text), start=1):
        line = re.sub(r"(?i)^#HttpOnly_", "", raw.strip("\ufeff\x1a \t\xa0"))
        if not line or line.startswith("#"):
            continue
        columns = [column.strip(" \xa0") for column in line.split("\t")]
        if len(columns) not in (6, 7) or columns[1].lower() not in _FLAGS:
            columns = line.split(maxsplit=6)
        place = f"Line {number} of the cookie file"
        if len(columns) >= 6:  # Editors strip the tab before an empty value.
            yield _cookie(place, *columns)
        else:
            is_cut_short = len(columns) > 1 and columns[1].lower() in _FLAGS
            problem = f"{place} has {len(columns)} of a cookie's 7 columns. {_EXPORT_AGAIN}"
            yield UnreadableCookies(_host(columns[0]) if is_cut_short else None, problem)


def _from_json(text: str) -> Iterator[Cookie | UnreadableCookies]:
    try:
        found = json.loads(text)
    except (ValueError, RecursionError) as error:
        place = f" at line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise CommandFailed(f"The cookie file's JSON is faulty{place}. Export it again.") from None
    if isinstance(found, dict):
        if isinstance(found.get("data"), str):
            raise CommandFailed("The cookie file is encrypted. Export it without a password.")
        found = found.get("cookies", [found])
    if not isinstance(found, list):
        raise CommandFailed(f"The cookie file's JSON holds no list of cookies. {_EXPORT_AGAIN}")
    for number, entry in enumerate(found, start=1):
        yield _from_json_entry(f"Entry {number} of the cookie file", entry)


def _from_json_entry(place: str, entry: Any) -> Cookie | UnreadableCookies:
    """The names ending in "raw" are those of Firefox's Cookie Quick Manager."""
    fields = {key.lower(): entry[key] for key in entry} if isinstance(entry, dict) else {}
    host = _first(fields, "domain", "host", "host raw")
    name, value = _first(fields, "name", "name raw"), _first(fields, "value", "content raw")
    if host is None or name is None or value is None:
        problem = f"{place} lacks a domain, a name or a value. {_EXPORT_AGAIN}"
        return UnreadableCookies(_host(host or ""), problem)
    is_host_only = _first(fields, "hostonly", "this domain only raw") or "true"
    return _cookie(
        place,
        host,
        str(not _FLAGS.get(is_host_only.lower(), True)),
        _first(fields, "path", "path raw") or "/",
        _first(fields, "secure", "issecure", "send for raw") or "false",
        _first(fields, "expirationdate", "expiry", "expires raw", "expires") or "",
        name,
        value,
    )


def _first(fields: Mapping[str, Any], *keys: str) -> str | None:
    found = (fields[key] for key in keys if isinstance(fields.get(key), str | int | float))
    return next(map(str, found), None)


def _from_header(text: str, domain: str) -> Iterator[Cookie | UnreadableCookies]:
    pairs = [pair.strip() for pair in re.split(r"[;\r\n]", text) if pair.strip()]
    if len(pairs) == 1 and not pairs[0].partition("=")[2].strip("="):
        raise CommandFailed("The cookie file holds a value with no name. Write it as name=value.")
    for number, pair in enumerate(pairs, start=1):
        name, equals, value = pair.partition("=")
        if not equals or re.search(r"\s", name) or value.endswith("…"):
            problem = f"Part {number} of the Cookie header is not a whole name=value. Copy it raw."
            yield UnreadableCookies(None, problem)
        else:
            # A header does not say which cookies need HTTPS. The known sites all use it.
            is_secure = bool(video_site(domain)) or name.startswith(("__Secure-", "__Host-"))
            is_address = domain.replace(".", "").isdigit()
            yield Cookie(domain, not is_address, "/", is_secure, None, name, value)


def _cookie(
    place: str,
    domain: str,
    subdomains: str,
    path: str,
    secure: str,
    expiry: str,
    name: str,
    value: str = "",
) -> Cookie | UnreadableCookies:
    host = _host(domain)
    if subdomains.lower() not in _FLAGS or secure.lower() not in _FLAGS:
        problem = f"{place} lacks the TRUE or FALSE of a cookie's two flags. {_EXPORT_AGAIN}"
        return UnreadableCookies(host if subdomains.lower() in _FLAGS else None, problem)
    try:
        expires_at = _expiry(expiry)
    except (ValueError, OverflowError):
        problem = f"{place} has an expiry that is neither a timestamp nor a date."
        return UnreadableCookies(host, problem)
    # Exporters often get one of the two signs wrong, so either will do.
    covers = _FLAGS[subdomains.lower()] or domain.rpartition("://")[2].startswith(".")
    is_secure = _FLAGS[secure.lower()]
    return Cookie(host or "", covers, path or "/", is_secure, expires_at, name.strip(), value)


def _host(domain: str) -> str | None:
    bare = re.sub(r"^\w+://|(:\d+)?/?$", "", domain.strip().lower()).rstrip(".")
    return bare.lstrip(".") if _HOST.fullmatch(bare) else None


def _expiry(text: str) -> datetime | None:
    if text.lower() in ("", "session", "null", "undefined", "nan", "infinity"):
        return None
    try:
        seconds = float(text.replace(",", "."))
    except ValueError:
        seconds = _date(text).timestamp()
    if seconds < 1:
        return None
    if seconds >= 1e16:
        seconds = seconds / 1e6 + _CHROME_EPOCH_SECONDS
    elif seconds >= 1e15:
        seconds /= 1e6
    elif seconds >= 1e12:
        seconds /= 1e3
    return _UNIX_EPOCH + timedelta(seconds=int(min(max(seconds, 1), _LAST_SECOND)))


def _date(text: str) -> datetime:
    try:
        date = datetime.fromisoformat(text)
    except ValueError:
        date = parsedate_to_datetime(text)
    return date if date.tzinfo else date.replace(tzinfo=UTC)
