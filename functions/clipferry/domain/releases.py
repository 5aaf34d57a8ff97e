"""Which yt-dlp release the downloaders run: the stored pointer, and the rules for changing it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Annotated, Self

from pydantic import Field

from clipferry.domain.records import NEVER, Record
from clipferry.domain.values import Stored, Value

POINTER_ID = "yt-dlp"
MAX_REJECTIONS = 50  # The oldest can go, since the updater tries only the newest release.

# yt-dlp's versions are dates. A nightly adds the time of day and `.dev0`.
_VERSION = re.compile(r"([0-9]{1,9}(?:\.[0-9]{1,9}){1,4})(\.dev[0-9]{1,9})?")

Sha256 = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]


class Channel(StrEnum):
    STABLE = "stable"
    NIGHTLY = "nightly"
    OFF = "off"


class RejectionReason(StrEnum):
    """Why a release is not used. Stored: add values, never rename one."""

    BAD_PACKAGE = "bad_package"
    SMOKE_TEST = "smoke_test"
    YANKED = "yanked"
    OPERATOR = "operator"


class CannotMove(ValueError):
    """The pointer cannot be changed as asked. The error's text is shown to the operator."""


def is_version(text: str) -> bool:
    return _VERSION.fullmatch(text) is not None


def rank(version: str) -> tuple[int, ...]:
    """Orders versions. yt-dlp's own 2026.01.05 and the index's 2026.1.5 rank the same."""
    if (found := _VERSION.fullmatch(version)) is None:
        raise CannotMove("A yt-dlp version looks like 2026.12.12 or 2026.12.20.232754.dev0.")
    return tuple(map(int, found[1].split(".")))


@dataclass(frozen=True)
class Build:
    """What is deployed."""

    layer_version: str
    fingerprint: str
    """A hash of what a release must work with: our yt-dlp child code, Python and the layers."""


class IndexWheel(Value):
    """A wheel on the package index."""

    version: str
    url: str
    sha256: Sha256
    is_yanked: bool = False


class Release(Stored):
    """A yt-dlp and its yt-dlp-ejs, tested and stored as one bundle."""

    version: str
    sha256: Sha256
    tested_with: str
    """The fingerprint of the Build on which the release passed its smoke test."""


class Rejection(Stored):
    version: str
    fault: RejectionReason
    tested_with: str | None = None
    """The Build's fingerprint, if it may be to blame. A different build tries the release again."""


class ReleasePointer(Record):
    KIND = "release"

    id: str = POINTER_ID
    expires_at: datetime = NEVER
    current: Release | None = None
    """None means that the downloaders run the yt-dlp in the Lambda layer."""
    previous: Release | None = None
    rejected: tuple[Rejection, ...] = ()
    pinned: str | None = None

    def release_for(self, layer_version: str) -> Release | None:
        """The current release, or None if the deployed layer's yt-dlp is at least as new."""
        is_newer = self.current and rank(self.current.version) > rank(layer_version)
        return self.current if is_newer else None

    def pin(self, version: str) -> Self:
        """Holds the updater to this version from its next run, even a rejected or yanked one."""
        wanted = rank(version)
        others = tuple(it for it in self.rejected if rank(it.version) != wanted)
        return self.but(pinned=version, rejected=others)

    def unpin(self) -> Self:
        return self.but(pinned=None)

    def rollback(self) -> Self:
        """Rejects the current release. Updates go on with the next one that is published."""
        if self.current is None:
            raise CannotMove("There is nothing to roll back: the layer's yt-dlp is in use.")
        rejection = Rejection(version=self.current.version, fault=RejectionReason.OPERATOR)
        return self.unpin().reject(rejection)

    def switch(self, release: Release | None) -> Self:
        if release and self.current and rank(release.version) == rank(self.current.version):
            return self.but(current=release)
        return self.but(current=release, previous=self.current)

    def reject(self, rejection: Rejection) -> Self:
        """Records a rejection. If it names the current release, the previous one takes over."""
        bad = rank(rejection.version)
        good = [it for it in (self.current, self.previous) if it is None or rank(it.version) != bad]
        current, previous, *_ = *good, None, None
        others = [it for it in self.rejected if rank(it.version) != bad]
        rejected = (*others, rejection)[-MAX_REJECTIONS:]
        return self.but(current=current, previous=previous, rejected=rejected)

    def rejects(self, version: str, build: Build) -> bool:
        return any(
            rank(it.version) == rank(version) and it.tested_with in (None, build.fingerprint)
            for it in self.rejected
        )


@dataclass(frozen=True)
class Install:
    wheel: IndexWheel


@dataclass(frozen=True)
class Retest:
    release: Release


@dataclass(frozen=True)
class Withdraw:
    version: str


@dataclass(frozen=True)
class UseLayer:
    """Go back to the yt-dlp that is deployed in the Lambda layer."""


@dataclass(frozen=True)
class PinNotOffered:
    """The package index has no wheel of the version that the operator pinned."""


Move = Install | Retest | Withdraw | UseLayer | PinNotOffered


def next_move(
    pointer: ReleasePointer, wheels: Sequence[IndexWheel], channel: Channel, build: Build
) -> Move | None:
    """What the updater does next, or None once the pointer is as it should be."""
    current = pointer.release_for(build.layer_version)
    if current is None and pointer.current:
        return UseLayer()
    if current and not pointer.pinned and _is_yanked(current.version, wheels):
        return Withdraw(current.version)
    if current and current.tested_with != build.fingerprint:
        return Retest(current)
    if pointer.pinned:
        return _toward_pin(pointer, pointer.pinned, wheels, build)

    # An operator who leaves the nightly channel leaves its releases too.
    kept = current if current and _is_in(channel, current.version) else None
    open_wheels = [it for it in wheels if _is_in(channel, it.version) and not it.is_yanked]
    newest = max(open_wheels, key=lambda it: rank(it.version), default=None)
    # Install only a newer version, so that a stale page from the index cannot cause a downgrade.
    floor = rank(kept.version if kept else build.layer_version)
    if newest and rank(newest.version) > floor and not pointer.rejects(newest.version, build):
        return Install(newest)
    return UseLayer() if current and not kept else None


def _toward_pin(
    pointer: ReleasePointer, pin: str, wheels: Sequence[IndexWheel], build: Build
) -> Move | None:
    if rank(pin) <= rank(build.layer_version):
        return UseLayer() if pointer.current else None
    is_current = pointer.current and rank(pointer.current.version) == rank(pin)
    if is_current or pointer.rejects(pin, build):
        return None
    wheel = wheel_of(pin, wheels)
    return Install(wheel) if wheel else PinNotOffered()


def wheel_of(version: str, wheels: Sequence[IndexWheel]) -> IndexWheel | None:
    return next((it for it in wheels if rank(it.version) == rank(version)), None)


def _is_yanked(version: str, wheels: Sequence[IndexWheel]) -> bool:
    wheel = wheel_of(version, wheels)
    return wheel is not None and wheel.is_yanked


def _is_in(channel: Channel, version: str) -> bool:
    return channel is Channel.NIGHTLY or (channel is Channel.STABLE and ".dev" not in version)
