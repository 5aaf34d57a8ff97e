"""The simulator refuses the messages that Telegram refuses."""

import pytest

from clipferry_ops.simulator import Refusal
from clipferry_ops.simulator.flood import FloodLimits
from clipferry_ops.simulator.methods.content import caption_fields


def keyboard(data):
    return {"inline_keyboard": [[{"text": "Go", "callback_data": data}]]}


def entity(kind, offset, length, **more):
    return {"type": kind, "offset": offset, "length": length, **more}


def test_text_is_refused_past_each_of_telegrams_rules(bot, chat):
    cases = [
        ({"text": " "}, "text is empty"),
        ({"text": "😀" * 2048 + "x"}, "too long"),
        ({"text": "a < b", "parse_mode": "HTML"}, "can't parse entities"),
        ({"text": "<b>open", "parse_mode": "HTML"}, "can't parse entities"),
        ({"text": "<b><i>x</b></i>", "parse_mode": "HTML"}, "can't parse entities"),
        ({"text": "<p>x</p>", "parse_mode": "HTML"}, "can't parse entities"),
        ({"text": "ab", "entities": [entity("bold", 1, 2)]}, "can't parse entities"),
        ({"text": "😀", "entities": [entity("bold", 0, 1)]}, "can't parse entities"),
        ({"text": "a", "entities": [entity("text_link", 0, 1, url="no")]}, "Wrong HTTP URL"),
        ({"text": "a", "entities": [entity("folded", 0, 1)]}, "Unsupported type"),
        ({"text": "a", "reply_markup": keyboard("é" * 33)}, "BUTTON_DATA_INVALID"),
        ({"text": "a", "reply_parameters": {"message_id": 9}}, "to be replied not found"),
        ({"text": "a", "message_thread_id": 9}, "thread not found"),
        ({"text": "a", "entities": "bold"}, "wrong type"),
    ]
    for params, reason in cases:
        assert reason in bot.refusal("sendMessage", chat, **params)
    assert chat.messages() == []


def test_length_is_counted_after_html_is_parsed(bot, chat):
    text = "<b>" + "😀" * 2047 + "</b>&lt;<a href='https://example.com/?a&amp;b'>x</a>"

    sent = bot.result("sendMessage", chat, text=text, parse_mode="HTML")

    assert sent["text"].endswith("😀<x")
    assert sent["entities"] == [
        entity("bold", 0, 4094),
        entity("text_link", 4095, 1, url="https://example.com/?a&b"),
    ]


FOLD = "expandable_blockquote"


@pytest.mark.parametrize(
    ("caption", "kept"),
    [
        ("<blockquote expandable>x.com /help</blockquote>", [FOLD, "url", "bot_command"]),
        ("<blockquote expandable><code>x.com @a_user</code></blockquote>", [FOLD, "code"]),
        ("<blockquote>a<blockquote expandable>b</blockquote></blockquote>", ["blockquote"]),
        ("<code>a<blockquote>b</blockquote></code>", ["blockquote"]),
        ("<a href='x.com'>a<code>b</code></a>", ["text_link"]),
        ("<blockquote>x.</blockquote>com", ["blockquote"]),
        ("<tg-spoiler>by @a_user</tg-spoiler>", ["spoiler", "mention"]),
    ],
)
def test_a_caption_keeps_and_gains_only_the_entities_that_nest(caption, kept):
    fields = caption_fields({"caption": caption, "parse_mode": "HTML"})

    assert [it["type"] for it in fields["caption_entities"]] == kept


def test_a_forced_reply_is_for_new_messages_outside_channels(telegram, bot, chat):
    markup = {"force_reply": True, "input_field_placeholder": "Link"}
    asking = {"text": "Which link?", "reply_markup": markup}

    sent = bot.result("sendMessage", chat, **asking)

    assert "reply_markup" not in sent
    assert chat.messages()[0].force_reply == markup
    ours = {"message_id": sent["message_id"]}
    assert "inline keyboard expected" in bot.refusal("editMessageText", chat, **asking, **ours)
    assert "inline keyboard expected" in bot.refusal("sendMessage", telegram.channel(), **asking)
    markup["input_field_placeholder"] = "a" * 65
    assert "REPLY_MARKUP_INVALID" in bot.refusal("sendMessage", chat, **asking)


def test_a_reply_to_a_deleted_message_is_sent_only_if_its_parameters_allow_it(bot, chat):
    chat.delete(gone := chat.send("hello"))
    reply = {"message_id": gone.id}
    allowed = {"allow_sending_without_reply": True}

    assert not bot.call("sendMessage", chat, text="a", reply_parameters=reply, **allowed)["ok"]
    assert bot.call("sendMessage", chat, text="a", reply_parameters=reply | allowed)["ok"]


def test_an_edit_must_change_a_message_of_the_bots_that_still_exists(bot, chat):
    theirs = chat.send("hello")
    ours = {"message_id": bot.result("sendMessage", chat, text="one")["message_id"]}

    bot.result("editMessageText", chat, text="two", **ours)

    assert [version.text for version in chat.wait_for_message("two").earlier] == ["one"]
    assert "not modified" in bot.refusal("editMessageText", chat, text="two", **ours)
    assert "can't be edited" in bot.refusal("editMessageText", chat, text="a", message_id=theirs.id)
    bot.result("deleteMessage", chat, **ours)
    assert "to edit not found" in bot.refusal("editMessageText", chat, text="three", **ours)
    assert "to delete not found" in bot.refusal("deleteMessage", chat, **ours)


def test_a_chat_that_is_closed_to_the_bot_says_how(telegram, bot, chat):
    kicked, muted, old = telegram.group(), telegram.group(), telegram.group(basic=True)
    forum = telegram.group(forum=True)
    chat.block_bot()
    kicked.block_bot()
    muted.deny("text")
    forum.close_topic(topic_id := forum.add_topic())
    new = old.upgrade()

    assert "403 Forbidden: bot was blocked" in bot.refusal("sendMessage", chat, text="a")
    assert "403 Forbidden: bot was kicked" in bot.refusal("sendMessage", kicked, text="a")
    assert "400 Bad Request: not enough rights" in bot.refusal("sendMessage", muted, text="a")
    assert "TOPIC_CLOSED" in bot.refusal("sendMessage", forum, text="a", message_thread_id=topic_id)
    assert "chat not found" in bot.refusal("sendMessage", chat_id=1, text="a")
    assert bot.call("sendMessage", old, text="a")["parameters"] == {"migrate_to_chat_id": new.id}
    assert bot.call("sendMessage", new, text="a")["ok"]


def test_flood_limits_apply_once_switched_on(telegram, bot):
    group = telegram.group()
    assert all(bot.call("sendMessage", group, text="a")["ok"] for _ in range(21))

    telegram.set_flood_limits(True)
    answers = [bot.call("sendMessage", group, text="a") for _ in range(21)]

    assert answers[0]["ok"]
    assert any(answer.get("error_code") == 429 for answer in answers)


@pytest.mark.parametrize(
    ("allowed", "refused", "retry_after"),
    [
        ([(chat_id, 1, 0) for chat_id in range(1, 31)], (99, 1, 0.5), 1),
        ([(1, 10, 0), (2, 10, 0), (3, 9, 0)], (4, 2, 0), 1),
        ([(-1, 1, second) for second in range(20)], (-1, 1, 20), 40),
        ([(1, 1, 0)] * 5, (1, 1, 0), 1),
        ([(1, 10, 0)], (1, 1, 0), 6),
    ],
    ids=["overall", "albums overall", "group", "burst", "album in a chat"],
)
def test_a_flood_is_refused_for_just_as_long_as_it_says(allowed, refused, retry_after):
    limits = FloodLimits()
    for chat_id, messages, now in allowed:
        limits.charge(chat_id, messages, now=now)
    chat_id, messages, now = refused

    with pytest.raises(Refusal) as refusal:
        limits.charge(chat_id, messages, now=now)

    assert refusal.value.parameters == {"retry_after": retry_after}
    limits.charge(chat_id, messages, now=now + retry_after)


@pytest.mark.parametrize(
    ("method", "name", "limit"),
    [("MyDescription", "description", 512), ("MyShortDescription", "short_description", 120)],
)
def test_a_description_is_kept_for_its_language_up_to_its_limit(bot, method, name, limit):
    bot.result(f"set{method}", language_code="es", **{name: "ñ" * limit})

    assert "INVALID" in bot.refusal(f"set{method}", **{name: "a" * (limit + 1)})
    assert "language" in bot.refusal(f"set{method}", language_code="es-MX")
    assert bot.result(f"get{method}", language_code="es") == {name: "ñ" * limit}
    assert bot.result(f"get{method}") == {name: ""}
