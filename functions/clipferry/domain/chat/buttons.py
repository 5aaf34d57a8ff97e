"""Text with buttons under it, and what a pressed button tells us."""

import re
from collections.abc import Sequence
from enum import StrEnum
from typing import Self

from clipferry.domain.values import Stored, digest, ignorable

_DATA = re.compile(r"([a-z]+):([\w-]{1,32}):(\d{1,6})", re.ASCII)


class Verb(StrEnum):
    """Buttons outlive releases: add values, never rename one."""

    CANCEL = "cancel"
    RETRY = "retry"
    ACCEPT = "accept"
    DECLINE = "decline"
    START = "start"
    SET = "set"
    APPROVE = "approve"
    BROADCAST = "broadcast"
    UNSUBSCRIBE = "unsubscribe"
    SOUND = "sound"
    QUALITY = "quality"
    SUBTITLES = "subs"
    PICK = "pick"
    """The number is one of a job's alternatives, counted from 1. With 0 it means all."""
    MENU = "menu"
    SITE = "site"

    @property
    def added_in(self) -> int:
        verbs = list(Verb)
        return 2 if verbs.index(self) >= verbs.index(Verb.SOUND) else 1


class Action(Stored):
    """A button's data. It names the state to reach, so a second press changes nothing.

    A client can forge any button's data, so each handler checks who pressed it, and where.
    """

    verb: Verb
    subject: str
    number: int = 0

    @classmethod
    def read(cls, data: str) -> Self | None:
        found = _DATA.fullmatch(data)
        if not found or found[1] not in list(Verb):
            return None
        return cls(verb=Verb(found[1]), subject=found[2], number=int(found[3]))

    def __str__(self) -> str:
        return f"{self.verb}:{self.subject}:{self.number}"  # Within Telegram's 64 bytes.


class Button(Stored):
    label: str
    action: Action | None = None
    url: str | None = None

    @classmethod
    def to(cls, label: str, verb: Verb, subject: str, number: int = 0) -> Self:
        return cls(label=label, action=Action(verb=verb, subject=subject, number=number))


class Text(Stored):
    words: str
    rows: tuple[tuple[Button, ...], ...] = ()
    is_literal: bool = False
    """Shown as code, in which nothing becomes a link or a command."""
    wants_reply: bool = ignorable(default=False)
    """The user's app opens a reply to it, which reaches the bot in privacy mode too."""

    @classmethod
    def of(cls, words: str, *buttons: Button) -> Self:
        return cls(words=words, rows=(buttons,) if buttons else ())

    @property
    def digest(self) -> str:
        return digest(self.model_dump_json())[:16]


def in_rows(buttons: Sequence[Button], per_row: int) -> tuple[tuple[Button, ...], ...]:
    return tuple(tuple(buttons[at : at + per_row]) for at in range(0, len(buttons), per_row))
