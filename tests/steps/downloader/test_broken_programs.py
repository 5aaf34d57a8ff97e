"""What users and the operator see while ffmpeg cannot start, and after the cure."""

from tests.support.chats import ask, only_text, press, videos
from tests.support.programs import NO_LIBRARY, programs

__all__ = ["programs"]


def test_a_post_is_fetched_once_and_arrives_at_once_after_the_cure(bot, site, programs):
    items = site.video("First"), site.video("Second")
    post = site.post("Both", *items)
    programs.replace("ffmpeg", NO_LIBRARY)

    chat = ask(bot, post)

    assert "(ref " in only_text(chat)
    assert [it.downloads for it in items] == [1, 0]
    programs.mend()
    press(bot, chat, chat.bot_messages()[-1], "Retry")
    bot.run()
    assert len(videos(chat)) == 2


def test_a_later_request_does_not_get_the_failure(bot, site, programs):
    link = site.video("Cats")
    programs.replace("ffprobe", None)
    assert not videos(ask(bot, link))

    programs.mend()

    assert videos(ask(bot, link))
