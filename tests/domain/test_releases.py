"""How the pointer to yt-dlp moves."""

import pytest

from clipferry.domain.releases import (
    MAX_REJECTIONS,
    Build,
    CannotMove,
    Channel,
    IndexWheel,
    Install,
    PinNotOffered,
    Rejection,
    RejectionReason,
    Release,
    ReleasePointer,
    Retest,
    UseLayer,
    Withdraw,
    next_move,
    rank,
)

BUILD = Build(layer_version="2026.1.9", fingerprint="this")
OLDER, A, B, NIGHTLY = "2025.12.31", "2026.1.10", "2026.2.1", "2026.2.3.232754.dev0"


def offer(version, **details):
    return IndexWheel(version=version, url="https://index.invalid/x", sha256="0" * 64, **details)


def release(version, tested_with="this"):
    return Release(version=version, sha256="1" * 64, tested_with=tested_with)


def on(*versions):
    pointer = ReleasePointer()
    for version in versions:
        pointer = pointer.switch(release(version))
    return pointer


def failed(version, tested_with):
    return Rejection(version=version, fault=RejectionReason.SMOKE_TEST, tested_with=tested_with)


ALL = [offer(it) for it in (B, NIGHTLY, OLDER, A)]
B_YANKED = [offer(A), offer(B, is_yanked=True)]
MOVES = {
    "the newest stable": (on(), ALL, Install(offer(B))),
    "up to date": (on(B), ALL, None),
    "nothing past the layer": (on(), [offer(OLDER), offer("2026.1.9")], None),
    "the layer overtook it": (on(OLDER), [], UseLayer()),
    "a stale page": (on(B), [offer(A)], None),
    "a yanked offer": (on(), B_YANKED, Install(offer(A))),
    "yanked in use": (on(A, B), B_YANKED, Withdraw(B)),
    "yanked but pinned": (on(A, B).pin(B), B_YANKED, None),
    "after a deploy": (on().switch(release(A, "old")), ALL, Retest(release(A, "old"))),
    "rejected": (on().reject(failed(B, "this")), ALL, None),
    "rejected by an older deploy": (on().reject(failed(B, "old")), ALL, Install(offer(B))),
    "rolled back": (on(B).rollback(), ALL, None),
    "pinned after a rollback": (on(B).rollback().pin(B), ALL, Install(offer(B))),
    "pinned to an older one": (on(B).pin("2026.01.10"), ALL, Install(offer(A))),
    "pinned to a nightly": (on(B).pin(NIGHTLY), ALL, Install(offer(NIGHTLY))),
    "pinned and there": (on(A).pin(A), ALL, None),
    "pinned to one that failed": (on(A).pin(B).reject(failed(B, "this")), ALL, None),
    "pinned below the layer": (on(B).pin(OLDER), ALL, UseLayer()),
    "pinned to nothing": (on().pin("2030.1.1"), ALL, PinNotOffered()),
    "unpinned": (on(A).pin(A).unpin(), ALL, Install(offer(B))),
    "back from nightly": (on(NIGHTLY), ALL, Install(offer(B))),
    "back from nightly to the layer": (on(NIGHTLY), [offer(NIGHTLY)], UseLayer()),
}


@pytest.mark.parametrize(("pointer", "offers", "move"), MOVES.values(), ids=MOVES)
def test_the_next_move_on_the_stable_channel(pointer, offers, move):
    assert next_move(pointer, offers, Channel.STABLE, BUILD) == move


def test_the_nightly_channel_takes_the_newest_of_either_kind():
    assert next_move(on(), ALL, Channel.NIGHTLY, BUILD) == Install(offer(NIGHTLY))
    later = offer("2026.2.4")
    assert next_move(on(NIGHTLY), [*ALL, later], Channel.NIGHTLY, BUILD) == Install(later)


def test_rollbacks_go_to_the_previous_release_and_then_to_the_layer():
    once = on(A, B).pin(B).rollback()

    assert (once.current, once.previous, once.pinned) == (release(A), None, None)
    assert once.rollback().current is None
    with pytest.raises(CannotMove, match="nothing to roll back"):
        once.rollback().rollback()


def test_a_retest_keeps_the_previous_release():
    assert on(A, B).switch(release(B, "next")).previous == release(A)


def test_a_release_no_newer_than_the_layer_is_never_used():
    assert [on(A).release_for(layer) for layer in (OLDER, A, B)] == [release(A), None, None]


def test_rejections_are_bounded_and_the_latest_are_kept():
    pointer = on()
    for day in range(MAX_REJECTIONS + 5):
        pointer = pointer.reject(failed(f"2027.1.{day}", None))

    assert len(pointer.rejected) == MAX_REJECTIONS
    assert pointer.rejects(f"2027.1.{day}", BUILD)


@pytest.mark.parametrize("text", ["", "latest", "2026", "2026.1.1/../x", "2026.1.1\n", "٢٠٢٦.1.1"])
def test_a_pin_must_be_a_version(text):
    with pytest.raises(CannotMove, match="looks like"):
        on().pin(text)


def test_versions_rank_as_dates_not_as_text():
    assert rank("2026.9.30") < rank("2026.10.1") < rank("2026.10.1.5.dev0") < rank("2026.10.2")
