import pytest

from clipferry.adapters.ytdlp.fallbacks import FirstChoices, is_lesser
from clipferry.adapters.ytdlp.messages import ItemFormats, OfferedStream, Resolved
from clipferry.domain.failures import Reason
from clipferry.domain.media.specs import DownloadSpec, Form, Variant


def stream(name, side=None, *, sound=True, kbps=None, preference=-1, language=10):
    return OfferedStream(
        id=name,
        has_picture=side is not None,
        has_sound=sound,
        is_playable=True,
        preference=preference,
        language_preference=language if sound else -1,
        shorter_side_pixels=side,
        sound_kbps=kbps,
        size_bytes=None,
    )


STREAMS = [
    stream("720", 720, sound=False),
    stream("mirror", 720, sound=False),
    stream("480", 480, sound=False),
    stream("muxed", 360),
    stream("marked", 720, preference=-2),
    stream("preview", 720, preference=-10),
    stream("dubbed", 720, language=-1),
    stream("dub", kbps=256, language=-1),
    stream("aac", kbps=128),
    stream("thin", kbps=48),
]
ITEM = ItemFormats(duration_seconds=10, streams=STREAMS)
POST = Resolved(
    extractor="Generic",
    id="1",
    title="Cats",
    description="",
    performer="",
    page_url="https://example.com/",
    is_generic=True,
    is_adult=False,
    is_restricted=False,
    items=[ITEM],
    videos_past_limit=0,
)


def plan(form=Form.VIDEO):
    spec = DownloadSpec(variant=Variant(form=form), max_file_bytes=10**9)
    return FirstChoices(POST, spec, max_download_bytes=10**9)


@pytest.mark.parametrize(
    ("form", "refused", "allow_watermark", "chosen", "lesser"),
    [
        (Form.VIDEO, "720", False, "mirror aac", False),
        (Form.VIDEO, "720 mirror", False, "480 aac", True),
        (Form.VIDEO, "aac", False, "720 thin", True),
        (Form.VIDEO, "aac thin", False, "muxed", True),
        (Form.VIDEO, "aac thin muxed", False, "", None),
        (Form.VIDEO, "720 mirror 480 muxed", False, "", None),
        (Form.VIDEO, "aac thin muxed", True, "marked", True),
        (Form.VIDEO, "aac thin muxed marked", True, "", None),
        (Form.AUDIO, "aac", False, "thin", True),
    ],
)
def test_a_substitute_is_never_mute_sound_only_a_dub_or_a_preview(
    form, refused, allow_watermark, chosen, lesser
):
    first = plan(form)

    rendition = first.next_rendition(
        POST, 0, without=refused.split(), allow_watermark=allow_watermark
    )

    assert [it.id for it in rendition] == chosen.split()
    assert (is_lesser(rendition, first.choices[0].rendition) if rendition else None) is lesser


@pytest.mark.parametrize(
    "change",
    [
        {"id": "2"},
        {"extractor": "Other"},
        {"title": "Dogs"},
        {"items": [ITEM, ITEM]},
        {"items": [ITEM.but(duration_seconds=20)]},
        {"items": [ItemFormats(failure=Reason.NOT_VIDEO)]},
        {"is_restricted": True},
        {"is_adult": True},
    ],
)
def test_a_fresh_resolve_must_find_the_same_media(change):
    assert plan().is_for(POST.but(items=[ITEM.but(streams=STREAMS[1:])]))
    assert not plan().is_for(POST.but(**change))
