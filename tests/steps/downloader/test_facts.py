"""What the downloader makes of each kind of request, and what it learns for the buttons."""

from datetime import timedelta

import pytest

from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.media.files import Kind
from clipferry.domain.media.specs import END_SECONDS, Clip, Form, Variant
from clipferry.steps.downloader.dry_run import DryRun, try_link
from tests.support import media, samples
from tests.support.chats import ask, ask_in_group, seen


@pytest.fixture
def made(bot):
    def made(link, **variant):
        dry_run = DryRun(url=link.url, variant=Variant(**variant))
        result = try_link(bot.downloader, dry_run, bot.now() + timedelta(minutes=1))
        if result.failure:
            raise VideoUnavailable(result.failure)
        return result.media

    return made


def files(result):
    return [(it.kind, it.name) for it in result.files]


def test_an_image_link_is_a_photo_or_its_original(made, site):
    link = samples.image(site, "❤️", extension="png")
    shown, original = made(link), made(link, form=Form.FILE)

    assert files(shown) + files(original) == [
        (Kind.PHOTO, "photo.jpg"),
        (Kind.DOCUMENT, "photo.png"),
    ]
    assert all(it.is_image_link and it.files[0].is_photo for it in (shown, original))


def test_a_gif_is_a_photo_only_if_it_stands_still(made, site, tmp_path):
    still = made(site.file(samples.picture("gif"), "Still.gif"))
    moving = made(site.file(media.make(tmp_path / "a.gif", "", sound=None), "Moving.gif"))

    assert (files(still), still.is_image_link) == ([(Kind.PHOTO, "Still.jpg")], True)
    assert (files(moving), moving.is_image_link) == ([(Kind.ANIMATION, "Moving.mp4")], False)


def test_a_gif_can_be_made_of_an_animated_picture(made, site, tmp_path):
    link = site.file(
        media.make(tmp_path / "a.apng", "", seconds=1, size="32x32", sound=None), "Moving.png"
    )
    result = made(link, form=Form.GIF, clip=Clip(start_seconds=0, end_seconds=30))

    assert files(result) == [(Kind.ANIMATION, "Moving.mp4")]


def test_a_groups_image_link_is_not_fetched_and_spoils_no_private_request(bot, site):
    link = samples.image(site)

    assert seen(ask_in_group(bot, link)) == []
    assert "put" not in bot.effects
    assert [kind for kind, _ in seen(ask(bot, link))] == ["photo"]
    assert "put" in bot.effects


def test_a_video_tells_of_its_subtitles_which_arrive_under_their_language(made, site):
    link = samples.subtitled_page(site, "Talk", ["en-GB"])
    video = made(link)

    assert (video.has_subtitles, video.is_mute, video.sharper_side_pixels) == (True, False, 0)
    assert files(made(link, form=Form.SUBTITLES, language="eng")) == [
        (Kind.DOCUMENT, "Talk.en-gb.srt")
    ]


def test_a_smaller_quality_tells_of_the_sharper_one_and_may_be_a_file(made, site, tmp_path):
    film = media.make(tmp_path / "Film.mp4", size="320x180", sound=None)
    result = made(site.file(film, "Film.mp4"), max_side_pixels=144, is_document=True)

    assert files(result) == [(Kind.DOCUMENT, "Film.mp4")]
    assert (result.sharper_side_pixels, result.is_mute, result.has_subtitles) == (180, True, False)


def test_a_gif_fetches_no_sound_and_a_sound_makes_none(made, site):
    link, gif = site.dash("Film"), {"form": Form.GIF, "clip": Clip(start_seconds=0, end_seconds=30)}

    assert files(made(link, **gif)) == [(Kind.ANIMATION, "Film.mp4")]
    assert not any(it.name.endswith("-1.m4s") for it in link.requests)
    with pytest.raises(VideoUnavailable, match=Reason.NO_PICTURE):
        made(site.file(b"ID3", "song.mp3"), **gif)


@pytest.mark.parametrize("kind", ["video", "hls", "dash"])
def test_a_clip_may_run_to_the_end(made, site, kind):
    result = made(getattr(site, kind)("Film"), clip=Clip(start_seconds=1, end_seconds=END_SECONDS))

    assert result.duration_seconds == pytest.approx(2, abs=0.2)
