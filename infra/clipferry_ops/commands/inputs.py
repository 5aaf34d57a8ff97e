"""Reads what should stay off the command line, and so out of the shell's history."""

import sys
from contextlib import suppress
from pathlib import Path

import typer
import webencodings

from clipferry_ops.errors import CommandFailed

STDIN = "-"
MAX_INPUT_MB = 8  # A whole browser's cookies, as JSON, come to a few.
_SAVE_AS_TEXT = "export or save it as text in UTF-8"


def is_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


def confirm(warning: str) -> None:
    """Raises unless somebody at a terminal agrees."""
    if not (is_terminal() and typer.confirm(f"{warning} Go on?", err=True)):
        raise CommandFailed(f"{warning} Nothing was changed: --yes agrees to it.")


def secret(given: str, *, prompt: str) -> str:
    """The value itself; or for `-` what is piped in, or typed unseen."""
    if given != STDIN:
        return given
    if is_terminal():
        return str(typer.prompt(prompt, hide_input=True, err=True))
    return file_text(STDIN, what="input").strip()


def file_text(
    path: str, *, what: str, max_mb: int = MAX_INPUT_MB, advice: str = _SAVE_AS_TEXT
) -> str:
    """Takes UTF-8, or UTF-16 with the byte-order mark that Windows writes."""
    limit = max_mb * 2**20
    try:
        if path == STDIN:
            if is_terminal():
                typer.echo(f"Paste the {what}, then press Enter and Ctrl-D.", err=True)
            data = sys.stdin.buffer.read(limit + 1)
        else:
            with Path(path).expanduser().open("rb") as file:
                data = file.read(limit + 1)
    except (OSError, RuntimeError) as error:
        # The path is not repeated: it may be the secret itself, pasted in its place.
        cause = getattr(error, "strerror", "No such home folder")
        raise CommandFailed(f"Cannot read the {what}: {cause}. Give a path, or -.") from None
    if len(data) > limit:
        raise CommandFailed(f"The {what} is over {max_mb} MB.")
    with suppress(UnicodeDecodeError):
        text, _ = webencodings.decode(data, "utf-8", errors="strict")
        if "\0" not in text:  # UTF-16 with no mark, and some binary files, are valid UTF-8.
            return str(text)
    raise CommandFailed(f"The {what} is a binary file or in an unsupported encoding, so {advice}.")
