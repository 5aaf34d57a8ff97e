"""The updater: moves the pointer to the newest yt-dlp that works here.

Failed downloads never cause a rollback. Sites break extractors far more often than releases do, and
the downloader, which runs on strangers' bytes, must not be able to steer the pointer.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from pathlib import Path

from clipferry.domain.releases import (
    POINTER_ID,
    Build,
    Channel,
    IndexWheel,
    Install,
    Move,
    PinNotOffered,
    Rejection,
    RejectionReason,
    Release,
    ReleasePointer,
    Retest,
    UseLayer,
    Withdraw,
    next_move,
)
from clipferry.steps.ports.errors import Defer, Outage
from clipferry.steps.ports.platform import Clock, Scratch, Table
from clipferry.steps.ports.releases import BadRelease, Bundles, Index
from clipferry.steps.shared.events import log_event, log_warning
from clipferry.steps.shared.records import update_record

MAX_MOVES = 4  # Both stored releases withdrawn, a new one installed, and one to spare.
# This is far longer than a run, so a bundle is never pruned between its upload and its first use.
UNUSED_BUNDLE_LIFETIME = timedelta(hours=1)

_Plan = Callable[[ReleasePointer], Move | None]
_PointerChange = Callable[[ReleasePointer], ReleasePointer]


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
    """A crash at any point is safe, because the pointer moves last and each run starts afresh."""
    try:
        _follow_index(updater)
    except Defer as outage:
        log_warning("updater_failed", reason=outage.reason)
    except Exception:
        log_warning("updater_failed", reason="bug")
        raise


def _follow_index(updater: Updater) -> None:
    plan = partial(
        next_move, wheels=updater.index.wheels(), channel=updater.channel, build=updater.build
    )
    before = pointer = updater.table.get(ReleasePointer, POINTER_ID) or ReleasePointer()
    for _ in range(MAX_MOVES):
        if (move := plan(pointer)) is None:
            break
        pointer = _apply(updater, move, pointer, plan)
    if pointer != before:  # A lifecycle rule would also remove the bundle that is in use.
        keep = [it.sha256 for it in (pointer.current, pointer.previous) if it]
        updater.bundles.prune(keep=keep, stored_before=updater.now() - UNUSED_BUNDLE_LIFETIME)


def _apply(updater: Updater, move: Move, pointer: ReleasePointer, plan: _Plan) -> ReleasePointer:
    rule = _prepare(updater, move)
    # If the operator pinned or rolled back during the smoke test, leave their choice in place.
    moved = update_record(updater.table, pointer, lambda it: rule(it) if plan(it) == move else it)
    if moved.current != pointer.current:
        log_event("release_switched", version=moved.current.version if moved.current else "layer")
    return moved


def _prepare(updater: Updater, move: Move) -> _PointerChange:
    """Installs and tests what the move needs, and returns the change to make to the pointer."""
    match move:
        case Install(wheel):
            return _tested(updater, wheel)
        case Retest(release):
            return _tested(updater, release)
        case Withdraw(version):
            log_warning("release_yanked", version=version)
            rejection = Rejection(version=version, fault=RejectionReason.YANKED)
            return partial(ReleasePointer.reject, rejection=rejection)
        case UseLayer():
            return partial(ReleasePointer.switch, release=None)
        case PinNotOffered():
            raise Outage("pin_not_on_index")


def _tested(updater: Updater, source: IndexWheel | Release) -> _PointerChange:
    version, fingerprint = source.version, updater.build.fingerprint
    try:
        with updater.scratch() as folder:
            if isinstance(source, IndexWheel):
                updater.index.install(source, folder)
            else:
                updater.bundles.unpack(source.sha256, folder)
            updater.smoke_test(folder, version)
            sha256 = (
                updater.bundles.put(folder) if isinstance(source, IndexWheel) else source.sha256
            )
    except BadRelease as bad:
        log_warning("updater_failed", reason=bad.detail, version=version)
        rejection = Rejection(version=version, fault=bad.fault, tested_with=fingerprint)
        return partial(ReleasePointer.reject, rejection=rejection)
    release = Release(version=version, sha256=sha256, tested_with=fingerprint)
    return partial(ReleasePointer.switch, release=release)
