"""The fields of the messages that people write, attach files to, quote and forward."""

from collections.abc import Sequence
from typing import Literal

from clipferry_ops.simulator.calls import Json, without_empty
from clipferry_ops.simulator.files import new_file_ids
from clipferry_ops.simulator.state import MEDIA_KINDS, Message
from clipferry_ops.simulator.text import STYLES, utf16_length, with_found_entities

FileKind = Literal["video", "document", "photo"]
ForwardedSender = Literal["shown", "hidden", "dropped"]

_PICTURE = {"width": 1280, "height": 720}
_MOVIE = {"file_name": "video.mp4", "mime_type": "video/mp4"}


def written_fields(text: str, entities: Sequence[Json], *, is_caption: bool) -> Json:
    marked = with_found_entities(text, entities)
    if is_caption:
        return without_empty(caption=text, caption_entities=marked)
    return without_empty(text=text, entities=marked)


def file_fields(kind: FileKind) -> Json:
    """A user's file has no bytes, since the bot never fetches one. A document is a video's file."""
    if kind == "photo":
        return {"photo": [new_file_ids() | _PICTURE]}
    shape = _PICTURE | {"duration": 10} if kind == "video" else {}
    return {kind: new_file_ids() | _MOVIE | shape}


def files_of(message: Message) -> Json:
    return {kind: message.payload[kind] for kind in MEDIA_KINDS if kind in message.payload}


def quote_fields(quote: str | None, source: Message | None) -> Json:
    """The chosen part of a message, or with none its whole text. A quote keeps only its styles."""
    whole = source.text if source else ""
    if not (text := quote or whole):
        return {}
    start, length = utf16_length(whole[: max(0, whole.find(text))]), utf16_length(text)
    styles = []
    for entity in source.entities if source else ():
        begin = max(0, entity["offset"] - start)
        end = min(length, entity["offset"] + entity["length"] - start)
        if entity["type"] in STYLES and begin < end:
            styles.append(entity | {"offset": begin, "length": end - begin})
    optional = without_empty(entities=styles, is_manual=bool(quote))
    return {"quote": {"text": text, "position": start} | optional}


def external_reply_fields(replied: Message) -> Json:
    """What a reply shows of a message in another chat. Its text comes only as a quote."""
    payload = replied.payload
    shown = without_empty(
        link_preview_options=payload.get("link_preview_options"),
        has_media_spoiler=payload.get("has_media_spoiler"),
    )
    if payload["chat"]["type"] in {"supergroup", "channel"}:
        shown |= {"chat": payload["chat"], "message_id": replied.id}
    return {"external_reply": {"origin": _origin(replied, "shown")} | files_of(replied) | shown}


def forwarded_fields(original: Message, sender: ForwardedSender) -> Json:
    fields = original.content
    # A keyboard goes along only if none of its buttons calls the bot back.
    if not all("url" in button for button in original.buttons.values()):
        del fields["reply_markup"]
    if sender == "dropped":
        return fields
    # A second forward still names the first sender.
    origin = original.payload.get("forward_origin") or _origin(original, sender)
    return fields | without_empty(forward_origin=origin, via_bot=original.payload.get("via_bot"))


def _origin(message: Message, sender: ForwardedSender) -> Json:
    payload = message.payload
    date = {"date": payload["date"]}
    if payload["chat"]["type"] == "channel":
        return date | {"type": "channel", "chat": payload["chat"], "message_id": message.id}
    if "sender_chat" in payload:
        return date | {"type": "chat", "sender_chat": payload["sender_chat"]}
    if sender == "hidden":
        return date | {"type": "hidden_user", "sender_user_name": payload["from"]["first_name"]}
    return date | {"type": "user", "sender_user": payload["from"]}
