"""Methods that add messages to a chat."""

from collections.abc import Sequence

from clipferry_ops.simulator.calls import Call, Json, Refusal, objects, optional, required
from clipferry_ops.simulator.files import File
from clipferry_ops.simulator.methods import access, content
from clipferry_ops.simulator.state import (
    ChatState,
    Message,
    World,
    direct_topic_fields,
    placement_fields,
)

ALBUM_SIZES = range(2, 11)


def send_message(world: World, call: Call) -> Json:
    chat = access.reachable_chat(world, call)
    fields = content.text_fields(call.params) | content.keyboard_fields(call.params)
    return _post(world, call, chat, [(fields, None)])[0]


def send_file(kind: str, world: World, call: Call) -> Json:
    chat = access.reachable_chat(world, call)
    file = content.sent_file(world, call, kind)
    fields = content.media_fields(call.params, file) | content.keyboard_fields(call.params)
    return _post(world, call, chat, [(fields, file)])[0]


def send_media_group(world: World, call: Call) -> list[Json]:
    chat = access.reachable_chat(world, call)
    items = objects(call.params, "media")
    if len(items) not in ALBUM_SIZES:
        raise Refusal(400, "a media group must have from 2 to 10 items")
    files = [_album_file(world, call, item, number) for number, item in enumerate(items, start=1)]
    kinds = {content.album_kind(file.kind) for file in files}
    if "animation" in kinds:  # What a video without a sound track becomes.
        raise Refusal(400, "MEDIA_EMPTY")
    if len(kinds) > 1:
        raise Refusal(400, "documents and audio can't be mixed with other media types")
    album = {"media_group_id": str(next(world.ids))}
    contents = [
        (content.media_fields(item, file) | album, file)
        for item, file in zip(items, files, strict=True)
    ]
    return _post(world, call, chat, contents)


def copy_message(world: World, call: Call) -> Json:
    chat = access.reachable_chat(world, call)
    source = world.chats.get(required(call.params, "from_chat_id", int))
    original = source.messages.get(required(call.params, "message_id", int)) if source else None
    if original is None:
        raise Refusal(400, "message to copy not found")
    fields = original.content
    fields.pop("reply_markup", None)
    if "caption" in call.params and original.kind != "text":
        fields.pop("caption", None)
        fields.pop("caption_entities", None)
        fields |= content.caption_fields(call.params)
    fields |= content.keyboard_fields(call.params)
    return {"message_id": _post(world, call, chat, [(fields, original.file)])[0]["message_id"]}


def _album_file(world: World, call: Call, item: Json, number: int) -> File:
    try:
        return content.input_media_file(world, call, item)
    except Refusal as refusal:
        # The Bot API server quotes the errors that Telegram gave it, which are in capitals.
        if refusal.reason.isupper():
            raise Refusal.in_album(number, refusal.reason) from None
        raise


def _post(
    world: World, call: Call, chat: ChatState, contents: Sequence[tuple[Json, File | None]]
) -> list[Json]:
    for fields, _ in contents:
        access.check_right_to_send(chat, Message(fields).kind)
    head = chat.author_fields(world.bot) | _placement(chat, call)
    is_silent = bool(optional(call.params, "disable_notification", bool))
    force_reply = content.force_reply(call.params)
    if force_reply and chat.type == "channel":
        raise Refusal(400, "inline keyboard expected")
    access.keep_slow_mode(world, chat)
    access.charge(world, chat, len(contents))
    return [
        chat.post(
            head | fields, from_bot=True, file=file, is_silent=is_silent, force_reply=force_reply
        ).payload
        for fields, file in contents
    ]


def _placement(chat: ChatState, call: Call) -> Json:
    topic_id, replied = access.open_topic(chat, call), _replied(chat, call)
    if replied and replied.payload.get("is_topic_message"):  # A reply joins its message's topic.
        topic_id = topic_id or replied.payload["message_thread_id"]
    fields = placement_fields(replied, topic_id)
    if chat.is_direct_messages:
        user = chat.members.get(optional(call.params, "direct_messages_topic_id", int) or 0)
        if user is None:
            raise Refusal(400, "channel direct messages topic must be specified")
        fields |= direct_topic_fields(user)
    return fields


def _replied(chat: ChatState, call: Call) -> Message | None:
    reply = optional(call.params, "reply_parameters", dict)
    if reply is None:
        return None
    replied = chat.messages.get(required(reply, "message_id", int))
    if replied is None and not reply.get("allow_sending_without_reply"):
        raise Refusal(400, "message to be replied not found")
    return replied
