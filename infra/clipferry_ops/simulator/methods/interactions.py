"""Methods that Telegram does not pace: answers to queries, reactions, actions and look-ups."""

import time
from dataclasses import replace
from typing import TypeVar

from clipferry_ops.simulator.calls import Call, Json, Refusal, objects, optional, required
from clipferry_ops.simulator.files import File
from clipferry_ops.simulator.methods import access, content
from clipferry_ops.simulator.state import (
    ButtonPress,
    GuestQuery,
    InlineRequest,
    Query,
    World,
    placement_fields,
)
from clipferry_ops.simulator.text import utf16_length

QUERY_LIFE_SECONDS = 10
MAX_TOAST_UNITS = 200
MAX_INLINE_RESULTS = 50
MAX_RESULT_ID_BYTES = 64
# Part of Telegram's list. The ones that bots reach for and miss, such as ⏳ and ✅, are not on it.
_REACTIONS = set("👍👎❤🔥🎉🤔😢🙏👌💯⚡🏆💔😴👀🤝✍🫡🤷")
_ACTIONS = {"typing", "upload_document", "upload_photo", "upload_video", "upload_voice"} | {
    "choose_sticker",
    "find_location",
    "record_video",
    "record_video_note",
    "record_voice",
    "upload_video_note",
}
_CACHED_RESULT_KINDS = {
    "audio_file_id": "audio",
    "document_file_id": "document",
    "mpeg4_file_id": "animation",
    "photo_file_id": "photo",
    "video_file_id": "video",
}

Q = TypeVar("Q", bound=Query)


def answer_callback_query(world: World, call: Call) -> bool:
    press = _open_query(world, ButtonPress, required(call.params, "callback_query_id", str))
    if utf16_length(optional(call.params, "text", str) or "") > MAX_TOAST_UNITS:
        raise Refusal(400, "MESSAGE_TOO_LONG")
    press.answer = call.params
    return True


def answer_inline_query(world: World, call: Call) -> bool:
    request = _open_query(world, InlineRequest, required(call.params, "inline_query_id", str))
    if len(required(call.params, "results", list)) > MAX_INLINE_RESULTS:
        raise Refusal(400, "RESULTS_TOO_MUCH")
    contents = {}
    for result in objects(call.params, "results"):
        result_id = _result_id(result)
        if result_id in contents:
            raise Refusal(400, "RESULT_ID_DUPLICATE")
        fields, file = _result_content(world, result)
        contents[result_id] = (fields | content.keyboard_fields(result), file)
    request.answer, request.contents = call.params, contents
    return True


def answer_guest_query(world: World, call: Call) -> Json:
    query = _open_query(world, GuestQuery, required(call.params, "guest_query_id", str))
    result = required(call.params, "result", dict)
    _result_id(result)
    fields, file = _result_content(world, result)
    asking = query.message.payload
    caller = (
        {"guest_bot_caller_chat": asking["sender_chat"]}
        if "sender_chat" in asking
        else {"guest_bot_caller_user": asking["from"]}
    )
    head = {"from": world.bot.to_json()} | caller | placement_fields(query.message, None)
    fields |= content.keyboard_fields(result)
    message = query.chat.post(head | fields, from_bot=True, file=file)
    query.answer = call.params
    return {"inline_message_id": world.add_inline_message(query.chat, message)}


def send_chat_action(world: World, call: Call) -> bool:
    access.open_topic(access.reachable_chat(world, call), call)
    if required(call.params, "action", str) not in _ACTIONS:
        raise Refusal(400, "wrong parameter action in request")
    return True


def set_message_reaction(world: World, call: Call) -> bool:
    chat = access.reachable_chat(world, call)
    message = chat.messages.get(required(call.params, "message_id", int))
    if message is None:
        raise Refusal(400, "message to react not found")
    emojis = [required(reaction, "emoji", str) for reaction in objects(call.params, "reaction")]
    if len(emojis) > 1:
        raise Refusal(400, "REACTIONS_TOO_MANY")
    if emojis and (emojis[0] not in _REACTIONS or "reaction" in chat.denied_rights):
        raise Refusal(400, "REACTION_INVALID")
    chat.messages[message.id] = replace(message, reaction=emojis[0] if emojis else None)
    return True


def get_chat(world: World, call: Call) -> Json:
    """The Bot API's ChatFullInfo, with no more than it requires."""
    gifts = ("unlimited_gifts", "limited_gifts", "unique_gifts", "gifts_from_channels")
    return access.reachable_chat(world, call).profile | {
        "accent_color_id": 0,
        "max_reaction_count": 11,
        "accepted_gift_types": dict.fromkeys((*gifts, "premium_subscription"), False),
    }


def get_chat_member(world: World, call: Call) -> Json:
    chat = access.reachable_chat(world, call)
    user_id = required(call.params, "user_id", int)
    if chat.has_hidden_members and world.bot.id not in {user_id, *chat.admin_ids}:
        raise Refusal(400, "CHAT_ADMIN_REQUIRED")
    return world.member_json(chat, user_id)


def get_chat_administrators(world: World, call: Call) -> list[Json]:
    chat = access.reachable_chat(world, call)
    if chat.type == "private":
        raise Refusal(400, "there are no administrators in the private chat")
    return [world.member_json(chat, user_id) for user_id in sorted(chat.admin_ids)]


def _open_query(world: World, kind: type[Q], query_id: str) -> Q:
    query = world.queries.get(query_id)
    if (
        not isinstance(query, kind)
        or query.answer is not None
        or time.monotonic() - query.asked_at > QUERY_LIFE_SECONDS
    ):
        raise Refusal(400, "query is too old and response timeout expired or query ID is invalid")
    return query


def _result_id(result: Json) -> str:
    result_id = required(result, "id", str)
    if not 1 <= len(result_id.encode()) <= MAX_RESULT_ID_BYTES:
        raise Refusal(400, "RESULT_ID_INVALID")
    return result_id


def _result_content(world: World, result: Json) -> tuple[Json, File | None]:
    if message := optional(result, "input_message_content", dict):
        return content.text_fields(message, "message_text"), None
    for name, kind in _CACHED_RESULT_KINDS.items():
        if file_id := optional(result, name, str):
            file = world.files.get(file_id, kind)
            return content.media_fields(result, file), file
    raise Refusal(400, "can't parse inline query result: it has no content and no file_id")
