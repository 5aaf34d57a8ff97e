"""The menus of playlists and channels, through the sites' real extractors."""

from tests.support.chats import ask, titles
from tests.support.stand_ins.soundcloud import SoundCloud
from tests.support.stand_ins.tiktok import TikTok
from tests.support.stand_ins.youtube import YouTube


def labels(chat):
    (menu,) = chat.bot_messages()
    return list(menu.buttons)


def test_a_playlist_gives_a_menu_of_ten_from_one_page_and_without_cookies(bot, web, log_in):
    youtube = YouTube(web)
    videos = [youtube.video(f"Episode {number:02}") for number in range(1, 13)]
    log_in("youtube.com", "SID", "members-session")
    chat = ask(bot, youtube.playlist(*videos))

    assert len(labels(chat)) == 11
    assert [it.path for it in web.requests] == ["/playlist", "/youtubei/v1/browse"]
    assert not any("SID" in it.cookies for it in web.requests)

    chat.press(chat.bot_messages()[0], labels(chat)[1])
    bot.run()
    assert titles(chat) == ["Episode 02"]


def test_all_of_a_channel_arrives_in_order(bot, web):
    youtube = YouTube(web)
    chat = ask(bot, youtube.channel(youtube.video("New"), youtube.video("Old")))
    assert web.asked(r".*(googlevideo|/watch|/player).*") == []

    chat.press(chat.bot_messages()[0], "All")
    bot.run()
    assert titles(chat) == ["New", "Old"]


def test_a_profile_that_never_ends_is_read_for_a_bounded_number_of_requests(bot, web):
    tiktok = TikTok(web)
    tiktok.video("Dance")
    tiktok.slideshow(100)
    chat = ask(bot, tiktok.profile())

    assert labels(chat) == ["1. Dance", "2. Slides", "All"]
    assert len(web.requests) <= 15


def test_a_set_offers_its_tracks(bot, web):
    soundcloud = SoundCloud(web)
    tracks = [soundcloud.track("One"), soundcloud.track("Two")]
    chat = ask(bot, soundcloud.set(*tracks))

    assert len(labels(chat)) == 3
    assert not any(track.file.requests for track in tracks)
