"""Our messages, as Bot API calls."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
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
from clipferry.adapters.telegram.media import as_own_method, input_media, sent_files
from clipferry.domain.caches import SentFile
from clipferry.domain.updates import Origin
from clipferry.domain.values import MessageId
from clipferry.steps.errors import FileIdRejected, SendFailed
from clipferry.steps.ports import Caption, Upload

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
        contents: Sequence[Upload | SentFile],
        caption: Caption,
        *,
        replacing: MessageId | None,
    ) -> tuple[SentFile, ...]:
        try:
            try:
                answer = self._send_media(origin, contents, caption, replacing)
            except BadLink:  # Telegram opens fewer addresses than yt-dlp does.
                answer = self._send_media(origin, contents, replace(caption, link=""), replacing)
        except BadFileId:
            if known := tuple(it for it in contents if isinstance(it, SentFile)):
                raise FileIdRejected(known) from None
            raise
        except NoAnswer:
            # An outage is waited out for as long as it lasts; one bad file must not be.
            self._api.call("getMe", {})
            raise SendFailed from None
        return sent_files(answer)

    def _send_media(
        self,
        origin: Origin,
        contents: Sequence[Upload | SentFile],
        caption: Caption,
        replacing: MessageId | None,
    ) -> Any:
        with input_media(contents, caption) as (media, files):
            if len(media) > 1:
                return self._send("sendMediaGroup", origin, {"media": media}, files)
            if replacing:
                return self._edit("editMessageMedia", origin, replacing, {"media": media[0]}, files)
            method, fields, files = as_own_method(media[0], files)
            return self._send(method, origin, fields, files)

    def _send(
        self, method: str, origin: Origin, fields: Mapping[str, Any], files: Files | None = None
    ) -> Any:
        place = {
            "chat_id": origin.chat_id,
            "message_thread_id": origin.topic_id,
            "reply_parameters": {
                "message_id": origin.message_id,
                "allow_sending_without_reply": True,
            },
        }
        try:
            return self._api.call(method, {**place, **fields}, files)
        except ChatMoved as moved:  # The supergroup numbers its messages afresh, so no reply.
            return self._api.call(method, {"chat_id": moved.chat_id, **fields}, files)

    def _edit(
        self,
        method: str,
        origin: Origin,
        message_id: MessageId,
        fields: Mapping[str, Any],
        files: Files | None = None,
    ) -> Any:
        place = {"chat_id": origin.chat_id, "message_id": message_id}
        with suppress(NotModified):  # An earlier try did it.
            return self._api.call(method, {**place, **fields}, files)
