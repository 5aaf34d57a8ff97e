"""Photos, alone and in albums."""

import struct

from tests.support.bot_api import problems_with_answer, problems_with_call

KEYBOARD = {"inline_keyboard": [[{"text": "Go", "callback_data": "go"}]]}


def jpeg(width, height, size_bytes=0):
    """Only a header, which is all that the simulator reads."""
    header = b"\xff\xd8\xff\xc0" + struct.pack(">HBHH", 17, 8, height, width)
    return "a.jpg", header.ljust(size_bytes, b"\0")


def attached(**kinds):
    return [{"type": kind, "media": f"attach://{name}"} for name, kind in kinds.items()]


def test_a_photo_is_kept_whole_and_resent_by_its_id(telegram, bot, chat, media):
    sent = bot.result("sendPhoto", chat, files={"photo": media["small"]}, has_spoiler=True)
    file_id = sent["photo"][-1]["file_id"]
    bot.result("sendPhoto", chat, photo=file_id)

    first, second = chat.messages()
    assert (first.kind, second.kind) == ("photo", "photo")
    assert second.path.read_bytes() == media["small"][1]
    assert ["has_media_spoiler" in it.payload for it in (first, second)] == [True, False]
    assert "type Photo as Document" in bot.refusal("sendDocument", chat, document=file_id)
    for call in telegram.calls("sendPhoto"):
        assert problems_with_call(call) + problems_with_answer(call) == []


def test_the_answer_lists_a_photos_sizes_up_to_2560_pixels(bot, chat):
    def sizes(width, height):
        sent = bot.result("sendPhoto", chat, files={"photo": jpeg(width, height)})
        return [(size["width"], size["height"]) for size in sent["photo"]]

    assert sizes(200, 400) == [(45, 90), (160, 320), (200, 400)]
    assert sizes(6000, 3000) == [(90, 45), (320, 160), (800, 400), (1280, 640), (2560, 1280)]


def test_a_photo_is_refused_just_past_each_of_telegrams_limits(bot, chat, media):
    for accepted, refused, reason in [
        (jpeg(9, 9, 10_485_760), jpeg(9, 9, 10_485_761), "too big for a photo"),
        (jpeg(5000, 5000), jpeg(5000, 5001), "PHOTO_INVALID_DIMENSIONS"),
        (jpeg(100, 2000), jpeg(100, 2001), "PHOTO_INVALID_DIMENSIONS"),
        (media["small"], media["video"], "IMAGE_PROCESS_FAILED"),
    ]:
        bot.result("sendPhoto", chat, files={"photo": accepted})
        assert reason in bot.refusal("sendPhoto", chat, files={"photo": refused})


def test_an_album_mixes_photos_with_videos_and_uploads_with_ids(bot, chat, media):
    files = {"a": media["small"], "b": media["video"]}
    known = bot.result("sendPhoto", chat, files={"photo": media["wide"]})["photo"][-1]["file_id"]
    items = [*attached(a="photo", b="video"), {"type": "photo", "media": known}]

    bot.result("sendMediaGroup", chat, media=items, files=files)

    assert [message.kind for message in chat.messages()[1:]] == ["photo", "video", "photo"]
    mixed = attached(a="photo", b="document")
    assert "can't be mixed" in bot.refusal("sendMediaGroup", chat, media=mixed, files=files)
    edit = {"message_id": chat.messages()[-1].id, "media": mixed[1], "files": files}
    assert "in the album" in bot.refusal("editMessageMedia", chat, **edit)


def test_one_bad_or_forbidden_photo_refuses_a_whole_album(telegram, bot, media):
    group, items = telegram.group(), attached(a="video", b="photo")

    def refusal(photo):
        files = {"a": media["video"], "b": photo}
        return bot.refusal("sendMediaGroup", group, media=items, files=files)

    assert '#2 with the error message "PHOTO_INVALID_DIMENSIONS"' in refusal(jpeg(1, 21))
    group.deny("photo")
    assert "not enough rights to send photos" in refusal(media["small"])
    assert group.messages() == []


def test_a_text_message_can_become_a_photo_with_a_button(telegram, bot, chat, media):
    bot.result("sendChatAction", chat, action="upload_photo")
    status = {"message_id": bot.result("sendMessage", chat, text="Fetching")["message_id"]}
    photo = {"media": attached(a="photo")[0], "files": {"a": media["small"]}}

    bot.result("editMessageMedia", chat, reply_markup=KEYBOARD, **status, **photo)
    chat.press(chat.wait_for_message(kind="photo"), "Go")

    press = telegram.updates()[-1]["callback_query"]
    assert (press["data"], press["message"]["photo"][-1]["width"]) == ("go", 64)


def test_a_known_photo_can_be_an_inline_result(telegram, bot, chat, media):
    file_id = bot.result("sendPhoto", chat, files={"photo": media["small"]})["photo"][-1]["file_id"]
    query = chat.inline_query("example.com/p")

    bot.result(
        "answerInlineQuery",
        inline_query_id=telegram.updates()[0]["inline_query"]["id"],
        results=[{"type": "photo", "id": "1", "photo_file_id": file_id}],
    )

    assert query.choose().path.read_bytes() == media["small"][1]
