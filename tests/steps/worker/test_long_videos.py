import pytest

from tests.support.chats import ask, member, only_text, press, seen
from tests.support.media import H264, INDEX_FIRST, make


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    """Twenty-one minutes, in a few frames."""
    path = tmp_path_factory.mktemp("long") / "film.mp4"
    picture, sound = "testsrc2=size=32x32:rate=1/10", "anullsrc=r=8000:cl=mono"
    options = f"{H264} -c:a aac {INDEX_FIRST}"
    return make(path, options, seconds=1260, picture=picture, sound=sound)


@pytest.fixture
def asked(bot, telegram, site, film):
    """A plain file says nothing of its length, so the question comes after the download."""
    group = telegram.group()
    requester = member(bot, group)
    group.send(site.file(film, "Film.mp4").url, by=requester)
    bot.run()
    assert "min long" in only_text(group)
    return group, requester, group.bot_messages()[0]


def test_anyone_may_accept_and_whoever_declines_after_is_told(bot, asked):
    group, requester, question = asked
    other = member(bot, group)
    assert press(bot, group, question, "Accept", by=other) is None
    assert press(bot, group, question, "Accept", by=other) == "Please wait…"
    assert "on its way" in press(bot, group, question, "Decline", by=requester)

    bot.run()
    assert seen(group) == [("video", "Film")]


@pytest.mark.parametrize("by_admin", [False, True])
def test_only_the_requester_or_an_admin_may_decline(bot, asked, by_admin):
    group, requester, question = asked
    assert "Only the person" in press(bot, group, question, "Decline", by=member(bot, group))
    assert press(bot, group, question, "Decline", by=group.user if by_admin else requester) is None
    assert "declined" in press(bot, group, question, "Accept", by=member(bot, group))

    bot.run()
    assert seen(group) == []


def test_the_question_expires_after_six_hours(bot, asked):
    group, _, question = asked
    bot.skip(hours=6)
    assert "no longer works" in press(bot, group, question, "Accept")

    bot.run()
    assert "in six hours" in only_text(group)


def test_where_the_site_gives_the_length_nothing_is_fetched_before_the_answer(bot, telegram, site):
    group, stream = telegram.group(), site.hls("Film")
    playlist = stream.files["Film.m3u8"]
    stream.files["Film.m3u8"] = playlist.replace(b"#EXTINF:1.", b"#EXTINF:500.")
    group.send(stream.url)
    bot.run()
    assert "25 min long" in only_text(group)
    assert not any(request.is_download for request in stream.requests)

    stream.files["Film.m3u8"] = playlist  # A stream must be as long as its playlist says.
    group.press(group.bot_messages()[0], "Accept")
    bot.run()
    assert seen(group) == [("video", "Film")]


def test_a_private_chat_is_not_asked_but_a_group_is_even_for_a_known_video(bot, site, film):
    link, group = site.file(film, "Film.mp4"), bot.telegram.group()
    assert seen(ask(bot, link)) == [("video", "Film")]

    group.send(link.url)
    bot.run()
    assert "min long" in only_text(group)


def test_the_scheduler_ends_a_question_that_nobody_answers(bot, asked):
    group = asked[0]
    for hours, said in ((5, "min long"), (1.1, "in six hours")):
        bot.skip(hours=hours)
        bot.tick()
        bot.run()
        assert said in only_text(group)


def test_a_question_can_be_accepted_after_its_group_was_upgraded(bot, telegram, site, film):
    group = telegram.group(basic=True)
    group.send(site.file(film, "Film.mp4").url)
    supergroup = group.upgrade()
    bot.run()
    supergroup.press(supergroup.bot_messages()[0], "Accept")
    bot.run()

    assert seen(supergroup) == [("video", "Film")]
