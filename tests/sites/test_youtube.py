import pytest

from tests.support.chats import ask, only_text, played, titles
from tests.support.stand_ins.youtube import YouTube

NOT_ON_THIS_APP = (
    "The following content is not available on this app.",
    "Watch on the latest version of YouTube.",
)


@pytest.fixture
def youtube(web):
    return YouTube(web)


def counts(measured):
    return [measured(name, site="youtube.com") for name in ("SiteBlocked", "ExtractorBroken")]


def test_a_shared_video_plays(bot, youtube):
    chat = ask(bot, youtube.video("Cats").share_url)

    assert (played(chat), titles(chat)) == ([("video", "h264+aac", 2)], ["Cats"])


def test_a_short_that_needs_the_players_challenge_solved_plays(bot, youtube):
    chat = ask(bot, youtube.video(needs_player=True).short_url)

    assert played(chat) == [("video", "h264+aac", 2)]


@pytest.mark.parametrize(
    "refusal",
    [
        ("UNPLAYABLE", "This content isn't available, try again later."),
        ("UNPLAYABLE", "Video unavailable", "This content isn't available, try again later."),
        ("UNPLAYABLE", "Video unavailable", "This content isn't available."),
        ("UNPLAYABLE", "Video unavailable", "This content isn\u2019t available."),
        (
            "LOGIN_REQUIRED",
            "Sign in to confirm you\u2019re not a bot",
            "This helps protect our community. Learn more",
        ),
    ],
    ids=["try later", "unavailable, try later", "unavailable", "curly apostrophe", "bot check"],
)
def test_a_ban_is_told_and_counted_as_a_block(bot, youtube, measured, refusal):
    chat = ask(bot, youtube.video().refuse(*refusal))

    assert "refuses this bot" in only_text(chat)
    assert counts(measured) == [[1], []]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda video: video.without_formats(),
        lambda video: video.without_urls(),
        lambda video: video.refuse("ERROR", *NOT_ON_THIS_APP),
    ],
    ids=["only storyboards", "no URLs", "not on this app"],
)
def test_an_answer_for_an_outdated_client_is_a_broken_extractor(bot, youtube, measured, spoil):
    chat = ask(bot, spoil(youtube.video()))

    assert "That site has changed" in only_text(chat)
    assert counts(measured) == [[], [1]]


def test_a_private_video_is_called_private(bot, youtube, measured):
    hint = "Sign in if you've been granted access to this video"
    chat = ask(bot, youtube.video().refuse("LOGIN_REQUIRED", "Private video", hint))

    assert "That video is private" in only_text(chat)
    assert counts(measured) == [[], []]


def test_a_channel_is_a_playlist(bot, youtube, measured):
    chat = ask(bot, youtube.channel())

    assert "That is a playlist" in only_text(chat)
    assert counts(measured) == [[], []]


def test_captions_arrive_as_an_srt_file_in_the_language_that_is_named(bot, youtube):
    video = youtube.video().with_captions(en="Good day", de="Guten Tag")
    (sent,) = ask(bot, f"/subs {video.url} de").bot_messages()

    assert sent.payload["document"]["file_name"].endswith(".srt")
    assert "Guten Tag" in sent.path.read_text()
    assert not any(file.requests for file in video.files)
