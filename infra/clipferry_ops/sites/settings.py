"""Reads a typed site and its limits. No error repeats a value, which may be a secret."""

import re
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from optparse import OptParseError

from clipferry.domain.links.sites import (
    ALL_VIDEO_SITES,
    MAX_PARALLEL_DOWNLOADS,
    VIDEO_SITES,
    host_of,
    video_site,
)
from clipferry_ops.errors import CommandFailed

MAX_ARGUMENTS_LENGTH = 8192

_DOMAIN = re.compile(r"(?=.{1,253}$)([a-z0-9_-]{1,63}\.)+[a-z0-9-]{1,63}")
_SAME_SITE_PREFIX = re.compile(r"^(www|m|mobile)\.(?=.+\.)")
_ARGUMENT_NAME = re.compile(r"[\w.-]{1,40}")


@contextmanager
def naming(which: str | None) -> Iterator[None]:
    """Says which of several values a refusal is about, where the value cannot be shown."""
    try:
        yield
    except CommandFailed as error:
        raise CommandFailed(f"{which}: {error}" if which else str(error)) from None


def site_domain(typed: str, *, stored: Container[str] = ()) -> str:
    """A link means its whole site. A subdomain typed by itself can have a rule of its own.

    So can a site's other domain, if its rule was `stored` before the bot knew the site.
    """
    text = typed.strip().strip("<>\"'").lstrip("*.")
    if text.lower() == ALL_VIDEO_SITES:
        return ALL_VIDEO_SITES
    try:
        host = host_of(text if re.match(r"\w+://", text) else f"//{text}").encode("idna").decode()
    except ValueError:
        host = ""
    if not (_DOMAIN.fullmatch(host) or host in stored):
        meant = next((site for site in VIDEO_SITES if site.startswith(f"{host}.")), "vimeo.com")
        raise CommandFailed(
            f"Give the site as a link or a domain, such as {meant}, or as {ALL_VIDEO_SITES}."
        )
    host = _SAME_SITE_PREFIX.sub("", host)
    if host in stored and "/" not in text:
        return host
    site = video_site(host)
    return site if site and ("/" in text or host in VIDEO_SITES[site]) else host


def parallel_limit(count: int) -> int:
    if not 1 <= count <= MAX_PARALLEL_DOWNLOADS:
        raise CommandFailed(
            f"--max-parallel takes 1 to {MAX_PARALLEL_DOWNLOADS}. "
            "Lift the limit with --clear max-parallel, or stop the site with --bar."
        )
    return count


def extractor_arguments(texts: Sequence[str]) -> dict[str, dict[str, list[str]]]:
    from yt_dlp.options import create_parser

    if sum(map(len, texts)) > MAX_ARGUMENTS_LENGTH:
        raise CommandFailed(f"The extractor arguments are over {MAX_ARGUMENTS_LENGTH} characters.")
    lines = [line.strip() for text in texts for line in text.splitlines() if line.strip()]
    misspelt = CommandFailed(
        "Write extractor arguments as for yt-dlp, such as 'youtube:player_client=tv,web;lang=en'."
    )
    try:
        options, _ = create_parser().parse_args(
            [f"--extractor-args={line.rstrip(';')}" for line in lines]
        )
    except OptParseError:
        raise misspelt from None
    parsed: dict[str, dict[str, list[str]]] = options.extractor_args
    names = [name for arguments in parsed.values() for name in arguments]
    if not names or not all(map(_ARGUMENT_NAME.fullmatch, names)):
        raise misspelt
    if len(parsed) < len(lines):  # yt-dlp would silently keep only the last.
        raise CommandFailed("Name each extractor once, and join its arguments with semicolons.")
    return parsed
