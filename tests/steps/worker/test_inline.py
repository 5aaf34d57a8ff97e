import pytest

from tests.support.chats import ask, member, press, uploads, videos


@pytest.fixture
def storage(bot, telegram):
    channel = telegram.channel()
    bot.configure(StorageChatId=channel.id)
    return channel


@pytest.fixture
def group(telegram):
    return telegram.group()


def type_in(bot, chat, text, **options):
    query = chat.inline_query(text, **options)
    bot.run("updates")
    return query


def shown(chat):
    return [(message.kind, message.text) for message in chat.messages()]


def test_a_known_video_is_offered_at_once_and_not_answered_again(bot, group, site):
    video = site.video("Cats")
    ask(bot, video)
    type_in(bot, group, video.url).choose()
    bot.run()

    assert shown(group) == [("video", "Cats")]


def test_a_placeholder_turns_into_the_video_and_typing_fetches_nothing(bot, group, site, storage):
    video = site.video("Cats")
    type_in(bot, group, video.url[:-3])
    query = type_in(bot, group, video.url)
    bot.run()
    assert video.requests == []

    query.choose()
    bot.skip(minutes=2)
    bot.run()
    assert shown(group) == [("video", "Cats")]
    assert group.messages()[0].path.read_bytes() == video.files["Cats.mp4"]
    assert len(uploads(storage)) == 1


def test_the_button_starts_a_choice_that_was_never_reported(bot, group, site, storage):
    placeholder = type_in(bot, group, site.video("Cats").url).choose(reported=False)
    (label,) = placeholder.buttons
    assert "Only the person" in press(bot, group, placeholder, label, by=member(bot, group))
    assert [press(bot, group, placeholder, label) for _ in range(2)] == [None, "Please wait…"]

    bot.run()
    assert (shown(group), len(videos(storage))) == ([("video", "Cats")], 1)


def test_an_inline_job_shares_its_users_lanes_but_not_their_chats_line(
    bot, telegram, site, storage
):
    chat = telegram.private_chat()
    chat.send(" ".join(site.video("Earlier").url for _ in range(3)))
    type_in(bot, chat, site.video("Cats").url).choose()
    bot.run("updates")

    for queue, is_shared in (("downloads", True), ("outbound", False)):
        *earlier, inline = (it.group for it in bot.queued if it.queue == queue)
        assert (inline in earlier) is is_shared


def test_a_failure_is_told_in_the_placeholder_and_can_be_retried(bot, group, site, storage):
    type_in(bot, group, site.video("Cats").fail(404, times=1).url).choose()
    bot.run()
    (failure,) = group.messages()
    assert "not found" in failure.text

    group.press(failure, "Retry")
    bot.run()
    assert shown(group) == [("video", "Cats")]


def test_a_broken_storage_chat_is_not_met_with_silence(bot, group, site, storage):
    storage.block_bot()
    type_in(bot, group, site.video("Cats").url).choose()
    bot.run()

    assert "wouldn't take it" in group.messages()[0].text


@pytest.mark.parametrize("text", ["", "cats", "https://", "https://exa", "example.com"])
def test_what_is_not_yet_a_link_gets_no_result(bot, group, storage, text):
    assert type_in(bot, group, text).wait_for_results() == []


def test_a_stranger_gets_nothing_even_right_after_an_admin(bot, telegram, group, site):
    video = site.video("Cats")
    ask(bot, video)
    bot.configure(Access="allowlist", AdminIds=group.user.id)

    assert len(type_in(bot, group, video.url).wait_for_results()) == 1
    assert type_in(bot, group, video.url, by=member(bot, group)).wait_for_results() == []


def test_a_forged_button_cannot_put_another_video_in_a_message(bot, group, site, storage):
    placeholder, other = type_in(bot, group, site.video("Cats").url).choose(), member(bot, group)
    (result,) = type_in(bot, group, site.video("Ads").url, by=other).wait_for_results()
    group.press(placeholder, by=other, data=f"start:{result['id']}:0")
    bot.run()

    assert shown(group) == [("video", "Cats")]


def test_a_file_id_that_stopped_working_heals(bot, telegram, group, site, storage):
    video = site.video("Cats")
    (first,) = ask(bot, video).bot_messages()
    telegram.revoke_file(first.payload["video"]["file_id"])
    type_in(bot, group, video.url).choose()
    bot.run()

    assert shown(group) == [("video", "Cats")]


def test_options_beside_an_inline_link_are_heeded(bot, group, site, storage):
    type_in(bot, group, f"{site.video('Cats').url} 0:01-0:02").choose()
    bot.run()

    assert group.messages()[0].payload["video"]["duration"] == 1


def test_delete_removes_an_inline_video_or_says_why_not(bot, group, site):
    video = site.video("Cats")
    ask(bot, video)
    type_in(bot, group, video.url).choose()
    (inline,) = group.messages()
    group.send("/delete", reply_to=inline, by=member(bot, group))
    group.send("/delete", reply_to=inline)
    bot.run()
    not_yours, no_right = (it.text for it in group.messages() if it.kind == "text" and it.from_bot)
    assert ("Only the person" in not_yours, "as an admin" in no_right) == (True, True)

    group.promote_bot()
    group.send("/delete", reply_to=inline)
    bot.run()
    assert inline not in group.messages()
