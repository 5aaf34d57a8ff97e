import pytest

from tests.support.chats import ask, only_text, seen, uploads
from tests.support.media import ffmpeg, make, streams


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


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("01.mp3", "-metadata title=Песня -metadata artist=Band"),
        ("01.m4a", "-metadata title=Песня -metadata artist=Band"),
        ("01.ogg", "-c:a libopus -metadata TITLE=Песня -metadata ARTIST=Band"),
    ],
)
def test_a_direct_link_to_a_song_is_named_by_its_tags(bot, site, tmp_path, name, options):
    song = site.file(make(tmp_path / name, options, picture=None), name)

    (audio,) = (it.payload["audio"] for it in ask(bot, song).bot_messages())

    assert (audio["title"], audio["performer"]) == ("Песня", "Band")


def test_a_song_with_a_huge_tag_arrives_under_its_file_name(bot, site, tmp_path):
    tags, song = tmp_path / "tags.txt", tmp_path / "song.mp3"
    tags.write_text(f";FFMETADATA1\ntitle={'a' * 2_000_000}\n")
    ffmpeg("-i", tags, "-f", "lavfi", "-t", 1, "-i", "sine", song)

    assert seen(ask(bot, site.file(song, "Song.mp3"))) == [("audio", "Song")]


def test_a_playlist_saved_with_a_byte_order_mark_plays(bot, site):
    stream = site.hls("Film")
    stream.files["Film.m3u8"] = b"\xef\xbb\xbf" + stream.files["Film.m3u8"]

    assert seen(ask(bot, stream)) == [("video", "Film")]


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
