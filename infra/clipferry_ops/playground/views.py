"""The simulator's chats and calls, as the JSON that the page draws."""

import hashlib
import json

from clipferry_ops.simulator import Call, Chat, Message
from clipferry_ops.simulator.calls import Json

MAX_MESSAGES = 200
MAX_CALLS = 200


def chat_view(chat: Chat) -> Json:
    calls = chat.calls()
    view = {
        "messages": [_message_view(message) for message in chat.messages()[-MAX_MESSAGES:]],
        "action": calls[-1].params.get("action") if calls else None,
    }
    return view | {"version": hashlib.sha256(json.dumps(view).encode()).hexdigest()}


def call_views(calls: list[Call], *, after: int, token: str) -> list[Json]:
    """The newest calls past a number. The poller's own would drown the bot's, and are left out."""
    numbered = enumerate((call for call in calls if call.method != "getUpdates"), start=1)
    views = [_call_view(number, call) for number, call in list(numbered)[after:][-MAX_CALLS:]]
    masked: list[Json] = json.loads(json.dumps(views).replace(token, "[token]"))
    return masked


def _call_view(number: int, call: Call) -> Json:
    uploads = {name: f"[file {upload.file_name}]" for name, upload in call.uploads.items()}
    params = {name: value for name, value in call.params.items() if name != "secret_token"}
    return {
        "number": number,
        "method": call.method,
        "chatId": call.chat_id,
        "params": params | uploads,
        "answer": call.answer,
    }


def _message_view(message: Message) -> Json:
    payload = message.payload
    replied = payload.get("reply_to_message")
    return {
        "id": message.id,
        "authorId": payload["from"]["id"],
        "author": payload["from"]["first_name"],
        "viaBot": payload.get("via_bot", {}).get("username"),
        "date": payload["date"],
        "isEdited": "edit_date" in payload and not message.from_bot,
        "text": message.text,
        "entities": message.entities,
        "summary": _summary(message),
        "asksForReply": message.force_reply is not None,
        "quote": _quote_view(Message(replied)) if replied else None,
        "reaction": message.reaction,
        "keyboard": payload.get("reply_markup", {}).get("inline_keyboard", []),
        "albumId": payload.get("media_group_id"),
        "isSpoiler": payload.get("has_media_spoiler", False),
        "file": _file_view(message),
    }


def _quote_view(message: Message) -> Json:
    author = message.payload["from"]
    return {"authorId": author["id"], "author": author["first_name"], "text": _summary(message)}


def _summary(message: Message) -> str:
    """What stands for the message in a reply to it, where nothing can be hidden."""
    is_hidden = any(entity["type"] == "spoiler" for entity in message.entities)
    is_hidden |= message.payload.get("has_media_spoiler", False)
    return "Spoiler" if is_hidden else message.text or message.kind.title()


def _file_view(message: Message) -> Json | None:
    if (file := message.file) is None:
        return None
    url = f"/files/{file.details['file_unique_id']}"
    return {
        "kind": file.kind,
        "url": url,
        "thumbnailUrl": f"{url}/thumbnail" if file.thumbnail_path else None,
        "name": file.details.get("title") or file.details.get("file_name"),
        "sizeBytes": file.details["file_size"],
        "width": file.details.get("width"),
        "height": file.details.get("height"),
        "startSeconds": message.payload.get("video", {}).get("start_timestamp"),
    }
