"""What a user can do in a chat, as the page's routes."""

import itertools
import re
from typing import TypeVar

from flask import Blueprint, abort, request

from clipferry_ops.playground.cast import Cast
from clipferry_ops.simulator import Chat, InlineQuery, Message, Refusal, User
from clipferry_ops.simulator.calls import Json
from clipferry_ops.simulator.methods.content import MAX_TEXT_UNITS, text_fields
from clipferry_ops.simulator.methods.interactions import QUERY_LIFE_SECONDS
from clipferry_ops.simulator.text import utf16_length

T = TypeVar("T")

MAX_QUERY_CHARACTERS = 256  # Telegram's limit.
MAX_OPEN_QUERIES = 100
_SPOILER = re.compile(r"\|\|(.+?)\|\|", re.DOTALL)  # As it is typed in Telegram's apps.
_NO_ANSWER = {"error": "The bot did not answer."}


def acts(cast: Cast) -> Blueprint:
    """Each takes a JSON object that names its `chat` and `user`."""
    routes = Blueprint("acts", __name__, url_prefix="/api")
    routes.register_error_handler(TimeoutError, lambda _: (_NO_ANSWER, 504))
    queries: dict[int, InlineQuery] = {}
    query_ids = itertools.count()

    def actor() -> tuple[Chat, User]:
        chat, user = cast.chats.get(field("chat", int)), cast.users.get(field("user", int))
        shared_ids = (cast.group.id, cast.guest_chat.id)
        if chat is None or user is None or chat.id not in {user.id, *shared_ids}:
            abort(404, "That user is not in that chat.")
        return chat, user

    @routes.post("/send")
    def send() -> Json:
        chat, user = actor()
        text, entities = _typed()
        replied = _message(chat, "replyTo") if request.get_json().get("replyTo") else None
        return {"id": chat.send(text, by=user, entities=entities, reply_to=replied).id}

    @routes.post("/edit")
    def edit() -> Json:
        chat, user = actor()
        message = _own_message(chat, user)
        if "via_bot" in message.payload:
            abort(403, "Only the bot can edit an inline message.")
        text, entities = _typed()
        return {"id": chat.edit(message, text, entities=entities).id}

    @routes.post("/delete")
    def delete() -> Json:
        chat, user = actor()
        chat.delete(_own_message(chat, user))
        return {}

    @routes.post("/press")
    def press() -> Json:
        chat, user = actor()
        pressed = chat.press(_message(chat, "message"), by=user, data=field("data", str))
        answer = chat.wait_for(lambda: pressed.answer, QUERY_LIFE_SECONDS)
        return {"toast": answer.get("text")}

    @routes.post("/inline")
    def ask_inline() -> Json:
        chat, user = actor()
        if len(text := field("text", str)) > MAX_QUERY_CHARACTERS:
            abort(400, f"An inline query holds up to {MAX_QUERY_CHARACTERS} characters.")
        query = chat.inline_query(text, by=user)
        answer = query.wait_for_answer(QUERY_LIFE_SECONDS)
        query_id = next(query_ids)
        queries[query_id] = query
        queries.pop(query_id - MAX_OPEN_QUERIES, None)
        return {"query": query_id, "results": answer["results"], "hint": answer.get("button")}

    @routes.post("/choose")
    def choose_inline() -> Json:
        query, index = queries.get(field("query", int)), field("index", int)
        if query is None or index not in range(len(query.wait_for_results())):
            abort(404, "That result is gone. Type the query again.")
        return {"id": query.choose(index).id}

    return routes


def field(name: str, kind: type[T]) -> T:
    body = request.get_json()
    value = body.get(name) if isinstance(body, dict) else None
    if not isinstance(value, kind):
        abort(400, f'The request needs "{name}", of type {kind.__name__}.')
    return value


def _message(chat: Chat, field_name: str) -> Message:
    message_id = field(field_name, int)
    found = (message for message in chat.messages() if message.id == message_id)
    return next(found, None) or abort(404, "That message is gone.")


def _own_message(chat: Chat, user: User) -> Message:
    message = _message(chat, "message")
    if message.payload["from"]["id"] != user.id:
        abort(403, "That message is someone else's.")
    return message


def _typed() -> tuple[str, list[Json]]:
    """The request's text, and the spoilers that were marked in it."""
    text, spoilers = "", []
    try:
        for index, piece in enumerate(_SPOILER.split(field("text", str))):
            if index % 2:
                span = {"offset": utf16_length(text), "length": utf16_length(piece)}
                spoilers.append({"type": "spoiler"} | span)
            text += piece
        text_fields({"text": text})
    except Refusal:
        abort(400, f"A message holds 1 to {MAX_TEXT_UNITS:,} characters.")
    return text, spoilers
