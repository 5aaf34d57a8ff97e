"""Tells a QuickJS that cannot start from a refusal by YouTube, the one site that needs it.

yt-dlp only warns that it could not solve the challenge. It then finds no formats, gets a 403,
or asks as a client that needs no solver, to which YouTube says that many videos are unavailable.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from clipferry.adapters.programs import check_program
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.links.profiles.youtube import PROFILE
from clipferry.domain.links.sites import host_of, video_site

_WITHOUT_A_SOLVER = (
    *(Reason.NOT_VIDEO, Reason.NO_SOUND, Reason.NO_PICTURE, Reason.UNSUPPORTED, Reason.DRM),
    *(Reason.BLOCKED, Reason.COOKIES_EXPIRED, Reason.EXTRACTOR_BROKEN, Reason.INCOMPLETE),
    *(Reason.REMOVED, Reason.NOT_FOUND, Reason.PRIVATE, Reason.AGE),
)
_OUT_OF_MEMORY = re.compile(r"QuickJS process \(returncode: (-9\)|1\): .*out of memory)")


def check_quickjs() -> None:
    check_program("qjs", ["-e", "console.log(6 * 7)"], prints=b"42")


@contextmanager
def owning_quickjs(url: str, log: Iterable[str]) -> Iterator[None]:
    """Makes ours of a failure at that link which QuickJS explains. The log is yt-dlp's."""
    try:
        yield
    except VideoUnavailable as failure:
        sites = (video_site(failure.host), video_site(host_of(url)))
        if failure.reason in _WITHOUT_A_SOLVER and PROFILE.domain in sites:
            check_quickjs()
            if any(map(_OUT_OF_MEMORY.search, log)):
                raise VideoUnavailable(Reason.LOW_MEMORY) from None
        raise
