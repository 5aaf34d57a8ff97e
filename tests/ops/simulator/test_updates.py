"""How what users do reaches the bot."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from werkzeug import Request, Response

from clipferry_ops.simulator import TelegramSimulator
from clipferry_ops.simulator.serving import serve
from clipferry_ops.simulator.text import with_found_entities


@pytest.mark.parametrize(
    ("text", "marked"),
    [
        ("😀😀 https://example.com/a?b=1, ok", [("url", "https://example.com/a?b=1")]),
        ("(see youtu.be/x_(1))", [("url", "youtu.be/x_(1)")]),
        ("http://127.0.0.1:80/a.mp4#t", [("url", "http://127.0.0.1:80/a.mp4#t")]),
        ("/audio@a_bot vimeo.com", [("bot_command", "/audio@a_bot"), ("url", "vimeo.com")]),
        ("@a_bot x.com/@a_user @ab", [("mention", "@a_bot"), ("url", "x.com/@a_user")]),
        ("#skip", [("hashtag", "#skip")]),
        ("clip.mp4 me@example.com and/or /usr/bin", []),
    ],
)
def test_entities_are_found_and_measured_in_utf16(text, marked):
    units = text.encode("utf-16-le")

    found = [
        (entity["type"], units[2 * entity["offset"] :][: 2 * entity["length"]].decode("utf-16-le"))
        for entity in with_found_entities(text)
    ]

    assert found == marked


def test_an_update_is_offered_until_an_offset_confirms_it(telegram, bot, chat):
    with ThreadPoolExecutor() as pool:
        poll = pool.submit(bot.result, "getUpdates", timeout=20)
        chat.send("hello")
        [update] = poll.result()
    offset = update["update_id"] + 1

    assert bot.result("getUpdates") == [update]
    assert bot.result("getUpdates", offset=offset) == []
    telegram.push_update(update)
    assert bot.result("getUpdates", offset=offset) == [update]
    assert bot.result("getUpdates", offset=offset) == []


def test_allowed_updates_are_remembered_from_an_earlier_call(bot, chat):
    bot.result("getUpdates", allowed_updates=["edited_message"])

    chat.edit(chat.send("one"), "two")

    assert [update["edited_message"]["text"] for update in bot.result("getUpdates")] == ["two"]


def test_a_webhook_gets_a_chats_updates_in_order_until_it_accepts_them(telegram, bot, chat):
    posts = []

    @Request.application
    def webhook(request):
        secret = request.headers["X-Telegram-Bot-Api-Secret-Token"]
        posts.append((secret, request.json["message"]["text"]))
        return Response(status=500 if len(posts) == 1 else 200)

    with serve(webhook) as address:
        bot.result("setWebhook", url=f"http://{address}/", secret_token="s")
        chat.send("one")
        chat.send("two")
        telegram.wait_for(lambda: len(posts) == 3)

    assert posts == [("s", "one"), ("s", "one"), ("s", "two")]
    assert "500" in bot.result("getWebhookInfo")["last_error_message"]
    assert bot.refusal("getUpdates").startswith("409")


def test_privacy_mode_hides_a_groups_plain_links():
    with TelegramSimulator(privacy_mode=True) as telegram:
        group = telegram.group()
        group.send("example.com/v")
        group.send("/help")

        assert [update["message"]["text"] for update in telegram.updates(group)] == ["/help"]


def test_an_inline_answer_is_served_to_other_users_unless_it_is_personal(telegram, bot, chat):
    for text, is_personal in (("shared", False), ("personal", True)):
        chat.inline_query(text)
        query_id = telegram.updates()[-1]["inline_query"]["id"]
        bot.result(
            "answerInlineQuery", inline_query_id=query_id, results=[], is_personal=is_personal
        )
        telegram.private_chat().inline_query(text)

    asked = [update["inline_query"]["query"] for update in telegram.updates()]
    assert asked == ["shared", "personal", "personal"]


def test_an_inline_answer_without_results_still_shows_its_button(telegram, bot, chat):
    query, button = chat.inline_query(""), {"text": "Paste a link", "start_parameter": "help"}
    query_id = telegram.updates()[0]["inline_query"]["id"]

    bot.result("answerInlineQuery", inline_query_id=query_id, results=[], button=button)

    assert (query.wait_for_answer()["button"], query.wait_for_results()) == (button, [])


def test_a_button_press_is_answered_once(bot, chat):
    press = chat.press(chat.send("hello"), data="stale")

    bot.result("answerCallbackQuery", callback_query_id=press.id, text="Done")

    assert press.answer["text"] == "Done"
    assert "too old" in bot.refusal("answerCallbackQuery", callback_query_id=press.id)


def test_a_wait_that_times_out_tells_what_happened_instead(bot, chat):
    chat.send("hello")
    bot.refusal("sendMessage", chat, text="")

    with pytest.raises(TimeoutError, match=r"(?s)'hello'.*sendMessage.*text is empty"):
        chat.wait_for_message(timeout=0)
