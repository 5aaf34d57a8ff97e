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
