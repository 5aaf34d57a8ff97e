"""The simulator speaks as the Bot API reference says, by a check that can fail."""

from pathlib import Path

import httpx
import pytest

from clipferry_ops.simulator import Call, TelegramSimulator, Upload
from clipferry_ops.simulator.methods import METHODS
from tests.support.bot_api import (
    BareBot,
    problems_with_answer,
    problems_with_call,
    problems_with_value,
)
from tests.support.bot_api_reference import method_names
from tests.support.fixtures import assert_calls_meet_the_spec

KEYBOARD = {"inline_keyboard": [[{"text": "Go", "callback_data": "go"}]]}
UPLOAD = Upload("a.mp4", Path("a.mp4"))
VIDEO = {"type": "video", "media": "file-id"}


def test_every_simulated_method_exists():
    assert METHODS.keys() <= method_names()


def test_updates_and_answers_have_the_shape_that_the_reference_gives():
    with TelegramSimulator() as telegram:
        bot, forum = BareBot(telegram), telegram.group(forum=True)
        asked = forum.send("/help example.com", topic_id=forum.add_topic(), anonymous=True)
        forum.edit(forum.send("😀 example.com", photo=True, reply_to=asked), "example.org")
        telegram.channel().send("post")
        telegram.direct_messages().send("question")
        for kind in ("video", "document", "photo"):
            forum.forward(forum.send_file(kind, "a", album_id="1"), sender="hidden")
        for source in (asked, telegram.channel().send("post"), forum.send_file("photo", "a")):
            telegram.private_chat().send("b", external_reply=source, preview_url="https://a.com")
            forum.forward(source)
        guest = telegram.guest_chat()
        guest.send("@clipferry_bot", reply_to=guest.send("example.com"), quote="example")
        content = {"input_message_content": {"message_text": "a"}, "reply_markup": KEYBOARD}
        result = {"type": "article", "id": "1", "title": "A", **content}
        query_id = telegram.updates()[-1]["guest_message"]["guest_query_id"]
        bot.result("answerGuestQuery", guest_query_id=query_id, result=result)
        guest.send("again", reply_to=guest.wait_for_message())
        telegram.group().promote_bot(can_delete_messages=False)
        forum.react(asked)
        bot.result("getChatAdministrators", forum)
        bot.result("getChat", forum)
        forum.remove_member(former := forum.add_member(telegram.user()))
        assert bot.result("getChatMember", forum, user_id=former.id)["status"] == "left"
        telegram.group(basic=True).upgrade()
        telegram.private_chat().block_bot()
        reply = {"message_id": asked.id}
        bot.result("sendMessage", forum, text="a", reply_markup=KEYBOARD, reply_parameters=reply)
        ours = forum.wait_for_message("a")
        bot.result("answerCallbackQuery", callback_query_id=forum.press(ours, "Go").id)
        bot.result("editMessageReplyMarkup", forum, message_id=ours.id)
        bot.result("copyMessage", forum, from_chat_id=forum.id, message_id=ours.id)
        bot.result(
            "setMessageReaction", forum, reaction=[{"type": "emoji", "emoji": "👀"}], **reply
        )
        for user in (forum.user, forum.add_member(telegram.user(), admin=True), telegram.bot):
            bot.result("getChatMember", forum, user_id=user.id)
        query = forum.inline_query("example.com")
        bot.result(
            "answerInlineQuery",
            inline_query_id=telegram.updates()[-1]["inline_query"]["id"],
            results=[result],
        )
        forum.press(query.choose(), "Go")
        bot.result("setMyCommands", commands=[{"command": "help", "description": "Help"}])
        bot.result("setMyDescription", description="a")
        bot.result("setMyShortDescription", short_description="a", language_code="es")
        bot.result("getMyDescription")
        bot.result("getMyShortDescription")
        httpx.post(f"{bot.base_url}/sendMessage", data={"chat_id": forum.id, "text": "1"})
        for method in ("getMe", "getMyCommands", "getUpdates", "getWebhookInfo", "deleteWebhook"):
            bot.result(method)

    assert problems_with_value(telegram.updates(), "Array of Update") == []
    for call in telegram.calls():
        assert problems_with_call(call) + problems_with_answer(call) == []


@pytest.mark.parametrize(
    ("call", "problems"),
    [
        (Call("sendVideo", {"chat_id": 1}, {"video": UPLOAD}), []),
        (Call("sendVideo", {"chat_id": 1, "video": "attach://a"}, {"a": UPLOAD}), []),
        (Call("sendMovie"), ["sendMovie: unknown method"]),
        (Call("getMe", {"chat_id": 1}), ["getMe.chat_id: unknown field"]),
        (Call("getMe", {}, {"photo": UPLOAD}), ["getMe.photo: unknown field"]),
        (Call("sendMessage", {"chat_id": 1}), ["sendMessage.text: required"]),
        (Call("getUpdates", {"limit": True}), ["getUpdates.limit: expected Integer, got bool"]),
        (
            Call("sendVideo", {"chat_id": 1, "video": "attach://a"}),
            ["sendVideo: attach://a has no file"],
        ),
        (
            Call("editMessageMedia", {"media": VIDEO | {"performer": "A"}}),
            ["editMessageMedia.media.performer: unknown field"],
        ),
        (
            Call("sendMediaGroup", {"chat_id": 1, "media": [VIDEO, VIDEO | {"width": 1.5}]}),
            ["sendMediaGroup.media[1].width: expected Integer, got float"],
        ),
        (
            Call("editMessageReplyMarkup", {"reply_markup": {"inline_keyboard": [[{}]]}}),
            ["editMessageReplyMarkup.reply_markup.inline_keyboard[0][0].text: required"],
        ),
        (
            Call("editMessageMedia", {"media": VIDEO | {"type": "film"}}),
            ["editMessageMedia.media.type: must be animation"],
        ),
        # The library that stands for the reference accepts each of these, but Telegram does not.
        (Call("getMe", {"read_timeout": 1}), ["getMe.read_timeout: unknown field"]),
        (Call("get_me"), ["get_me: unknown method"]),
        (
            Call("editMessageMedia", {"media": VIDEO | {"filename": "a.mp4"}}),
            ["editMessageMedia.media.filename: unknown field"],
        ),
        (
            Call("setMessageReaction", {"chat_id": 1, "message_id": 1, "reaction": "👀"}),
            ["setMessageReaction.reaction: expected Array of ReactionType, got str"],
        ),
        (
            Call("setMessageReaction", {"chat_id": 1, "message_id": 1, "reaction": ["👀"]}),
            ["setMessageReaction.reaction[0]: expected ReactionTypeEmoji, got str"],
        ),
        (
            Call("sendVideo", {"chat_id": 1, "video": {"file_id": "a"}}),
            ["sendVideo.video: expected InputFile, got dict"],
        ),
    ],
)
def test_the_check_names_just_what_is_wrong_with_a_call(call, problems):
    assert problems_with_call(call) == problems


def test_a_wrong_call_that_the_simulator_accepts_fails_the_fixtures_check(telegram, bot, chat):
    bot.result("sendMessage", chat, text="a", disable_notifications=True)

    with pytest.raises(AssertionError, match="disable_notifications: unknown field"):
        assert_calls_meet_the_spec(telegram.calls())


def test_the_check_names_what_is_wrong_with_an_answer():
    call = Call("getMe", answer={"ok": True, "result": {"id": 1, "is_bot": True}})

    assert problems_with_answer(call) == ["getMe().first_name: required"]


def test_the_check_holds_a_union_member_to_the_fields_of_its_own_kind():
    owner = {"status": "creator", "user": {"id": 1, "is_bot": False, "first_name": "A"}}

    assert problems_with_value(owner, "ChatMember") == ["ChatMember.is_anonymous: required"]
