"""Guest mode: the bot is called into a chat that it is not in."""

import pytest

RESULT = {
    "type": "article",
    "id": "1",
    "title": "Fetch",
    "input_message_content": {"message_text": "Fetching"},
    "reply_markup": {"inline_keyboard": [[{"text": "Go", "callback_data": "go"}]]},
}


@pytest.fixture
def guest(telegram):
    return telegram.guest_chat()


def heard(telegram):
    return [update["guest_message"] for update in telegram.updates()]


def answer(telegram):
    return {"guest_query_id": heard(telegram)[-1]["guest_query_id"], "result": RESULT}


def test_the_bot_hears_only_new_messages_that_name_it_or_reply_to_it(telegram, bot, guest):
    link = guest.send("example.com/v @clipferry_bot_2 me@clipferry_bot")
    guest.edit(guest.send("/help"), "@clipferry_bot")
    guest.send("😀 @ClipFerry_bot", reply_to=link)
    bot.result("answerGuestQuery", **answer(telegram))
    guest.send("thanks", reply_to=guest.wait_for_message("Fetching"))
    guest.send("/audio@clipferry_bot")

    texts = [message["text"] for message in heard(telegram)]
    assert texts == ["😀 @ClipFerry_bot", "thanks", "/audio@clipferry_bot"]
    assert heard(telegram)[0]["reply_to_message"]["text"] == link.text


def test_one_answer_becomes_an_inline_message(telegram, bot, guest):
    asking = guest.send("@clipferry_bot")

    target = bot.result("answerGuestQuery", **answer(telegram))

    assert "too old" in bot.refusal("answerGuestQuery", **answer(telegram))
    guest.press(guest.wait_for_message("Fetching"), "Go")
    assert target.items() <= telegram.updates()[-1]["callback_query"].items()
    bot.result("editMessageText", text="Done", **target)
    assert [(it.text, it.reply_to_id) for it in guest.bot_messages()] == [("Done", asking.id)]


def test_no_send_reaches_a_guest_chat_even_if_its_id_is_known(telegram, bot, chat, guest):
    twin = telegram.guest_chat(chat_id=chat.id, private=True)

    assert "chat not found" in bot.refusal("sendMessage", guest, text="a")
    bot.result("sendMessage", twin, text="a")

    assert (len(chat.messages()), twin.messages()) == (1, [])


def test_a_guest_message_needs_the_switch_and_its_place_in_allowed_updates(telegram, bot, guest):
    telegram.set_guest_mode(False)
    guest.send("@clipferry_bot switched off")
    assert bot.result("getMe")["supports_guest_queries"] is False

    telegram.set_guest_mode(True)
    for allowed in ("message", "guest_message"):
        bot.result("getUpdates", allowed_updates=[allowed])
        guest.send(f"@clipferry_bot {allowed}")

    assert bot.result("getMe")["supports_guest_queries"] is True
    assert [message["text"] for message in heard(telegram)] == ["@clipferry_bot guest_message"]
