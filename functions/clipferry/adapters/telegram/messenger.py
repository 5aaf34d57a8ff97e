"""Our messages, as Bot API calls.

Formatting goes as entities, never as markup, so no title can break a caption or add to it.
"""

from collections.abc import Mapping
from contextlib import ExitStack, suppress
from typing import Any

from clipferry.adapters.telegram.client import (
    BadFileId,
    BadLink,
    BotApi,
    ChatMoved,
    Files,
    NoAnswer,
    NotModified,
)
from clipferry.domain.caches import SentFile
from clipferry.domain.links import without_login
from clipferry.domain.updates import Origin
from clipferry.domain.values import MessageId
from clipferry.steps.errors import FileIdRejected, SendFailed
from clipferry.steps.ports import Caption, Upload

# In this order, since the answer for an animation has a `document` too.
_SEND_METHODS = {"animation": "sendAnimation", "video": "sendVideo", "document": "sendDocument"}
_NO_PREVIEW = {"is_disabled": True}


class TelegramMessenger:
    def __init__(self, api: BotApi) -> None:
        self._api = api
        self._usernames: dict[int, str] = {}

    def bot_id(self) -> int:
        return self._api.bot_id()

    def bot_username(self) -> str:
        bot_id = self.bot_id()
        if bot_id not in self._usernames:
            self._usernames[bot_id] = self._api.call("getMe", {})["username"]
        return self._usernames[bot_id]

    def send_text(self, origin: Origin, text: str) -> MessageId:
        fields = {"text": text, "link_preview_options": _NO_PREVIEW}
        return MessageId(self._send("sendMessage", origin, fields)["message_id"])

    def edit_text(self, origin: Origin, message_id: MessageId, text: str) -> None:
        fields = {"text": text, "link_preview_options": _NO_PREVIEW}
        self._edit("editMessageText", origin, message_id, fields)

    def delete(self, origin: Origin, message_id: MessageId) -> None:
        self._edit("deleteMessage", origin, message_id, {})

    def send_media(
        self,
        origin: Origin,
        content: Upload | SentFile,
        caption: Caption,
        *,
        replacing: MessageId | None,
    ) -> SentFile | None:
        try:
            try:
                message = self._send_media(origin, content, _linked(caption), replacing)
            except BadLink:  # Telegram opens fewer addresses than yt-dlp does.
                message = self._send_media(origin, content, {"caption": caption.title}, replacing)
        except BadFileId:
            if isinstance(content, SentFile):
                raise FileIdRejected(content) from None
            raise
        except NoAnswer:
            # An outage is waited out for as long as it lasts; one bad file must not be.
            self._api.call("getMe", {})
            raise SendFailed from None
        kind = next((kind for kind in _SEND_METHODS if kind in message), None)
        return SentFile(file_id=message[kind]["file_id"], kind=kind) if kind else None

    def _send_media(
        self,
        origin: Origin,
        content: Upload | SentFile,
        caption: Mapping[str, Any],
        replacing: MessageId | None,
    ) -> Mapping[str, Any]:
        with ExitStack() as stack:
            if isinstance(content, SentFile):
                kind, source, details, files = content.kind, content.file_id, {}, {}
            else:
                kind, details = "video", _details(content)
                video = stack.enter_context(content.path.open("rb"))
                thumbnail = stack.enter_context(content.thumbnail.open("rb"))
                files = {
                    kind: (content.file.name, video, "video/mp4"),
                    "thumbnail": ("thumbnail.jpg", thumbnail, "image/jpeg"),
                }
                source = f"attach://{kind}"
            if kind == "video":
                details["supports_streaming"] = True

            if replacing:
                media = {"type": kind, "media": source, **details, **caption}
                return self._edit("editMessageMedia", origin, replacing, {"media": media}, files)
            # A part that bears a field's name is that field.
            fields = {kind: source, **details, **caption}
            fields = {name: value for name, value in fields.items() if name not in files}
            return self._send(_SEND_METHODS[kind], origin, fields, files)

    def _send(
        self, method: str, origin: Origin, fields: Mapping[str, Any], files: Files | None = None
    ) -> Mapping[str, Any]:
        place = {
            "chat_id": origin.chat_id,
            "message_thread_id": origin.topic_id,
            "reply_parameters": {
                "message_id": origin.message_id,
                "allow_sending_without_reply": True,
            },
        }
        try:
            message: Mapping[str, Any] = self._api.call(method, {**place, **fields}, files)
        except ChatMoved as moved:  # The supergroup numbers its messages afresh, so no reply.
            message = self._api.call(method, {"chat_id": moved.chat_id, **fields}, files)
        return message

    def _edit(
        self,
        method: str,
        origin: Origin,
        message_id: MessageId,
        fields: Mapping[str, Any],
        files: Files | None = None,
    ) -> Mapping[str, Any]:
        place = {"chat_id": origin.chat_id, "message_id": message_id}
        with suppress(NotModified):  # An earlier try did it.
            message = self._api.call(method, {**place, **fields}, files)
            if isinstance(message, dict):
                return message
        return {}


def _details(upload: Upload) -> dict[str, Any]:
    """Over 10 MB Telegram does not probe the file, and without these it shows a black square."""
    shape = upload.file.shape
    return {
        "width": shape.width,
        "height": shape.height,
        "duration": max(round(shape.duration_seconds), 1),
        "thumbnail": "attach://thumbnail",
    }


def _linked(caption: Caption) -> dict[str, Any]:
    if not caption.title:
        return {}
    length = len(caption.title.encode("utf-16-le")) // 2
    link = {"type": "text_link", "offset": 0, "length": length, "url": without_login(caption.link)}
    return {"caption": caption.title, "caption_entities": [link]}
