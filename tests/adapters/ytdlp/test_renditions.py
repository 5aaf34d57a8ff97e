"""Which rendition is fetched, and what the ladder is expected to make of it."""

from math import inf, nan
from random import Random

import pytest

from clipferry.adapters.ytdlp.forecasts import expected_plan, known_bytes, with_guesses
from clipferry.adapters.ytdlp.messages import MAX_STREAMS, ItemFormats, OfferedStream, Resolved
from clipferry.adapters.ytdlp.renditions import PLANNED_SECONDS, choose_all
from clipferry.domain.failures import VideoUnavailable
from clipferry.domain.media.capacity import MIB, Capacity
from clipferry.domain.media.ladder import SizeBudget, choose_strategy
from clipferry.domain.media.specs import MAX_PARTS, Clip, DownloadSpec, Form, Variant

MB = 1_000_000
LIMIT = 50 * MB
PRIVATE, GROUP, INLINE = 10, 3, 1


def picture(side, megabytes=None, codec="", **facts):
    usual = OfferedStream(
        id=f"{side}{codec}",
        has_picture=True,
        has_sound=False,
        is_playable=not codec,
        preference=-1,
        language_preference=-1,
        shorter_side_pixels=side,
        sound_kbps=None,
        size_bytes=megabytes and int(megabytes * MB),
    )
    return usual.but(**facts)


def muxed(side, megabytes=None, **facts):
    return picture(side, megabytes, has_sound=True, **facts)


def sound(name, megabytes=None, **facts):
    return muxed(None, megabytes, id=name, has_picture=False, **facts)


def item_of(minutes, *streams):
    return ItemFormats(duration_seconds=minutes and minutes * 60, streams=list(streams))


def choices(items, max_parts=PRIVATE, download_bytes=2000 * MB, **variant):
    spec = DownloadSpec(variant=Variant(**variant), max_file_bytes=LIMIT, max_parts=max_parts)
    resolved = Resolved.model_construct(items=items)
    return choose_all(resolved, spec, max_download_bytes=download_bytes)


def choose(video, *limits, **options):
    (choice,) = choices([video], *limits, **options)
    return choice


def climb(video, ids, max_parts, **variant):
    """The side and the strategy that the ladder gives if the site told the truth, or None."""
    video = with_guesses(video)
    rendition = tuple(next(it for it in video.streams if it.id == name) for name in ids.split("+"))
    try:
        plan = expected_plan(rendition, video, Variant(**variant))
        budget = SizeBudget(part_bytes=LIMIT, max_parts=max_parts)
        strategy = choose_strategy(plan, budget, seconds_left=PLANNED_SECONDS)
    except VideoUnavailable:
        return None
    return min(
        strategy.encoding.size if strategy.encoding else plan.picture.stream.displayed_size
    ), strategy


def outcome(video, max_parts=PRIVATE, download_bytes=2000 * MB, **variant):
    ids = choose(video, max_parts, download_bytes, **variant).item.format
    side, strategy = climb(video, ids, max_parts, **variant)
    way = "sound" if strategy.sound_bits_per_second else "copy"
    return ids, f"{side}p" if strategy.encoding else way, strategy.parts


def tube(minutes, *more, sides=(1080, 720, 480, 360, 240, 144), codec=""):
    """At the rates of a 12-minute video with 39 MB of 360p and 11.5 MB of sound."""
    megabytes = {1080: 260, 720: 130, 480: 70, 360: 39, 240: 19, 144: 8}
    pictures = [picture(side, megabytes[side] * minutes / 12, codec) for side in sides]
    return item_of(minutes, *pictures, sound("aac", 11.5 * minutes / 12), *more)


def clip(start, end):
    return {"clip": Clip(start_seconds=start, end_seconds=end)}


@pytest.mark.parametrize(
    ("video", "max_parts", "expected"),
    [
        (tube(1), INLINE, ("1080+aac", "copy", 1)),
        (tube(4), PRIVATE, ("720+aac", "copy", 1)),
        (tube(12), PRIVATE, ("360+aac", "sound", 1)),
        (tube(12), INLINE, ("360+aac", "sound", 1)),
        (tube(12, sound("lean", 6.5)), GROUP, ("360+lean", "copy", 1)),
        (tube(12, sound("thin", 2.9)), GROUP, ("360+aac", "sound", 1)),
        (tube(12, sound("dub", 6.5, language_preference=-2)), GROUP, ("360+aac", "sound", 1)),
        (tube(14, sound("thin", 3.4)), GROUP, ("360+thin", "copy", 1)),
        (tube(8, sound("thin", 2)), GROUP, ("360+aac", "copy", 1)),
        (tube(18), PRIVATE, ("360+aac", "360p", 1)),
        (tube(41), PRIVATE, ("360+aac", "copy", 4)),
        (tube(41), GROUP, ("360+aac", "360p", 3)),
        (tube(41), INLINE, ("144+aac", "sound", 1)),
        (tube(35), GROUP, ("360+aac", "sound", 3)),
        (tube(22), INLINE, ("240+aac", "sound", 1)),
        (tube(90), PRIVATE, ("360+aac", "copy", 8)),
        (tube(180), PRIVATE, ("240+aac", "copy", 10)),
        (tube(120), 24, ("360+aac", "copy", 11)),
        (tube(240), 24, ("360+aac", "copy", 22)),
        (tube(41, sides=(240, 144)), PRIVATE, ("240+aac", "copy", 3)),
        (item_of(12, muxed(360, 50.5), muxed(240, 30)), INLINE, ("360", "sound", 1)),
        (
            item_of(41, muxed(720, 480), muxed(360, 170), muxed(144, 45)),
            PRIVATE,
            ("360", "copy", 4),
        ),
        (item_of(41, muxed(720, 480), muxed(360, 170), muxed(144, 45)), INLINE, ("144", "copy", 1)),
        (item_of(5, muxed(720, 90), muxed(352, 20)), PRIVATE, ("352", "copy", 1)),
    ],
)
def test_the_rendition_and_the_rung_are_chosen_together(video, max_parts, expected):
    assert outcome(video, max_parts) == expected


@pytest.mark.parametrize(
    ("video", "expected"),
    [
        (tube(1, picture(1080, 9, "av1"), sides=(720,)), ("720+aac", "copy", 1)),
        (tube(1, picture(1080, 9, "av1"), sides=(360,)), ("1080av1+aac", "1080p", 1)),
        (tube(12, picture(360, 25, "vp9")), ("360+aac", "sound", 1)),
        (tube(12, picture(360, 25, "vp9"), sides=(240,)), ("360vp9+aac", "360p", 1)),
        (tube(15, codec="vp9"), ("360vp9+aac", "360p", 1)),
        (tube(41, picture(2160, 1500, "vp9"), sides=(240,)), ("240+aac", "copy", 3)),
    ],
)
def test_a_wrong_codec_is_taken_only_for_a_far_better_picture_that_there_is_time_for(
    video, expected
):
    assert outcome(video) == expected


@pytest.mark.parametrize(
    ("video", "options", "expected"),
    [
        (tube(1), {"max_side_pixels": 480}, ("480+aac", "copy", 1)),
        (tube(41), {"max_side_pixels": 360}, ("360+aac", "copy", 4)),
        (tube(1, sides=(1080, 720, 240)), {"max_side_pixels": 480}, ("720+aac", "480p", 1)),
        (tube(41), clip(60, 90), ("1080+aac", "1080p", 1)),
        (tube(41), clip(0, 900), ("360+aac", "360p", 1)),
        (tube(41), clip(60, 90) | {"download_bytes": 300 * MB}, ("480+aac", "480p", 1)),
        (tube(41), {"download_bytes": 150 * MB}, ("240+aac", "copy", 3)),
        (tube(41, sound("thin", 15)), {"download_bytes": 150 * MB}, ("360+thin", "copy", 4)),
    ],
)
def test_the_cap_the_clip_and_the_download_limit_are_kept(video, options, expected):
    assert outcome(video, **options) == expected


@pytest.mark.parametrize(
    ("video", "chosen"),
    [
        (item_of(None, muxed(1080), muxed(360)), "1080"),
        (item_of(1, muxed(1080), muxed(360)), "1080"),
        (item_of(41, muxed(1080), muxed(360), muxed(144)), "360"),
        (item_of(3, muxed(1080), muxed(720, 80), muxed(480, 40)), "480"),
        (tube(12).but(duration_seconds=None), "360+aac"),
        (tube(41).but(duration_seconds=None), "360+aac"),
        (item_of(None, muxed(None, id="hd"), muxed(None, id="sd")), "hd"),
        (item_of(5, muxed(None, 90, id="hd"), muxed(None, 30, id="sd")), "sd"),
        (item_of(41, muxed(None, 170, id="hd"), muxed(None, 40, id="sd")), "hd"),
        (item_of(12, picture(360, 45), picture(240, 30), sound("counted")), "360+counted"),
    ],
)
def test_what_the_site_leaves_out_is_guessed(video, chosen):
    assert choose(video).item.format == chosen


@pytest.mark.parametrize(
    ("video", "max_parts", "reduced_limited_smaller"),
    [
        (tube(1), INLINE, (False, False, False)),
        (tube(1), GROUP, (False, False, False)),
        (tube(12), INLINE, (True, False, False)),
        (tube(41), PRIVATE, (True, False, True)),
        (tube(41), INLINE, (True, True, False)),
        (tube(41, sides=(360,)), PRIVATE, (False, False, False)),
        (tube(14, sound("thin", 3.4), sides=(360,)), GROUP, (True, False, False)),
    ],
)
def test_an_item_tells_how_the_limits_shaped_it(video, max_parts, reduced_limited_smaller):
    item = choose(video, max_parts).item

    assert (item.is_reduced, item.is_limited, item.has_smaller) == reduced_limited_smaller


@pytest.mark.parametrize(("form", "chosen"), [(Form.FILE, "240+aac"), (Form.AUDIO, "aac")])
def test_a_file_and_a_sound_go_by_size_whatever_the_parts(form, chosen):
    (item,) = {choose(tube(12), parts, form=form).item for parts in (INLINE, GROUP, PRIVATE)}

    assert (item.format, item.is_limited, item.has_smaller) == (chosen, False, False)


def test_the_items_of_a_post_share_the_time_to_encode():
    video = tube(12, picture(720, 90, "vp9"), sides=(240,))
    assert choose(video).item.format == "720vp9+aac"
    assert choices([video] * 10)[0].item.format == "240+aac"


@pytest.mark.parametrize("seconds", [None, 1e-300, 60, 1e300])
@pytest.mark.parametrize(
    "absurd",
    [
        *({"size_bytes": it} for it in (-1, 1, 10**400)),
        *({"shorter_side_pixels": it} for it in (-1, 1, 10**400)),
        *({"sound_kbps": it} for it in (-1, 1e-320, nan, inf)),
    ],
    ids=lambda absurd: next(iter(absurd)),
)
def test_absurd_numbers_still_give_a_choice(seconds, absurd):
    streams = [picture(720, 9).but(**absurd), sound("aac", 1).but(**absurd)]

    choice = choose(ItemFormats(duration_seconds=seconds, streams=streams))

    assert choice.rendition == tuple(streams)


def test_the_longest_list_of_streams_keeps_its_largest_and_its_smallest_picture():
    half = range(MAX_STREAMS // 2)
    streams = [picture(1000 - n, 45 - n / 20) for n in half]
    video = item_of(1, *streams, *(sound(f"s{n}", 1 - n / 1000) for n in half))

    assert choose(video).item.format == "1000+s0"
    assert choose(video, download_bytes=int(21.1 * MB)).item.format == "501+s0"


def youtube_like(random):
    minutes, busyness = 0.2 * 1000 ** random.random(), random.uniform(0.3, 2)
    rates = {2160: 14_000, 1440: 7_000, 1080: 2_900, 720: 1_450, 480: 780, 360: 430, 240: 210}
    rates[144] = 90
    top = random.choice([240, 360, 720, 1080, 1080, 2160])

    def megabytes(kbps):
        return kbps * minutes * 60 / 8000

    streams = [
        picture(side, megabytes(kbps * share * busyness * random.uniform(0.8, 1.2)), codec)
        for side, kbps in rates.items()
        for codec, share in (("av1", 0.55), ("vp9", 0.7), ("", 1))
        if side <= top and (codec or side <= 1080) and random.random() < 0.8
    ]
    streams.append(muxed(min(top, 360), megabytes(430 * busyness + 96), id="muxed"))
    streams.append(sound("opus", megabytes(135), sound_kbps=135, is_playable=False))
    for name, kbps in [("aac", 129), ("thin", 49)][: random.randint(1, 2)]:
        streams.append(sound(name, megabytes(kbps), sound_kbps=kbps))
    streams = [it.but(size_bytes=None) if random.random() < 0.05 else it for it in streams]
    return item_of(minutes if random.random() < 0.9 else None, *streams)


@pytest.mark.parametrize("seed", range(60))
def test_chats_with_other_limits_on_parts_get_what_the_flags_promise(seed):
    random = Random(seed)
    video = youtube_like(random)
    variant = random.choice(
        [{}, {}, {}, {"max_side_pixels": 480}, clip(5, random.uniform(6, 3000))]
    )
    download_bytes = random.choice([200, 2000, 2000]) * MB
    limits = (*range(1, PRIVATE + 1), MAX_PARTS)
    chosen = {parts: choose(video, parts, download_bytes, **variant) for parts in limits}

    for limit, choice in chosen.items():
        others = [parts for parts in limits if chosen[parts].rendition != choice.rendition]
        assert choice.item.is_limited == any(parts > limit for parts in others)
        if limit == MAX_PARTS:  # The limits just below it are left out, to save time.
            continue
        assert choice.item.has_smaller == any(parts < limit for parts in others)
        result = climb(video, choice.item.format, limit, **variant)
        if result:
            for parts in range(result[1].parts, limit):
                assert chosen[parts] == choice
                assert climb(video, choice.item.format, parts, **variant) == result

    # No other picture within the limits would have avoided a refusal, a poor picture or parts.
    streams = with_guesses(video).streams
    aac = next(it for it in streams if it.id == "aac")
    rivals = [
        it.id if it.has_sound else f"{it.id}+aac"
        for it in streams
        if it.has_picture
        and it.shorter_side_pixels <= variant.get("max_side_pixels", 1080)
        and known_bytes([it, aac]) <= download_bytes
    ]

    def merit(ids, limit):
        side, strategy = climb(video, ids, limit, **variant) or (0, None)
        return min(side, 360), side >= 360 and strategy.parts == 1

    for limit in (INLINE, GROUP, PRIVATE):
        assert all(merit(chosen[limit].item.format, limit) >= merit(it, limit) for it in rivals)


@pytest.mark.parametrize(
    ("capacity", "seconds", "large", "chosen", "is_held_back"),
    [
        (Capacity.of_lambda(3008), 200, muxed(1080, 62, codec="vp9"), "1080vp9", False),
        (Capacity.of_lambda(512), 200, muxed(1080, 62, codec="vp9"), "360", True),
        (Capacity.of_lambda(512), 20, muxed(1080, 6, codec="vp9"), "1080vp9", False),
        (Capacity.of_lambda(512), 200, muxed(1080, 40), "1080", False),
        (Capacity(512 * MIB, cores=4), 200, muxed(1080, 62, codec="vp9"), "1080vp9", False),
    ],
)
def test_a_small_downloader_takes_what_it_can_convert(
    capacity, seconds, large, chosen, is_held_back
):
    resolved = Resolved.model_construct(
        items=[item_of(seconds / 60, large, muxed(360, seconds / 16))]
    )
    spec = DownloadSpec(variant=Variant(), max_file_bytes=LIMIT, max_parts=PRIVATE)

    [choice] = choose_all(resolved, spec, max_download_bytes=2000 * MB, capacity=capacity)

    assert (choice.item.format, choice.item.is_held_back) == (chosen, is_held_back)
