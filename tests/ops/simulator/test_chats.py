"""What sets some chats apart: slow mode, hidden members, direct messages and lost topics."""


def test_slow_mode_is_an_ordinary_429_that_spares_an_admin(telegram, bot):
    group = telegram.group()
    group.set_slow_mode(3600)
    telegram.set_clock(lambda: 0)
    bot.result("sendMessage", group, text="a")

    assert bot.call("sendMessage", group, text="a")["parameters"] == {"retry_after": 3600}
    group.add_member(telegram.bot, admin=True)
    bot.result("sendMessage", group, text="a")


def test_where_members_are_hidden_only_the_list_of_admins_answers(telegram, bot):
    group = telegram.group()
    group.hide_members()

    assert "CHAT_ADMIN_REQUIRED" in bot.refusal("getChatMember", group, user_id=group.user.id)
    assert [it["user"]["id"] for it in bot.result("getChatAdministrators", group)] == [
        group.user.id
    ]


def test_a_send_to_a_channels_direct_messages_must_name_its_topic(telegram, bot):
    chat = telegram.direct_messages()
    topic = chat.send("a").payload["direct_messages_topic"]

    assert "topic must be specified" in bot.refusal("sendMessage", chat, text="a")
    sent = bot.result("sendMessage", chat, text="a", direct_messages_topic_id=topic["topic_id"])
    assert sent["direct_messages_topic"] == topic


def test_a_reply_lands_in_a_topic_that_is_not_found_by_its_id(telegram, bot):
    forum = telegram.group(forum=True)
    forum.lose_topic(topic_id := forum.add_topic())
    reply = {"message_id": forum.send("a", topic_id=topic_id).id}

    assert "not found" in bot.refusal("sendMessage", forum, text="a", message_thread_id=topic_id)
    sent = bot.result("sendMessage", forum, text="a", reply_parameters=reply)
    assert sent["message_thread_id"] == topic_id


def test_an_album_to_a_user_who_blocked_the_bot_is_a_400(bot, chat):
    chat.block_bot()

    refusal = bot.refusal("sendMediaGroup", chat, media=[])
    assert refusal.startswith("400")
    assert '"USER_IS_BLOCKED"' in refusal


def test_a_users_message_in_a_group_is_deleted_only_with_the_right(telegram, bot):
    group = telegram.group()

    def can_delete():
        member = bot.result("getChatMember", group, user_id=telegram.bot.id)
        assert telegram.updates()[-1]["my_chat_member"]["new_chat_member"] == member
        is_deleted = bot.call("deleteMessage", group, message_id=group.send("a").id)["ok"]
        assert member.get("can_delete_messages", False) == is_deleted
        return is_deleted

    group.promote_bot(can_delete_messages=False)
    assert not can_delete()
    group.promote_bot()
    assert can_delete()
    group.demote_bot()
    assert not can_delete()


def test_an_inline_message_is_its_senders_and_shows_the_bot_in_a_reply(telegram, bot):
    group = telegram.group()
    query = group.inline_query("a")
    content = {"input_message_content": {"message_text": "a"}}
    bot.result(
        "answerInlineQuery",
        inline_query_id=telegram.updates()[0]["inline_query"]["id"],
        results=[{"type": "article", "id": "1", "title": "A", **content}],
    )

    replied = group.send("/delete", reply_to=query.choose()).payload["reply_to_message"]

    assert (replied["from"]["id"], replied["via_bot"]["id"]) == (group.user.id, telegram.bot.id)
    assert "can't be" in bot.refusal("deleteMessage", group, message_id=replied["message_id"])


def test_in_private_a_users_message_can_be_deleted_for_48_hours(bot, chat):
    recent, old = (chat.backdate(chat.send("a"), seconds=hours * 3600) for hours in (47, 48))

    bot.result("deleteMessage", chat, message_id=recent.id)

    assert "can't be deleted" in bot.refusal("deleteMessage", chat, message_id=old.id)
    assert chat.messages() == [old]
