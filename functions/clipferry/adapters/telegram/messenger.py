"""The sender's messages, as Bot API calls."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from threading import Event, Thread
from typing import Any

from clipferry.adapters.telegram.captions import caption_fields, has_hidden_link
from clipferry.adapters.telegram.client import (
    BadFileId,
    BadLink,
    BotApi,
    ChatMoved,
    Files,
    NotModified,
    TopicNotFound,
)
from clipferry.adapters.telegram.media import as_own_method, input_media, read_sent
from clipferry.adapters.telegram.texts import Fields, keyboard_fields, text_fields
from clipferry.domain.chat.buttons import Text
from clipferry.domain.chat.updates import Origin
from clipferry.domain.media.caches import SentFile
from clipferry.domain.media.files import Kind
from clipferry.domain.values import ChatId, MessageId
from clipferry.steps.ports import errors
from clipferry.steps.ports.chat import Caption, FileUpload, Sent

_ACTION_SECONDS = 4  # A chat action shows for five.
_UPLOAD_ACTIONS = {
    Kind.VIDEO: "upload_video",
    Kind.ANIMATION: "upload_video",
    Kind.PHOTO: "upload_photo",
}


class TelegramMessenger:
    def __init__(self, api: BotApi) -> None:
        self._api = api

    def bot_id(self) -> int:
        return self._api.bot_id()

    def start_link(self, parameter: str) -> str:
        return f"https://t.me/{self._api.bot_username()}?start={parameter}"

    def ping(self) -> None:
        # The server answers getMe from memory, even while it cannot reach Telegram.
        try:
            self._api.call("getMyCommands", {})
        except errors.Refused as refusal:  # It names no chat, so every call would be refused.
            raise errors.Outage(str(refusal)) from None

    def send_text(self, origin: Origin, text: Text) -> MessageId:
        fields = text_fields(text) | keyboard_fields(text)
        return MessageId(self._send("sendMessage", origin, fields)["message_id"])

    def edit_text(self, origin: Origin, message_id: MessageId, text: Text) -> None:
        self._edit("editMessageText", origin, message_id, text_fields(text) | keyboard_fields(text))

    def copy(self, origin: Origin, source: Origin, buttons: Text) -> None:
        fields = {"from_chat_id": source.chat_id, "message_id": source.message_id}
        try:
            self._send("copyMessage", origin, fields | keyboard_fields(buttons))
        except errors.ChatGone:  # The refusal does not say which of the two chats it is about.
            if not source.is_private and not self._is_in(source.chat_id):
                raise errors.MessageGone("source_chat_gone") from None
            raise

    def delete(self, origin: Origin, message_id: MessageId) -> None:
        self._api.call("deleteMessage", {"chat_id": origin.chat_id, "message_id": message_id})

    def clear_reaction(self, origin: Origin) -> None:
        place = {"chat_id": origin.chat_id, "message_id": origin.message_id}
        self._api.call("setMessageReaction", {**place, "reaction": []})

    def send_media(
        self,
        origin: Origin,
        contents: Sequence[FileUpload | SentFile],
        caption: Caption,
        *,
        replacing: MessageId | None,
    ) -> Sent:
        try:
            with self._showing_upload(origin, contents[0]):
                try:
                    answer = self._send_media(origin, contents, caption, replacing)
                except BadLink:  # Telegram opens fewer addresses than yt-dlp does.
                    caption = replace(caption, link="")
                    answer = self._send_media(origin, contents, caption, replacing)
        except BadFileId:
            if known := tuple(it for it in contents if isinstance(it, SentFile)):
                raise errors.FileIdRejected(known) from None
            raise
        has_link = has_hidden_link(caption_fields(caption))
        return replace(read_sent(answer, origin.chat_id), has_link=has_link)

    def _is_in(self, chat_id: ChatId) -> bool:
        try:
            self._api.call("getChatMember", {"chat_id": chat_id, "user_id": self.bot_id()})
        except errors.ChatGone:
            return False
        return True

    def _send_media(
        self,
        origin: Origin,
        contents: Sequence[FileUpload | SentFile],
        caption: Caption,
        replacing: MessageId | None,
    ) -> Any:
        keyboard = keyboard_fields(Text.of("", *caption.buttons))
        with input_media(contents, caption) as (media, files):
            if replacing is not None:
                fields = {"media": media[0]} | keyboard
                return self._edit("editMessageMedia", origin, replacing, fields, files)
            if len(media) > 1:
                return self._send("sendMediaGroup", origin, {"media": media}, files)
            method, fields, files = as_own_method(media[0], files)
            return self._send(method, origin, fields | keyboard, files)

    @contextmanager
    def _showing_upload(self, origin: Origin, content: FileUpload | SentFile) -> Iterator[None]:
        if not origin.is_private or isinstance(content, SentFile):
            yield
            return
        action = _UPLOAD_ACTIONS.get(content.file.kind, "upload_document")
        ended = Event()

        def show() -> None:
            with suppress(
                errors.Defer, errors.Refused
            ):  # The upload will meet the same trouble, and say so.
                self._api.call("sendChatAction", {"chat_id": origin.chat_id, "action": action})

        def keep_showing() -> None:
            while not ended.wait(_ACTION_SECONDS):
                show()

        show()  # Send the first here, since one from the thread could follow the video and linger.
        Thread(target=keep_showing, daemon=True).start()
        try:
            yield
        finally:
            ended.set()

    def _send(self, method: str, origin: Origin, fields: Fields, files: Files | None = None) -> Any:
        if origin.inline_id:  # The inline message is gone, and a bot cannot post in its chat.
            raise errors.ChatGone("inline_message_gone")
        # In a group the link has already made a notification.
        fields = fields | {"disable_notification": not origin.is_private or None}
        reply = {"message_id": origin.message_id, "allow_sending_without_reply": True}
        place = {
            "chat_id": origin.chat_id,
            "message_thread_id": origin.topic_id,
            "direct_messages_topic_id": origin.direct_topic_id,
            "reply_parameters": reply if origin.message_id else None,
        }
        try:
            return self._api.call(method, place | fields, files)
        except ChatMoved as moved:  # The supergroup numbers its messages afresh, so no reply.
            return self._api.call(method, {"chat_id": moved.chat_id, **fields}, files)
        except TopicNotFound:
            if not origin.message_id:
                raise
            # Telegram says this of some topics that exist, and a reply finds its way there. It must
            # be a reply, or what was meant for a deleted topic would land in the general one.
            place = {
                "chat_id": origin.chat_id,
                "reply_parameters": {"message_id": origin.message_id},
            }
            return self._api.call(method, place | fields, files)

    def _edit(
        self,
        method: str,
        origin: Origin,
        message_id: MessageId,
        fields: Fields,
        files: Files | None = None,
    ) -> Any:
        place: Fields = {"chat_id": origin.chat_id, "message_id": message_id}
        if origin.inline_id:
            place = {"inline_message_id": origin.inline_id}
        try:
            return self._api.call(method, place | fields, files)
        except NotModified:  # An earlier attempt has already made this edit.
            return None
        except ChatMoved:
            raise errors.MessageGone("chat_moved") from None
