"""The updater: moves the pointer to the newest yt-dlp that works here."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from pathlib import Path

from clipferry.domain.releases import (
    POINTER_ID,
    Build,
    Channel,
    Fault,
    Install,
    Move,
    Offer,
    PinNotOffered,
    Pointer,
    Rejection,
    Release,
    Retest,
    UseLayer,
    Withdraw,
    next_move,
)
from clipferry.steps.ports.errors import Defer, Outage
from clipferry.steps.ports.platform import Clock, Scratch, Table
from clipferry.steps.ports.releases import BadRelease, Bundles, Index
from clipferry.steps.shared.events import note, warn
from clipferry.steps.shared.records import change

MAX_MOVES = 4  # Both stored releases withdrawn, a new one installed, and one to spare.
# Far longer than a run, so no bundle goes between its upload and the switch to it.
UNUSED_BUNDLE_LIFETIME = timedelta(hours=1)


@dataclass(frozen=True)
class Updater:
    channel: Channel
    build: Build
    table: Table
    index: Index
    bundles: Bundles
    smoke_test: Callable[[Path, str], None]
    """Takes a folder and the version that it should hold. Raises BadRelease."""
    scratch: Scratch
    now: Clock


def update(updater: Updater) -> None:
    """It can die after any line: the pointer moves last, and the next run starts afresh."""
    try:
        _follow_index(updater)
    except Defer as outage:
        warn("updater_failed", reason=outage.reason)
    except Exception:
        warn("updater_failed", reason="bug")
        raise


def _follow_index(updater: Updater) -> None:
    plan = partial(
        next_move, offers=updater.index.offers(), channel=updater.channel, build=updater.build
    )
    before = pointer = updater.table.get(Pointer, POINTER_ID) or Pointer()
    for _ in range(MAX_MOVES):
        if (move := plan(pointer)) is None:
            break
        pointer = _make(updater, move, pointer, plan)
    if pointer != before:
        keep = [it.sha256 for it in (pointer.current, pointer.previous) if it]
        updater.bundles.prune(keep=keep, stored_before=updater.now() - UNUSED_BUNDLE_LIFETIME)


def _make(
    updater: Updater, move: Move, pointer: Pointer, plan: Callable[[Pointer], Move | None]
) -> Pointer:
    rule = _prepare(updater, move)
    # A pin or a rollback that came during the smoke test wins.
    moved = change(updater.table, pointer, lambda it: rule(it) if plan(it) == move else it)
    if moved.current != pointer.current:
        note("release_switched", version=moved.current.version if moved.current else "layer")
    return moved


def _prepare(updater: Updater, move: Move) -> Callable[[Pointer], Pointer]:
    """Does the move's work, and returns what that makes of the pointer."""
    match move:
        case Install(offer):
            return _tested(updater, offer)
        case Retest(release):
            return _tested(updater, release)
        case Withdraw(version):
            warn("release_yanked", version=version)
            return partial(Pointer.reject, rejection=Rejection(version=version, fault=Fault.YANKED))
        case UseLayer():
            return partial(Pointer.switch, release=None)
        case PinNotOffered():
            raise Outage("pin_not_on_index")


def _tested(updater: Updater, source: Offer | Release) -> Callable[[Pointer], Pointer]:
    version, fingerprint = source.version, updater.build.fingerprint
    try:
        with updater.scratch() as folder:
            if isinstance(source, Offer):
                updater.index.install(source, folder)
            else:
                updater.bundles.unpack(source.sha256, folder)
            updater.smoke_test(folder, version)
            sha256 = updater.bundles.put(folder) if isinstance(source, Offer) else source.sha256
    except BadRelease as bad:
        warn("updater_failed", reason=bad.detail, version=version)
        rejection = Rejection(version=version, fault=bad.fault, tested_with=fingerprint)
        return partial(Pointer.reject, rejection=rejection)
    release = Release(version=version, sha256=sha256, tested_with=fingerprint)
    return partial(Pointer.switch, release=release)
