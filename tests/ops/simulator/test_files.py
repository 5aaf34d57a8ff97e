"""What the simulator makes of uploads."""

import pytest

from clipferry_ops.simulator import TelegramSimulator
from clipferry_ops.simulator.file_names import cleaned_name
from tests.support.bot_api import BareBot, problems_with_answer


def test_a_small_upload_is_probed_and_kept_whole(bot, chat, media):
    files = {"video": media["video"], "thumbnail": media["small"]}

    video = bot.result("sendVideo", chat, files=files, caption="1")["video"]

    assert (video["width"], video["height"], video["duration"]) == (64, 48, 2)
    assert video["thumbnail"]["width"] == 64
    assert chat.wait_for_message("1").path.read_bytes() == media["video"][1]


def test_a_video_over_10_mb_is_a_square_unless_its_size_is_stated(bot, chat, media):
    files = {"video": ("big.mp4", media["video"][1] + bytes(10_000_000))}

    bare = bot.result("sendVideo", chat, files=files)["video"]
    stated = bot.result("sendVideo", chat, files=files, width=64, height=48, duration=2)["video"]

    assert (bare["width"], bare["height"], bare["duration"]) == (320, 320, 0)
    assert (stated["width"], stated["height"], stated["duration"]) == (64, 48, 2)


def test_a_video_can_come_back_as_another_kind(bot, chat, media):
    for file in (media["silent"], ("cut.mp4", media["video"][1][:-900]), media["small"]):
        bot.result("sendVideo", chat, files={"video": file})

    assert [message.kind for message in chat.messages()] == ["animation", "document", "document"]


def test_an_upload_is_refused_past_each_of_telegrams_rules(telegram, bot, chat, media):
    video = {"video": media["video"]}
    heavy = ("heavy.jpg", media["small"][1] + bytes(200_000))

    for thumbnail in (media["wide"], media["video"], heavy):
        assert "thumbnail" in bot.refusal("sendVideo", chat, files=video | {"thumbnail": thumbnail})
    assert "too long" in bot.refusal("sendVideo", chat, files=video, caption="😀" * 513)
    assert "non-empty" in bot.refusal("sendVideo", chat, files={"video": ("a.mp4", b"")})
    assert "not uploaded" in bot.refusal("sendVideo", chat, video="attach://other")
    telegram.set_max_upload_bytes(len(media["video"][1]) - 1)
    assert bot.refusal("sendVideo", chat, files=video) == "413 Request Entity Too Large"
    assert chat.messages() == []


def test_a_file_id_serves_one_bot_and_one_kind_until_revoked(telegram, bot, chat, media):
    file_id = bot.result("sendVideo", chat, files={"video": media["video"]})["video"]["file_id"]

    assert bot.result("sendVideo", chat, video=file_id)["video"]["file_id"] == file_id
    assert "type Video as Audio" in bot.refusal("sendAudio", chat, audio=file_id)
    with TelegramSimulator() as other:
        refusal = BareBot(other).refusal("sendVideo", other.private_chat(), video=file_id)
    assert "wrong file identifier" in refusal
    telegram.revoke_file(file_id)
    assert "wrong file identifier" in bot.refusal("sendVideo", chat, video=file_id)


def test_a_text_message_can_become_an_uploaded_video(bot, chat, media):
    status = bot.result("sendMessage", chat, text="Fetching")

    bot.result(
        "editMessageMedia",
        chat,
        message_id=status["message_id"],
        media={"type": "video", "media": "attach://clip", "caption": "Title"},
        files={"clip": media["video"]},
    )

    [message] = chat.messages()
    assert (message.kind, message.text, message.earlier[0].text) == ("video", "Title", "Fetching")
    assert list(chat.calls("editMessageMedia")[0].uploads) == ["clip"]


def test_an_album_arrives_whole_or_not_at_all(bot, chat, media):
    items = [{"type": "video", "media": f"attach://{name}"} for name in "ab"]
    files = {"a": media["video"], "b": media["video"]}

    bot.refusal("sendMediaGroup", chat, media=items[:1], files=files)
    bot.refusal("sendMediaGroup", chat, media=items, files=files | {"b": media["silent"]})
    album = bot.result("sendMediaGroup", chat, media=items, files=files)

    assert [message.payload for message in chat.messages()] == album
    assert album[0]["media_group_id"] == album[1]["media_group_id"]


def test_an_inline_message_takes_a_file_id_but_no_upload(telegram, bot, chat, media):
    files = {"video": media["video"]}
    file_id = bot.result("sendVideo", chat, files=files)["video"]["file_id"]
    query = chat.inline_query("example.com/v")
    placeholder = {
        "type": "article",
        "id": "1",
        "title": "Fetch",
        "input_message_content": {"message_text": "Fetching"},
        "reply_markup": {"inline_keyboard": [[{"text": "Go", "callback_data": "go"}]]},
    }
    query_id = telegram.updates()[0]["inline_query"]["id"]
    bot.result("answerInlineQuery", inline_query_id=query_id, results=[placeholder])
    query.choose()
    target = {
        "inline_message_id": telegram.updates()[1]["chosen_inline_result"]["inline_message_id"]
    }

    upload = {"type": "video", "media": "attach://video"}
    assert "inline" in bot.refusal("editMessageMedia", media=upload, files=files, **target)
    assert bot.result("editMessageMedia", media=upload | {"media": file_id}, **target) is True
    assert chat.messages()[-1].kind == "video"


def test_each_kind_of_file_is_answered_as_the_reference_says(telegram, bot, chat, media):
    for kind, name in [
        ("video", "video"),
        ("video", "silent"),
        ("audio", "video"),
        ("document", "video"),
    ]:
        files = {kind: media[name], "thumbnail": media["small"]}
        bot.result(f"send{kind.title()}", chat, files=files, caption="example.com")

    assert [problems_with_answer(call) for call in telegram.calls()] == [[]] * 4


def test_a_start_time_belongs_to_the_message_and_not_to_the_file(bot, chat, media):
    first = bot.result("sendVideo", chat, files={"video": media["video"]}, start_timestamp=1)
    item = {"type": "video", "media": first["video"]["file_id"]}
    bot.result("sendMediaGroup", chat, media=[item, item | {"start_timestamp": 2}])
    status = {"message_id": bot.result("sendMessage", chat, text="Fetching")["message_id"]}
    bot.result("editMessageMedia", chat, media=item | {"start_timestamp": 3}, **status)

    starts = [message.payload["video"].get("start_timestamp") for message in chat.messages()]
    assert starts == [1, None, 2, 3]


@pytest.mark.parametrize(
    ("name", "cleaned"),
    [
        ("Котики (2).mp4", "Котики (2).mp4"),
        ("नमस्ते.mp4", "नमसत.mp4"),
        ("..a:b🎬c? .mp4", "a b c.mp4"),
        ("a" * 64 + " 2.mp4", "a" * 64 + ".mp4"),
        ("❤️❤️.mp4", "mp4"),
        ("folder/README", "README"),
    ],
)
def test_a_file_name_is_cleaned(name, cleaned):
    assert cleaned_name(name) == cleaned


def test_a_file_whose_stem_is_cleaned_away_has_no_type(bot, chat):
    document = bot.result("sendDocument", chat, files={"document": ("❤️.mp4", b"a")})["document"]

    assert (document["file_name"], document.get("mime_type")) == ("mp4", None)
