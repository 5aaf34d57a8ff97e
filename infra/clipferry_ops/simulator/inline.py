"""Inline mode as its user sees it: type a query, get results, choose one."""

import time
from dataclasses import replace

from clipferry_ops.simulator.calls import Json, without_empty
from clipferry_ops.simulator.state import ChatState, InlineRequest, Message, User, World

DEFAULT_CACHE_SECONDS = 300


class InlineQuery:
    def __init__(self, world: World, chat: ChatState, user: User, text: str) -> None:
        self._world = world
        self._chat = chat
        with world.changed:
            if cached := self._cached(user, text):
                self._request = replace(cached, user=user)  # The bot never hears of it.
                return
            self._request = InlineRequest(str(next(world.ids)), user=user, text=text)
            world.queries[self._request.id] = self._request
            query = {"id": self._request.id, "from": user.to_json(), "query": text, "offset": ""}
            chat_type = "sender" if chat.type == "private" else chat.type
            world.push_update({"inline_query": query | {"chat_type": chat_type}})

    def wait_for_answer(self, timeout: float = 30) -> Json:
        """The parameters of answerInlineQuery, such as the `button` above the results."""
        world = self._world
        return world.wait_for(lambda: self._request.answer, timeout, world.describe_calls)

    def wait_for_results(self, timeout: float = 30) -> list[Json]:
        return list(self.wait_for_answer(timeout)["results"])

    def choose(self, index: int = 0, *, reported: bool = True) -> Message:
        """Post a result to the chat. Telegram does not always report the choice to the bot."""
        result_id = self.wait_for_results()[index]["id"]
        world, user = self._world, self._request.user
        with world.changed:
            fields, file = self._request.contents[result_id]
            head = self._chat.author_fields(user) | {"via_bot": world.bot.to_json()}
            message = self._chat.post(head | fields, from_bot=False, file=file)
            inline_id = world.add_inline_message(self._chat, message) if message.buttons else None
            if reported:
                chosen = {"result_id": result_id, "from": user.to_json()}
                chosen |= {"query": self._request.text} | without_empty(inline_message_id=inline_id)
                world.push_update({"chosen_inline_result": chosen})
            world.announce(self._chat, message)  # So a bot in the chat sees its own output.
        return message

    def _cached(self, user: User, text: str) -> InlineRequest | None:
        for past in self._world.queries.values():
            if isinstance(past, InlineRequest) and past.answer and past.text == text:
                age_seconds = time.monotonic() - past.asked_at
                is_fresh = age_seconds < past.answer.get("cache_time", DEFAULT_CACHE_SECONDS)
                if is_fresh and (past.user == user or not past.answer.get("is_personal")):
                    return past
        return None
