from datetime import UTC, datetime

import pytest

from clipferry.adapters.telegram.captions import caption_fields
from clipferry.adapters.telegram.entities import time_mark_in
from clipferry.adapters.telegram.wire import WireMessage
from clipferry.domain.chat.updates import Origin
from clipferry.domain.jobs.job import Job
from clipferry.domain.jobs.options import RequestOptions
from clipferry.domain.media.files import Kind, Media, MediaFile, Shape
from clipferry.domain.media.groups import pack
from clipferry.domain.media.specs import Clip
from clipferry.domain.media.titles import MAX_TITLE_UNITS
from clipferry.domain.strings import utf16_length, utf16_slice
from clipferry.domain.views.captions import caption_notes, part_notes
from clipferry.domain.views.wording import LANGUAGES
from clipferry.steps.ports.chat import Caption

NOW = datetime(2026, 12, 1, tzinfo=UTC)
LINK = "https://example.com/a"


def post(*items, **facts):
    """Each item is the lengths of its parts."""
    file = MediaFile(key="k", kind=Kind.AUDIO, name="a.m4a", size_bytes=1, shape=Shape())
    files = [
        file.but(shape=Shape(duration_seconds=seconds), part=part, parts=len(item))
        for item in items
        for part, seconds in enumerate(item, start=1)
    ]
    return Media(title="", host="", parcels=pack(files, max_bytes=9), stored_at=NOW, **facts)


def job(language="en", clip=None):
    return Job.new(Origin.chat(1, language), LINK, RequestOptions(clip=clip), NOW)


def ranges(job, media):
    notes = (part_notes(job, media, index) for index in range(len(media.parcels)))
    return [it[0].split(", ")[1].replace("\u2013", "-") if it else None for it in notes]


@pytest.mark.parametrize("language", LANGUAGES)
def test_each_item_of_a_post_counts_from_its_own_start(language):
    media = post([59.6, 3600], [5], [5], [10, 10])

    assert ranges(job(language), media) == [
        *("0:00-1:00", "1:00-1:01:00", None, "0:00-0:10", "0:10-0:20")
    ]


def test_the_parts_of_a_clip_are_timed_as_in_the_whole_video():
    clip = Clip(start_seconds=65, end_seconds=999)

    assert ranges(job(clip=clip), post([30, 30])) == ["1:05-1:35", "1:35-2:05"]


@pytest.mark.parametrize("language", LANGUAGES)
def test_all_notes_fit_beside_the_longest_title(language):
    counts = {"videos_past_limit": 40, "photos_left_out": 40, "items_failed": 9}
    media = post([1800] * 50, is_preview=True, is_reduced=True, **counts)
    notes = caption_notes(job(language, Clip(start_seconds=36_000, end_seconds=10**6)), media)

    assert len("\n".join(["a" * MAX_TITLE_UNITS, *notes])) <= 1024


@pytest.mark.parametrize(
    ("caption", "seconds"),
    [
        (Caption("Part 2 of 3, 5:00\u201310:00", LINK), 0),
        (Caption(f"{LINK}#t=300.000", ""), 0),
        (Caption("Cats", f"{LINK}#t=300.000"), 0),
        (Caption("Cats", f"{LINK}#t=300.000", start_seconds=7.5), 7.5),
        (Caption("Cats", LINK, notes=("Part",), shows_title=False, start_seconds=7.5), 7.5),
    ],
)
def test_neither_a_title_nor_a_link_can_say_where_a_video_starts(caption, seconds):
    message = WireMessage(message_id=1, chat={"id": 1}, **caption_fields(caption))

    assert time_mark_in(message) == seconds


def covered(fields, kind):
    entities = (it for it in fields["caption_entities"] if it["type"] == kind)
    return [
        utf16_slice(fields["caption"], it["offset"], it["offset"] + it["length"]) for it in entities
    ]


def test_a_long_post_is_folded_and_cut_so_that_the_notes_fit():
    fields = caption_fields(Caption("", LINK, notes=("Note",), heading="😀 A", text="😀" * 600))
    author, text, note = fields["caption"].split("\n")

    assert (covered(fields, "text_link"), note) == ([author], "Note")
    assert covered(fields, "expandable_blockquote") == [text]
    assert 1020 < utf16_length(fields["caption"]) <= 1024


def test_a_posts_commands_and_handles_cannot_be_tapped():
    text = "😀 /forget w/@someone and/or https://a.b/@c"
    fields = caption_fields(Caption("", LINK, heading="A", text=text))

    assert fields["caption"] == f"A\n{text}"
    assert covered(fields, "text_link") == ["A", "/forget", "@someone"]
    assert covered(fields, "expandable_blockquote") == []


def test_a_spoiler_covers_the_whole_post():
    fields = caption_fields(Caption("", LINK, heading="A", text="by @someone", is_spoiler=True))
    assert covered(fields, "spoiler") == ["A", "by @someone"]
    assert covered(fields, "text_link") == ["A", "@someone"]


def test_a_command_behind_very_many_handles_cannot_be_tapped_either():
    fields = caption_fields(Caption("", LINK, heading="A", text="@name " * 120 + "/forget"))
    assert covered(fields, "text_link")[-1].endswith("/forget")
    assert len(fields["caption_entities"]) < 100
