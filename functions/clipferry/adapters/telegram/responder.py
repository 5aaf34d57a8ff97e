"""The worker's calls: answers to presses and queries, reactions, and look-ups."""

from collections.abc import Sequence

from clipferry.adapters.telegram.captions import caption_fields
from clipferry.adapters.telegram.client import BotApi
from clipferry.adapters.telegram.texts import Fields, keyboard_fields, text_fields
from clipferry.domain.chat.buttons import Text
from clipferry.domain.chat.updates import INLINE_HINT, Origin
from clipferry.domain.links.urls import without_login
from clipferry.domain.media.files import Kind
from clipferry.domain.values import ChatId, UserId
from clipferry.steps.ports.chat import KnownResult, PlaceholderResult
from clipferry.steps.ports.errors import Defer, Refused
from clipferry.steps.shared.events import log_event

MAX_RESULTS = 50  # Telegram's limit.
_MAX_LABEL_LENGTH = 100

_RESULT_KINDS = {
    Kind.VIDEO: ("video", "video_file_id"),
    Kind.ANIMATION: ("mpeg4_gif", "mpeg4_file_id"),
    Kind.AUDIO: ("audio", "audio_file_id"),
    Kind.DOCUMENT: ("document", "document_file_id"),
    Kind.PHOTO: ("photo", "photo_file_id"),
}


class TelegramResponder:
    def __init__(self, api: BotApi) -> None:
        self._api = api

    def bot_id(self) -> int:
        return self._api.bot_id()

    def bot_username(self) -> str:
        return self._api.bot_username()

    def invitation(self) -> str:
        return f"https://t.me/{self.bot_username()}?startgroup=true&admin=delete_messages"

    def is_admin(self, chat_id: ChatId, user_id: UserId) -> bool:
        try:
            member = self._api.call("getChatMember", {"chat_id": chat_id, "user_id": user_id})
        except Refused:  # A group that hides its members from the bot still lists its admins.
            return user_id in self._admin_ids(chat_id)
        return member["status"] in ("creator", "administrator")

    def is_member(self, chat_id: ChatId, user_id: UserId) -> bool:
        try:
            member = self._api.call("getChatMember", {"chat_id": chat_id, "user_id": user_id})
        except Refused:
            return False
        if member["status"] == "restricted":  # A restriction outlasts leaving the group.
            return bool(member["is_member"])
        return member["status"] in ("creator", "administrator", "member")

    def is_group(self, chat_id: ChatId) -> bool:
        try:
            chat = self._api.call("getChat", {"chat_id": chat_id})
        except Refused:
            return False
        return chat["type"] in ("group", "supergroup") and not chat.get("is_direct_messages")

    def may_delete(self, chat_id: ChatId) -> bool:
        try:
            bot = self._api.call("getChatMember", {"chat_id": chat_id, "user_id": self.bot_id()})
        except Refused:
            return False
        return bool(bot.get("can_delete_messages"))

    def toast(self, query_id: str, words: str | None) -> None:
        self._try("answerCallbackQuery", {"callback_query_id": query_id, "text": words})

    def answer_inline(
        self, query_id: str, results: Sequence[KnownResult | PlaceholderResult], *, hint: str | None
    ) -> bool:
        answer = {
            "inline_query_id": query_id,
            "results": [_result(it, number) for number, it in enumerate(results[:MAX_RESULTS])],
            "button": {"text": hint, "start_parameter": INLINE_HINT} if hint else None,
            # By default Telegram gives this answer to everyone who types the same, for 300 s.
            "is_personal": True,
            "cache_time": 0,
        }
        return self._try("answerInlineQuery", answer)

    def answer_guest(self, query_id: str, text: Text) -> str | None:
        result = _article("guest", text.words[:_MAX_LABEL_LENGTH], text)
        try:
            sent = self._api.call(
                "answerGuestQuery", {"guest_query_id": query_id, "result": result}
            )
        except Refused as refusal:
            log_event("response_dropped", method="answerGuestQuery", reason=str(refusal))
            return None
        return str(sent["inline_message_id"])

    def react(self, origin: Origin) -> None:
        place = {"chat_id": origin.chat_id, "message_id": origin.message_id}
        self._try("setMessageReaction", {**place, "reaction": [{"type": "emoji", "emoji": "👀"}]})

    def _admin_ids(self, chat_id: ChatId) -> set[UserId]:
        try:
            admins = self._api.call("getChatAdministrators", {"chat_id": chat_id})
        except Refused:
            return set()
        return {admin["user"]["id"] for admin in admins}

    def _try(self, method: str, fields: Fields) -> bool:
        try:
            self._api.call(method, fields)
        except (Defer, Refused) as failure:
            log_event("response_dropped", method=method, reason=str(failure))
            return False
        return True


def _result(result: KnownResult | PlaceholderResult, number: int) -> Fields:
    if isinstance(result, PlaceholderResult):
        description = without_login(result.link)[:_MAX_LABEL_LENGTH]
        return _article(result.offer_id, result.title, result.text) | {"description": description}
    caption, (kind, name) = result.caption, _RESULT_KINDS[result.file.kind]
    fields = {"type": kind, "id": f"known-{number}", name: result.file.file_id}
    if result.file.kind is not Kind.AUDIO:  # Telegram shows a song's own title.
        fields["title"] = " ".join([*caption.notes, caption.title])[:_MAX_LABEL_LENGTH]
    return fields | caption_fields(caption)


def _article(result_id: str, title: str, text: Text) -> Fields:
    content = {"input_message_content": text_fields(text, "message_text")}
    return {"type": "article", "id": result_id, "title": title} | content | keyboard_fields(text)
