import pytest

from tests.support.chats import ask, only_text, seen, uploads
from tests.support.media import make, streams


def codecs(message):
    return [
        it["codec_name"] for it in streams(message.path) if not it["disposition"]["attached_pic"]
    ]


def test_audio_gives_only_the_sound(bot, site):
    (audio,) = ask(bot, f"/audio {site.video('Cats').url}").bot_messages()

    assert codecs(audio) == ["aac"]
    assert (audio.payload["audio"]["title"], audio.payload["audio"]["duration"]) == ("Cats", 3)


def test_a_link_to_sound_alone_arrives_as_audio(bot, site, tmp_path):
    song = site.file(make(tmp_path / "song.ogg", "-c:a libopus", picture=None), "Song.ogg")

    assert seen(ask(bot, song)) == [("audio", "Song")]


def test_a_clip_has_exactly_the_frames_of_its_range(bot, site):
    (clip,) = ask(bot, f"/clip {site.video('Cats').url} 0.5-1.7").bot_messages()

    assert streams(clip.path)[0]["nb_frames"] == "12"


def test_file_gives_the_untouched_original(bot, site, tmp_path):
    original = make(tmp_path / "film.mkv", "-c:v mpeg4 -c:a flac")
    (document,) = ask(bot, f"/file {site.file(original, 'Film.mkv').url}").bot_messages()

    assert document.payload["document"]["file_name"] == "Film.mkv"
    assert document.path.read_bytes() == original.read_bytes()


def test_each_variant_works_as_a_reply_and_is_cached_apart(bot, telegram, site):
    video, chats = site.video("Cats"), [telegram.private_chat(), telegram.group()]
    for chat in chats:
        link = chat.send(video.url)
        for command in ("/audio", "/clip 1-2", "/clip 0:00-0:02", "/file"):
            chat.send(command, reply_to=link)
        bot.run()
        assert [kind for kind, _ in seen(chat)] == ["video", "audio", "video", "video", "document"]

    first, second = ([it.path.read_bytes() for it in chat.bot_messages()] for chat in chats)
    assert first == second
    assert uploads(chats[1]) == []


@pytest.mark.parametrize(
    "text", ["/clip {}", "/clip {} 9-3", "/clip {} soon", "/clip 1-2", "/audio"]
)
def test_a_command_that_lacks_something_says_how_to_use_it(bot, site, text):
    video = site.video("Cats")

    assert f"Send {text.split()[0]} with a link" in only_text(ask(bot, text.format(video.url)))
    assert video.requests == []


def test_a_clip_past_the_end_is_explained(bot, site):
    assert "ends before" in only_text(ask(bot, f"/clip {site.video('Cats').url} 1m-2m"))
