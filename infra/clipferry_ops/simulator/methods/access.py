"""Whether the bot may act in a chat, and whether it may do so now."""

import math

from clipferry_ops.simulator.calls import Call, Refusal, optional
from clipferry_ops.simulator.state import ChatState, World

_RIGHT_FOR_KIND = {
    "text": "text messages",
    "video": "videos",
    "animation": "animations",
    "audio": "music",
    "document": "documents",
    "photo": "photos",
}


def reachable_chat(world: World, call: Call) -> ChatState:
    if "chat_id" not in call.params:
        raise Refusal(400, "chat_id is empty")
    chat = world.chats.get(call.chat_id or 0)
    if chat is None:
        raise Refusal(400, "chat not found")
    if chat.migrated_to:
        raise Refusal(
            400, "group chat was upgraded to a supergroup chat", migrate_to_chat_id=chat.migrated_to
        )
    if chat.bot_is_banned:
        if chat.type == "private" and call.method == "sendMediaGroup":
            raise Refusal.in_album(1, "USER_IS_BLOCKED")
        if chat.type == "private":
            raise Refusal(403, "bot was blocked by the user")
        raise Refusal(403, f"bot was kicked from the {chat.type} chat")
    return chat


def open_topic(chat: ChatState, call: Call) -> int | None:
    topic_id = optional(call.params, "message_thread_id", int)
    if topic_id and (topic_id not in chat.topic_is_open or topic_id in chat.unfound_topic_ids):
        raise Refusal(400, "message thread not found")
    if topic_id and not chat.topic_is_open[topic_id]:
        raise Refusal(400, "TOPIC_CLOSED")
    return topic_id


def check_right_to_send(chat: ChatState, kind: str) -> None:
    if kind in chat.denied_rights:
        raise Refusal(400, f"not enough rights to send {_RIGHT_FOR_KIND[kind]} to the chat")


def keep_slow_mode(world: World, chat: ChatState) -> None:
    if chat.slow_mode_seconds and world.bot.id not in chat.admin_ids:
        if (seconds := chat.next_send_at - world.clock()) > 0:
            raise Refusal.flood(math.ceil(seconds))
        chat.next_send_at = world.clock() + chat.slow_mode_seconds


def charge(world: World, chat: ChatState, messages: int = 1) -> None:
    if world.flood:
        world.flood.charge(chat.id, messages, now=world.clock())
