"""What the bot sees of the messages that people write, quote and forward."""

URL = "https://example.com/v"


def last_message(telegram):
    return telegram.updates()[-1]["message"]


def test_a_rich_message_has_blocks_and_no_text(telegram, chat):
    blocks = [{"type": "paragraph", "text": {"type": "url", "text": "this", "url": URL}}]

    chat.send_rich(blocks)

    assert last_message(telegram)["rich_message"] == {"blocks": blocks}
    assert "text" not in last_message(telegram)


def test_a_reply_to_another_chat_quotes_its_text_without_marking_links(telegram, chat):
    spoiler = {"type": "spoiler", "offset": 3, "length": len(URL)}
    post = telegram.channel().send(f"😀 {URL}", entities=[spoiler], preview_url=URL)

    chat.send("look", external_reply=post)
    whole = last_message(telegram)
    chat.send("look", external_reply=post, quote="example.com")

    assert whole["quote"] == {"text": post.text, "position": 0, "entities": [spoiler]}
    assert whole["external_reply"]["link_preview_options"] == {"url": URL}
    assert "reply_to_message" not in whole
    assert last_message(telegram)["quote"] == {
        "text": "example.com",
        "position": 11,
        "entities": [{"type": "spoiler", "offset": 0, "length": 11}],
        "is_manual": True,
    }


def test_each_file_of_a_users_album_is_an_update_of_its_own(telegram, chat):
    video = chat.send_file("video", URL, album_id="7")
    chat.send_file("photo", album_id="7")

    first, second = (update["message"] for update in telegram.updates())
    assert first["media_group_id"] == second["media_group_id"]
    assert (first["caption_entities"][0]["type"], "caption" in second) == ("url", False)
    assert chat.edit(video, "other").kind == "video"


def test_a_forward_shows_hides_or_drops_its_sender_and_loses_its_buttons(telegram, bot, chat):
    keyboard = {"inline_keyboard": [[{"text": "Go", "callback_data": "go"}]]}
    bot.result("sendMessage", chat, text=URL, reply_markup=keyboard)
    [ours], group = chat.messages(), telegram.group()

    shown, hidden, dropped = (
        group.forward(ours, sender=it) for it in ("shown", "hidden", "dropped")
    )

    assert shown.payload["forward_origin"]["sender_user"]["id"] == telegram.bot.id
    assert hidden.payload["forward_origin"]["sender_user_name"] == telegram.bot.first_name
    assert "forward_origin" not in dropped.payload
    assert (dropped.entities, dropped.buttons, dropped.from_bot) == (ours.entities, {}, False)
    assert chat.forward(shown).payload["forward_origin"] == shown.payload["forward_origin"]
