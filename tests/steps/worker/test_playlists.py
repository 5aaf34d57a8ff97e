from tests.support.chats import ask, ask_in_group, member, press, seen, titles
from tests.support.samples import feed


def podcast(site, count):
    episodes = {f"Episode {it}": site.video(f"E{it}") for it in range(1, count + 1)}
    return feed(site, episodes), [*episodes.values()]


def test_a_feed_gives_a_menu_of_ten_and_fetches_only_what_is_pressed(bot, site):
    link, episodes = podcast(site, 12)
    chat = ask(bot, link)
    (menu,) = chat.bot_messages()
    assert [*menu.buttons] == [*(f"{it}. Episode {it}" for it in range(1, 11)), "All"]

    press(bot, chat, menu, "2. Episode 2")
    bot.run()
    assert titles(chat) == ["Episode 2"]
    assert [it for it in episodes if it.requests] == [episodes[1]]


def test_all_is_admitted_within_the_quota_and_another_member_can_have_the_rest(bot, site):
    bot.configure(DailyLinks=3)
    link, _ = podcast(site, 3)
    assert seen(ask_in_group(bot, link)) == []
    group = ask_in_group(bot, f"/video {link.url}")
    (menu,) = group.bot_messages()

    for _ in range(6):
        assert "today's limit" in press(bot, group, menu, "All")
        bot.run()
    assert titles(group) == ["Episode 1", "Episode 2"]

    assert press(bot, group, menu, "All", by=member(bot, group)) is None
    bot.run()
    assert titles(group) == ["Episode 1", "Episode 2", "Episode 3"]


def test_a_press_from_another_chat_or_past_the_list_does_nothing(bot, site):
    link, (episode,) = podcast(site, 1)
    chat, other = ask(bot, link), ask(bot, "/help")
    data = chat.bot_messages()[0].buttons["All"]["callback_data"]

    for place, forged in ((other, data), (chat, data[:-1] + "7")):
        assert "no longer works" in press(bot, place, place.bot_messages()[0], data=forged)
    bot.run()
    assert episode.requests == []


def test_a_subscriber_cannot_make_the_bot_post_in_a_channel(bot, telegram, site):
    (link, _), channel = podcast(site, 1), telegram.channel()
    channel.send(f"/video {link.url}")
    bot.run()
    (menu,) = channel.bot_messages()

    assert "Only an admin" in press(bot, channel, menu, "All", by=telegram.user())
    assert press(bot, channel, menu, "All") is None
