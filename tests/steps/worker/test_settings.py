from clipferry.domain.links.sites import VIDEO_SITES
from tests.support.chats import member, only_text, press, seen, titles, videos
from tests.support.media import make


def choose(bot, chat, *labels):
    chat.send("/settings")
    bot.run()
    for label in labels:
        chat.press(chat.bot_messages()[-1], label)
        bot.run()
    menu = chat.bot_messages()[-1]
    chat.delete(menu)
    return menu


def test_quality_caps_the_shorter_side_for_that_chat_alone(bot, telegram, site, tmp_path):
    link = site.file(make(tmp_path / "film.mp4", size="400x720", seconds=0.3), "Film.mp4")
    chat, other = telegram.private_chat(), telegram.private_chat()
    choose(bot, chat, "Quality: 1080p", "Quality: 720p", "Quality: 480p")
    for place in (chat, other):
        place.send(link.url)
    bot.run()

    assert [videos(it)[0].payload["video"]["width"] for it in (chat, other)] == [360, 400]


def test_captions_can_be_switched_off(bot, telegram, site):
    chat = telegram.private_chat()
    assert "Captions: off" in choose(bot, chat, "Captions: on").buttons
    chat.send(site.video("Cats").url)
    bot.run()

    assert seen(chat) == [("video", "")]


def test_adult_content_is_refused_in_a_group_until_it_is_allowed(bot, telegram, site):
    page, group = site.page("Adult"), telegram.group()
    label = b'<meta name="rating" content="RTA-5042-1996-1400-1577-RTA">'
    page.files["index.html"] = page.files["index.html"].replace(b"<head>", b"<head>" + label)
    group.send(page.url)
    bot.run()
    assert "adult content" in only_text(group)
    assert page.downloads == 0

    choose(bot, group, "Adult content: off")
    group.send(page.url)
    bot.run()
    assert titles(group) == ["Adult"]


def test_error_lines_can_be_switched_off(bot, telegram, site):
    group = telegram.group()
    choose(bot, group, "Error lines: on")
    group.send(site.status(404).url)
    bot.run()

    assert seen(group) == []


def test_links_can_wait_for_a_command(bot, telegram, site):
    group = telegram.group()
    choose(bot, group, "Links without a command: on")
    link = group.send(site.video("Cats").url)
    bot.run()
    assert seen(group) == []

    group.send("/video", reply_to=link)
    bot.run()
    assert titles(group) == ["Cats"]


def test_only_a_groups_admins_may_see_or_change_its_settings(bot, telegram):
    group = telegram.group()
    someone = member(bot, group)
    group.send("/settings", by=someone)
    group.send("/settings", anonymous=True)
    bot.run()
    refusal, menu = group.bot_messages()

    assert refusal.text == press(bot, group, menu, "Captions: on", by=someone)
    assert "Captions: on" in choose(bot, group).buttons


def test_a_double_tap_changes_a_setting_once(bot, telegram):
    chat = telegram.private_chat()
    chat.send("/settings")
    bot.run()
    (menu,) = chat.bot_messages()
    toasts = [press(bot, chat, menu, "Quality: 1080p") for _ in range(2)]
    bot.run()

    assert toasts == [None, "Please wait…"]
    assert len(chat.calls("editMessageText")) == 1
    assert "Quality: 720p" in chat.bot_messages()[0].buttons


def test_a_site_that_is_off_is_fetched_only_on_command(bot, telegram, site, monkeypatch):
    monkeypatch.setitem(VIDEO_SITES, "youtube.com", ("127.0.0.1",))
    group, video = telegram.group(), site.video("Cats")
    assert "youtube.com: off" in choose(bot, group, "Sites", "youtube.com: on").buttons
    group.send(video.url)
    bot.run()
    assert (group.calls("setMessageReaction"), video.requests) == ([], [])

    group.send(f"/video {video.url}")
    bot.run()
    assert titles(group) == ["Cats"]


def test_a_bare_link_is_replaced_only_once_its_video_has_arrived(bot, telegram, site):
    group, url = telegram.group(telegram.user("Sharer")), site.video("Cats").url
    group.promote_bot()
    choose(bot, group, "Replace bare links: off", "Captions: on")
    bare, reworded = group.send(url), group.send(url)
    kept = [group.send(it) for it in (f"look {url}", site.status(404).url, f"/other {url}")]
    bot.run("updates")
    group.edit(reworded, f"{url} is great")
    bot.run("updates")
    assert bare in group.messages()
    bot.run()

    written = [it.id for it in group.messages() if not it.from_bot][1:]
    assert written == [it.id for it in (reworded, *kept)]
    assert titles(group) == ["Shared by Sharer", "", "", ""]
    assert (videos(group)[0].entities[0]["url"], videos(group)[0].reply_to_id) == (url, None)


def test_replacing_asks_for_the_right_and_works_as_before_without_it(bot, telegram, site):
    group = telegram.group()
    group.send("/settings")
    bot.run()
    assert "may delete" in press(bot, group, group.bot_messages()[0], "Replace bare links: off")
    link = group.send(site.video("Cats").url)
    bot.run()

    assert link in group.messages()
    assert [(it.text, it.reply_to_id) for it in videos(group)] == [("Cats", link.id)]


def test_a_bare_link_stays_if_its_video_cannot_stand_in_for_it(bot, telegram, site):
    forum, url = telegram.group(forum=True), site.video("Cats").url
    forum.promote_bot()
    choose(bot, forum, "Replace bare links: off")
    topic = forum.add_topic()
    forum.lose_topic(topic)
    lost = forum.send(url, topic_id=topic)
    bot.run()
    late = forum.send(url)
    bot.run("updates")
    bot.skip(hours=2)  # An edit by then would not have been read.
    bot.run()

    assert [it.reply_to_id for it in videos(forum)] == [lost.id, late.id]
    assert [it for it in (lost, late) if it not in forum.messages()] == []
