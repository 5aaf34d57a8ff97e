"""Our files as Telegram's InputMedia, and its answers as file ids."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from mimetypes import guess_type
from pathlib import Path
from typing import Any

from clipferry.adapters.telegram.captions import caption_fields
from clipferry.adapters.telegram.client import Files
from clipferry.adapters.telegram.texts import Fields
from clipferry.domain.media.caches import SentFile
from clipferry.domain.media.files import Kind, MediaFile
from clipferry.domain.values import ChatId
from clipferry.steps.ports.chat import Caption, FileUpload, Sent

# Animation comes first, since Telegram's answer for an animation has a `document` too.
_SEND_METHODS = {
    Kind.ANIMATION: "sendAnimation",
    Kind.VIDEO: "sendVideo",
    Kind.AUDIO: "sendAudio",
    Kind.DOCUMENT: "sendDocument",
    Kind.PHOTO: "sendPhoto",
}
_VISUAL_KINDS = frozenset({Kind.PHOTO, Kind.VIDEO})
_ATTACH = "attach://"


@contextmanager
def input_media(
    contents: Sequence[FileUpload | SentFile], caption: Caption
) -> Iterator[tuple[list[Fields], Files]]:
    """An InputMedia for each, and the open files that they refer to."""
    with ExitStack() as opened:
        files = {}

        def attach(part: str, name: str, path: Path) -> str:
            content_type = guess_type(name)[0] or "application/octet-stream"
            files[part] = (name, opened.enter_context(path.open("rb")), content_type)
            return _ATTACH + part

        media: list[Fields] = []
        for number, content in enumerate(contents):
            if isinstance(content, SentFile):
                fields: Fields = {"type": content.kind, "media": content.file_id}
            else:
                fields = _described(content.file, caption)
                fields["media"] = attach(f"file{number}", content.file.name, content.path)
                if content.thumbnail and content.file.kind is not Kind.PHOTO:
                    fields["thumbnail"] = attach(f"thumb{number}", "thumb.jpg", content.thumbnail)
            if fields["type"] == Kind.VIDEO:
                fields["supports_streaming"] = True
                if caption.play_from_seconds:
                    fields["start_timestamp"] = caption.play_from_seconds
            if caption.is_spoiler and fields["type"] in (*_VISUAL_KINDS, Kind.ANIMATION):
                fields["has_spoiler"] = True
            media.append(fields)
        media[0] |= caption_fields(caption)  # An album shows a caption only if just one has it.
        yield media, files


def as_own_method(media: Fields, files: Files) -> tuple[str, Fields, Files]:
    """Outside albums and edits each kind has a method, which takes its file under its name."""
    fields, parts = dict(media), dict(files)
    kind, source = fields.pop("type"), fields.pop("media")
    if source.startswith(_ATTACH):
        parts[str(kind)] = parts.pop(source.removeprefix(_ATTACH))
    else:
        fields[str(kind)] = source
    return _SEND_METHODS[kind], fields, parts


def read_sent(answer: Any, chat_id: ChatId) -> Sent:
    """The answer is a message, an album's messages, or for an inline message only `true`."""
    items = answer if isinstance(answer, list) else [answer]
    messages = [it for it in items if isinstance(it, dict)]
    return Sent(
        chat_id=messages[0]["chat"]["id"] if messages else chat_id,
        # The id is 0 while Telegram is still processing the video.
        message_ids=tuple(it["message_id"] for it in messages if it["message_id"]),
        files=_sent_files(messages),
    )


def _sent_files(messages: Sequence[Fields]) -> tuple[SentFile, ...]:
    sent = []
    for message in messages:
        kinds = [kind for kind in _SEND_METHODS if kind in message]
        if not kinds:
            return ()
        content = message[kinds[0]]
        largest = content[-1] if kinds[0] is Kind.PHOTO else content  # A photo is a list of sizes.
        sent.append(SentFile(file_id=largest["file_id"], kind=kinds[0]))
    # Telegram may have made a document of one, which cannot be in an album with the others.
    mixed = {file.kind for file in sent}
    return tuple(sent) if len(mixed) == 1 or mixed == _VISUAL_KINDS else ()


def _described(file: MediaFile, caption: Caption) -> Fields:
    """Over 10 MB Telegram does not probe a file, and without these it shows a black square."""
    shape = file.shape
    duration = max(round(shape.duration_seconds), 1)
    if file.kind is Kind.PHOTO:
        return {"type": file.kind}
    if file.kind is Kind.DOCUMENT:
        return {"type": file.kind, "disable_content_type_detection": True}
    if file.kind is Kind.AUDIO:
        names = {"title": caption.title, "performer": caption.performer}
        return {"type": file.kind, "duration": duration} | {k: v for k, v in names.items() if v}
    return {"type": file.kind, "width": shape.width, "height": shape.height, "duration": duration}
