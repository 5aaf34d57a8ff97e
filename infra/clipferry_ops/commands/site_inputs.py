"""Reads the secrets that `site set` takes several of: routes, proxies and cookie files."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from clipferry.domain.links.sites import ALL_VIDEO_SITES, MAX_JARS
from clipferry_ops.commands import inputs
from clipferry_ops.errors import CommandFailed
from clipferry_ops.sites.cookie_formats import Cookie, read_cookies
from clipferry_ops.sites.cookies import import_cookies
from clipferry_ops.sites.settings import naming

_EXPORT = "export the cookies in Netscape or JSON format with a browser extension"


def with_secrets(given: Sequence[str], *, prompt: str) -> list[str]:
    """A terminal asks for each `-`. A lone `-` takes all piped lines, and several take one each."""
    dashes = given.count(inputs.STDIN)
    if not dashes or inputs.is_terminal():
        return [
            inputs.secret(text, prompt=f"{prompt} {number}" if len(given) > 1 else prompt)
            for number, text in enumerate(given, start=1)
        ]
    piped = inputs.secret(inputs.STDIN, prompt=prompt)
    lines = [line for line in piped.splitlines() if line.strip()]
    if dashes == 1:
        place = given.index(inputs.STDIN)
        return [*given[:place], *(lines or [""]), *given[place + 1 :]]
    if len(lines) != dashes:
        raise CommandFailed(
            f"Pipe in one line for each -. It needs {dashes}, and got {len(lines)}."
        )
    return [lines.pop(0) if text == inputs.STDIN else text for text in given]


def read_jars(paths: Sequence[str], domain: str) -> tuple[list[str], list[str]]:
    """A clean cookie file for each path, and notes on what was left out."""
    if domain == ALL_VIDEO_SITES:
        raise CommandFailed("Cookies belong to one site. Set them in that site's own rule.")
    if len(paths) > MAX_JARS:
        raise CommandFailed(f"A site has at most {MAX_JARS} cookie files.")
    jars, notes = list[str](), list[str]()
    for number, path in enumerate(paths, start=1):
        which = _file_name(number, path) if len(paths) > 1 else None
        with naming(which):
            text = inputs.file_text(path, what="cookie file", advice=_EXPORT)
            jar, left_out = import_cookies(text, domain)
            logins = [_login(it, domain) for it in (*jars, jar)]
            if (first := logins.index(logins[-1]) + 1) < number:
                raise CommandFailed(f"It has the same cookies as file {first}. Give each once.")
        jars.append(jar)
        notes += [f"{which}: {note}" if which else note for note in left_out]
    return jars, notes


def _file_name(number: int, path: str) -> str:
    """A path that leads to no file may be the cookies themselves, pasted in its place."""
    with suppress(OSError, RuntimeError):
        if Path(path).expanduser().is_file():
            return f"Cookie file {number} ({path})"
    return f"Cookie file {number}"


def _login(jar: str, domain: str) -> set[tuple[str, str]]:
    """Two exports of one login can differ in their order and their dates."""
    return {(it.name, it.value) for it in read_cookies(jar, domain) if isinstance(it, Cookie)}
