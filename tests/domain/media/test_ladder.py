"""Which rung of the ladder a video takes."""

from dataclasses import replace
from itertools import pairwise
from math import inf

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.media.ladder import (
    WORK_SHARE,
    SizeBudget,
    choose_strategy,
    fewest_parts,
    is_limited_by_parts,
    timely_strategies,
    watchable_bits_per_second,
)
from clipferry.domain.media.plans import plan_for
from clipferry.domain.media.specs import MAX_PARTS, Form, Variant
from clipferry.domain.media.streams import Run
from clipferry_ops.template import Template
from tests.domain.media.test_streams import PICTURE, RIGHT, SOUND

ROOM = SizeBudget(part_bytes=50_000_000, max_parts=10)


def video(minutes, megabits, *, codec="h264", height=1080, **variant):
    run = Run(frames=180, seconds=6, size_bytes=int(megabits * 1e6 * 6 / 8))
    picture = replace(
        PICTURE,
        codec=codec,
        width=height * 16 // 9,
        height=height,
        bits_per_second=megabits * 1e6,
        runs=(run,) * (minutes * 10),
    )
    sound = replace(SOUND, bits_per_second=128_000)
    source = replace(RIGHT, picture=picture, sound=sound, duration_seconds=minutes * 60)
    return plan_for([source], Variant(**variant), max_duration_seconds=10**6)


def rung(plan, seconds_left=850, **room):
    try:
        route = choose_strategy(plan, replace(ROOM, **room), seconds_left=seconds_left)
    except VideoUnavailable as failure:
        return failure.reason
    encoding = route.encoding
    way = f"{encoding.size[1]}p {encoding.preset.name.lower()}" if encoding else "copy"
    return way, route.parts, route.is_reduced


@pytest.mark.parametrize(
    ("plan", "expected"),
    [
        (video(1, 4), ("copy", 1, False)),
        (video(1, 4, height=2160), ("copy", 1, False)),
        (video(1, 4, height=2160, codec="vp9"), ("1080p veryfast", 1, False)),
        (video(1, 4, max_side_pixels=480), ("480p veryfast", 1, False)),
        (video(3, 4), ("1080p veryfast", 1, True)),
        (video(6, 4), ("720p veryfast", 1, True)),
        (video(10, 4), ("480p veryfast", 1, True)),
        (video(15, 4), ("360p veryfast", 1, True)),
        (video(25, 2), ("copy", 9, False)),
        (video(28, 3, height=720), ("360p veryfast", 2, True)),
        (video(240, 2), Reason.TOO_MANY_PARTS),
        (video(120, 0.57, height=360), Reason.TOO_MANY_PARTS),
        (video(120, 4, codec="vp9"), Reason.TOO_SLOW),
    ],
)
def test_the_first_rung_that_fits_is_taken(plan, expected):
    assert rung(plan) == expected


def test_slides_keep_their_size_at_a_rate_that_would_ruin_a_film():
    assert rung(video(15, 0.42, height=720)) == ("720p veryfast", 1, True)


def test_by_default_a_two_hour_lecture_arrives_in_private_but_not_in_a_group():
    lecture, defaults = video(120, 0.57, height=360), Template.load().parameters

    assert rung(lecture, max_parts=int(defaults["MaxParts"])) == ("copy", 14, False)
    assert rung(lecture, max_parts=int(defaults["MaxPartsInGroup"])) is Reason.TOO_MANY_PARTS


def test_a_group_gets_reduced_parts_where_a_private_chat_gets_copied_ones():
    assert rung(video(28, 2, height=720)) == ("copy", 10, False)
    assert rung(video(28, 2, height=720), max_parts=3) == ("360p veryfast", 2, True)


@pytest.mark.parametrize(
    ("seconds_left", "expected"),
    [
        (130, ("1080p veryfast", 1, True)),
        (100, ("1080p superfast", 1, True)),
        (70, ("1080p ultrafast", 1, True)),
        (55, ("720p ultrafast", 1, True)),
        (10, ("copy", 2, False)),
        (1, Reason.TOO_SLOW),
    ],
)
def test_less_time_means_a_faster_preset_then_a_smaller_size_then_a_copy(seconds_left, expected):
    assert rung(video(1, 8), seconds_left) == expected


def test_a_cap_that_there_is_no_time_for_gives_way_to_a_copy():
    assert rung(video(1, 4, max_side_pixels=480), 10) == ("copy", 1, False)


def test_the_sound_is_lowered_before_the_picture_is_touched():
    route = choose_strategy(video(10, 0.56), ROOM, seconds_left=850)

    assert (route.encoding, route.sound_bits_per_second, route.is_reduced) == (None, 96_000, True)


def test_the_sound_of_copied_parts_is_lowered_before_their_picture_is_encoded():
    assert rung(video(35, 0.43, height=360)) == ("copy", 4, False)
    assert rung(video(35, 0.43, height=360), max_parts=3) == ("copy", 3, True)


@pytest.mark.parametrize(
    ("minutes", "max_parts", "expected"),
    [
        (25, 2, ("480p veryfast", 2, True)),
        (25, 1, Reason.TOO_MANY_PARTS),
    ],
)
def test_a_picture_is_never_scaled_below_360p(minutes, max_parts, expected):
    assert rung(video(minutes, 3, height=480), max_parts=max_parts) == expected


@given(
    minutes=st.integers(1, 120),
    megabits=st.floats(0.05, 8),
    codec=st.sampled_from(["h264", "vp9"]),
    height=st.sampled_from([144, 360, 720]),
    variant=st.sampled_from([{}, {"max_side_pixels": 360}, {"form": Form.AUDIO}]),
    seconds_left=st.floats(1, 900),
)
def test_a_limit_on_parts_changes_the_route_only_as_the_caches_are_told(
    minutes, megabits, codec, height, variant, seconds_left
):
    plan = video(minutes, megabits, codec=codec, height=height, **variant)
    rooms = {parts: replace(ROOM, max_parts=parts) for parts in (*range(1, 11), MAX_PARTS)}
    routes = {}
    for limit, room in rooms.items():
        try:
            routes[limit] = choose_strategy(plan, room, seconds_left=seconds_left)
        except VideoUnavailable as failure:
            routes[limit] = failure.reason
    possible = [it for it in rooms if any(timely_strategies(plan, rooms[it], seconds_left=inf))]

    for limit, route in routes.items():
        if limit < MAX_PARTS and not isinstance(route, Reason):
            is_limited = is_limited_by_parts(plan, rooms[limit], seconds_left=seconds_left)
            assert all(routes[parts] == route for parts in range(route.parts, limit))
            assert is_limited == (routes[MAX_PARTS] != route)
            assert fewest_parts(plan, rooms[limit]) == possible[0] <= route.parts


def test_copied_parts_are_even():
    assert choose_strategy(video(1, 8), ROOM, seconds_left=10).cut_frames == (900,)


@given(
    minutes=st.integers(1, 120),
    megabits=st.floats(0.05, 20),
    codec=st.sampled_from(["h264", "vp9"]),
    height=st.sampled_from([144, 360, 720, 2160]),
    form=st.sampled_from([Form.VIDEO, Form.AUDIO]),
    max_parts=st.sampled_from([1, 3, 10]),
    seconds_left=st.floats(1, 900),
)
def test_a_route_keeps_every_limit_and_is_not_repeated_after_a_miss(
    minutes, megabits, codec, height, form, max_parts, seconds_left
):
    plan = video(minutes, megabits, codec=codec, height=height, form=form)
    room = replace(ROOM, max_parts=max_parts)
    try:
        route = choose_strategy(plan, room, seconds_left=seconds_left)
    except VideoUnavailable:
        return

    assert route.parts <= max_parts
    assert route.work_seconds(plan) <= seconds_left * WORK_SHARE
    assert route.part_bytes <= room.part_bytes
    if encoding := route.encoding:
        longest = max(b - a for a, b in pairwise((0, *route.cut_seconds, plan.seconds)))
        rate = encoding.max_bits_per_second + (route.sound_bits_per_second or 128_000)
        assert (rate * longest + encoding.buffer_bits) / 8 <= room.part_bytes
        floor = watchable_bits_per_second(plan.picture.stream, encoding.size)
        assert encoding.max_bits_per_second + 1 >= floor
    assert room.after_overshoot(route, times=1.001).part_bytes < route.part_bytes
    slower = room.after_lag(route, plan, needed_seconds=seconds_left)
    assert route.work_seconds(plan) > seconds_left * WORK_SHARE * slower.speed
