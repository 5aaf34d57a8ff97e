"""The site client and the transcoder in memory behave as yt-dlp and ffmpeg do."""

from datetime import timedelta

import pytest

from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.media.files import Fetched, Kind
from clipferry.domain.media.specs import MAX_PARTS, DownloadSpec, Form, Variant
from clipferry.steps.ports.errors import JobStopped
from tests.support.ports import SMALL_FILE_BYTES, side
from tests.support.sessions import PLENTY, fetch, resolve

__all__ = ["side"]


def session(side, url, work):
    def run():
        deadline = side.now() + timedelta(minutes=1)
        with side.sites.session(url, rules=(), folder=side.folder, deadline=deadline) as opened:
            return work(opened, resolve(opened))

    return side.run(run)


def prepare(side, form=Form.VIDEO, max_seconds=3600, check=None):
    return side.transcoder.prepare(
        Fetched((side.film(),)),
        DownloadSpec(variant=Variant(form=form), max_file_bytes=PLENTY),
        max_duration_seconds=max_seconds,
        check=check,
        folder=side.folder,
        deadline=side.now() + timedelta(minutes=1),
    )


def cut(side, max_parts):
    variant = Variant(form=Form.AUDIO)
    return side.transcoder.prepare(
        Fetched((side.long_sound(),)),
        DownloadSpec(variant=variant, max_file_bytes=SMALL_FILE_BYTES, max_parts=max_parts),
        max_duration_seconds=3600,
        folder=side.folder,
        deadline=side.now() + timedelta(minutes=1),
    )


def test_a_post_keeps_its_id_and_shares_it_with_no_other_of_its_title(side):
    url, namesake = side.publish("Film"), side.publish("Film")
    first, again, other = (session(side, it, lambda _, post: post) for it in (url, url, namesake))

    assert (first.title, len(first.items)) == ("Film", 1)
    assert first.id == again.id != other.id


def test_each_item_of_an_album_is_fetched_to_bytes_of_its_own(side):
    def work(opened, post):
        return [fetch(opened, index).sources[0] for index in range(len(post.items))]

    sources = session(side, side.publish("Album", items=2), work)

    assert len({side.blobs.put("blobs/x", it) for it in sources}) == 2
    assert all(it.stat().st_size for it in sources)


def test_a_page_without_a_video_says_so(side):
    with pytest.raises(VideoUnavailable) as raised:
        session(side, side.page_without_video(), lambda *_: None)
    assert raised.value.reason is Reason.NOT_VIDEO


def halt(*_):
    raise JobStopped


def test_a_session_counts_the_bytes_of_its_page_and_of_its_files(side):
    def work(opened, _):
        page_bytes = opened.bytes_received
        return page_bytes, fetch(opened).sources[0].stat().st_size, opened.bytes_received

    page_bytes, file_bytes, all_bytes = session(side, side.publish("Album", items=2), work)

    assert page_bytes > 0
    assert page_bytes + file_bytes <= all_bytes < page_bytes + file_bytes + 1000


def test_what_the_check_raises_ends_the_resolve(side):
    with pytest.raises(JobStopped):
        session(side, side.publish("Film"), lambda it, _: resolve(it, check=halt))


def test_what_the_check_raises_ends_the_transcoding(side):
    with pytest.raises(JobStopped):
        prepare(side, check=halt)


def test_what_the_watcher_raises_ends_the_fetch(side):
    with pytest.raises(JobStopped):
        session(side, side.publish("Held", held=True), lambda it, _: fetch(it, watcher=halt))


@pytest.mark.parametrize(
    ("form", "kind", "extension"),
    [
        (Form.VIDEO, Kind.VIDEO, "mp4"),
        (Form.AUDIO, Kind.AUDIO, "m4a"),
        (Form.FILE, Kind.DOCUMENT, "mp4"),
    ],
)
def test_the_transcoder_makes_one_file_of_the_form_that_was_asked_for(side, form, kind, extension):
    prepared = prepare(side, form)
    (part,) = prepared.parts

    assert (part.kind, part.extension, prepared.is_reduced) == (kind, extension, False)
    assert (prepared.is_limited, prepared.fewest_parts) == (False, 1)
    assert part.path.stat().st_size > 0


def test_a_fetch_past_its_limit_is_refused(side):
    with pytest.raises(VideoUnavailable) as raised:
        session(side, side.publish("Film"), lambda it, _: fetch(it, max_bytes=100))
    assert raised.value.reason is Reason.TOO_LARGE


def test_a_video_past_the_longest_is_refused(side):
    with pytest.raises(VideoUnavailable) as raised:
        prepare(side, max_seconds=1)
    assert raised.value.reason is Reason.TOO_LONG


@pytest.mark.parametrize(
    ("max_parts", "parts", "is_limited"),
    [(MAX_PARTS, 4, False), (4, 4, False), (3, 2, True), (2, 2, True)],
)
def test_a_limit_on_parts_is_kept_by_giving_up_quality(side, max_parts, parts, is_limited):
    prepared = cut(side, max_parts)

    assert (len(prepared.parts), prepared.fewest_parts) == (parts, 2)
    assert (prepared.is_limited, prepared.is_reduced) == (is_limited, is_limited)


def test_a_limit_below_the_fewest_parts_is_refused(side):
    with pytest.raises(VideoUnavailable) as raised:
        cut(side, max_parts=1)
    assert raised.value.reason is Reason.TOO_MANY_PARTS
