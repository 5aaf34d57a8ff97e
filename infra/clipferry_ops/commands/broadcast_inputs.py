"""What `clipferry broadcast send` is to send, to whom and when. A mistake would reach everyone."""

import re
from datetime import datetime

from clipferry.adapters.machine import now
from clipferry.domain.broadcasts import MAX_LEAD, read_start
from clipferry.domain.chat.access import read_peer_id
from clipferry.domain.chat.updates import Origin
from clipferry.domain.strings import utf16_length
from clipferry.domain.values import ChatId, MessageId
from clipferry_ops.commands import inputs
from clipferry_ops.errors import CommandFailed
from clipferry_ops.id_lists import read_id_list

MAX_TEXT_UNITS = 4096  # Telegram's limit, counted in UTF-16.
MAX_RECIPIENTS = 1_000_000
_MAX_LIST_MB = 64  # A million rows, with a name beside each id.

# Control characters, an earlier program's mark for a lost letter, and an argument's bad bytes.
_NOT_TEXT = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\ufffd\ud800-\udfff]")


def content(text: str | None, file: str | None, copy: str | None) -> Origin | str:
    match text, file, copy:
        case (inputs.STDIN as path, None, None) | (None, str(path), None):
            return _checked(inputs.file_text(path, what="text", max_mb=1))
        case str(typed), None, None:
            return _checked(typed)
        case None, None, str(place):
            return _source(place)
    raise CommandFailed("Give exactly one of a text, --file and --copy.")


def recipients(path: str) -> tuple[list[ChatId], int]:
    """Each chat once, and the number of repeats that were dropped."""
    text = inputs.file_text(path, what="list", max_mb=_MAX_LIST_MB)
    listed = read_id_list(text, max_ids=MAX_RECIPIENTS)
    return [ChatId(it) for it in listed.ids], listed.duplicates


def start(when: str) -> datetime:
    if start_at := read_start(when, now()):
        return start_at
    raise CommandFailed(
        "--at takes a delay such as +2h30m, or a time such as '2027-01-31 18:00' (UTC, unless "
        f"it has an offset), within the next {MAX_LEAD.days} days."
    )


def _checked(text: str) -> str:
    text = re.sub("\r\n?", "\n", text).strip()
    if found := _NOT_TEXT.search(text):
        line = text.count("\n", 0, found.start()) + 1
        raise CommandFailed(f"Line {line} of the text is not plain text. Save it as UTF-8.")
    if not text:
        raise CommandFailed("The text is empty.")
    if (units := utf16_length(text)) > MAX_TEXT_UNITS:
        raise CommandFailed(
            f"The text has {units:,} characters, and Telegram takes {MAX_TEXT_UNITS:,}. "
            "An emoji counts as two or more."
        )
    return text


def _source(place: str) -> Origin:
    chat, _, message = place.partition(":")
    chat_id, message_id = read_peer_id(chat), read_peer_id(message)
    if chat_id is None or message_id is None or not 0 < message_id < 2**31:
        raise CommandFailed("--copy takes a chat's id and a message's, such as -1001234567890:42.")
    return Origin.chat(chat_id).but(message_id=MessageId(message_id))
