"""Methods that change or remove a message."""

import time

from clipferry_ops.simulator.calls import Call, Json, Refusal, optional, required
from clipferry_ops.simulator.files import File
from clipferry_ops.simulator.methods import access, content
from clipferry_ops.simulator.state import ChatState, Message, World

DELETABLE_SECONDS = 48 * 3600


def edit_message_text(world: World, call: Call) -> Json | bool:
    chat, message = _target(world, call)
    if message.kind != "text":
        raise Refusal(400, "there is no text in the message to edit")
    return _revise(world, call, chat, message, content.text_fields(call.params), None)


def edit_message_media(world: World, call: Call) -> Json | bool:
    chat, message = _target(world, call)
    if "inline_message_id" in call.params and call.uploads:
        raise Refusal(400, "a new file can't be uploaded to an inline message")
    media = required(call.params, "media", dict)
    file = content.input_media_file(world, call, media)
    access.check_right_to_send(chat, file.kind)
    changes_kind = content.album_kind(file.kind) != content.album_kind(message.kind)
    if changes_kind and "media_group_id" in message.payload:
        raise Refusal(400, "can't change media type in the album")
    return _revise(world, call, chat, message, content.media_fields(media, file), file)


def edit_message_reply_markup(world: World, call: Call) -> Json | bool:
    chat, message = _target(world, call)
    fields = message.content
    fields.pop("reply_markup", None)
    return _revise(world, call, chat, message, fields, message.file)


def delete_message(world: World, call: Call) -> bool:
    chat = access.reachable_chat(world, call)
    message = chat.messages.get(required(call.params, "message_id", int))
    if message is None:
        raise Refusal(400, "message to delete not found")
    # In a basic group every admin may delete. An inline message counts as its sender's.
    has_right = world.bot.id in chat.admin_ids and (chat.bot_can_delete or chat.type == "group")
    is_too_old = time.time() - message.payload["date"] >= DELETABLE_SECONDS
    if is_too_old or not (message.from_bot or chat.type == "private" or has_right):
        raise Refusal(400, "message can't be deleted")
    del chat.messages[message.id]
    return True


def _target(world: World, call: Call) -> tuple[ChatState, Message]:
    if inline_id := optional(call.params, "inline_message_id", str):
        chat, message_id = world.inline_messages.get(inline_id, (None, 0))
        if chat is None or message_id not in chat.messages:
            raise Refusal(400, "MESSAGE_ID_INVALID")
        return chat, chat.messages[message_id]
    chat = access.reachable_chat(world, call)
    message = chat.messages.get(required(call.params, "message_id", int))
    if message is None:
        # The first is what Telegram says if the message went during the upload.
        raise Refusal(400, "message was deleted" if call.uploads else "message to edit not found")
    if not message.from_bot:
        raise Refusal(400, "message can't be edited")
    return chat, message


def _revise(
    world: World, call: Call, chat: ChatState, message: Message, fields: Json, file: File | None
) -> Json | bool:
    if content.force_reply(call.params):
        raise Refusal(400, "inline keyboard expected")
    fields = fields | content.keyboard_fields(call.params)  # An edit without one removes it.
    if fields == message.content:
        raise Refusal(
            400,
            "message is not modified: specified new message content and reply markup are "
            "exactly the same as a current content and reply markup of the message",
        )
    access.charge(world, chat)
    revised = chat.revise(message, fields, file)
    return True if "inline_message_id" in call.params else revised.payload
