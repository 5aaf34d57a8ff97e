"""Tries a release as a downloader would run it, on a site of our own on loopback.

The child code relies on private names of yt-dlp, and an override whose name has moved fails
silently. So each thing that a plain video needs is tried here. No big site is: a release that
follows a change at such a site must not be held back by our idea of that site.
"""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from clipferry.adapters.releases.smoke_site import (
    COOKIE_NAME,
    COOKIE_VALUE,
    HOST,
    SOUND,
    STREAM_SECONDS,
    VIDEO,
    smoke_site,
)
from clipferry.adapters.ytdlp.fork_server import bare_environment
from clipferry.adapters.ytdlp.site_client import YtDlpSiteClient
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.links.sites import SiteRule
from clipferry.domain.media.specs import DownloadSpec, Variant
from clipferry.domain.releases import RejectionReason
from clipferry.steps.ports.releases import BadRelease

TIME_PER_CHECK = timedelta(seconds=30)  # For each of the two programs, and for all links together.

_MAX_BYTES = 2**20
_BARRED = SiteRule(domain="localhost", is_barred=True)
_CURL = SiteRule(domain=HOST, extractor_args={"generic": {"impersonate": ["chrome"]}})
_COOKIE_LINE = f"{HOST}\tFALSE\t/\tFALSE\t\t{COOKIE_NAME}\t{COOKIE_VALUE}"
_LOGIN = SiteRule(domain=HOST, cookies=f"# Netscape HTTP Cookie File\n{_COOKIE_LINE}\n")


@dataclass(frozen=True)
class _Case:
    name: str
    url: str
    outcome: tuple[bytes, ...] | Reason = (VIDEO,)
    rules: tuple[SiteRule, ...] = ()
    seconds: float | None = None


def smoke_test(release: Path, version: str) -> None:
    """The release's code runs in other processes only, and leaves its bytecode in the folder."""
    _run(release, "pair_check", str(release), version)
    with smoke_site() as allowed, smoke_site() as forbidden:
        _run(release, "backend_check", f"http://{allowed}/go?/page")
        with closing(YtDlpSiteClient([allowed], release=release)) as client:
            try:
                client.warm_up()
            except VideoUnavailable as failure:
                raise BadRelease(
                    RejectionReason.SMOKE_TEST, f"download_{failure.reason.value}"
                ) from None
            deadline = datetime.now(UTC) + TIME_PER_CHECK
            for case in _cases(f"http://{allowed}", f"http://{forbidden}"):
                if problem := _problem(client, case, deadline):
                    raise BadRelease(RejectionReason.SMOKE_TEST, f"{case.name}_{problem}")


def _cases(site: str, forbidden: str) -> Iterator[_Case]:
    barred = site.replace(HOST, _BARRED.domain)
    yield _Case("download", f"{site}/page")
    yield _Case("guard", f"{forbidden}/page", Reason.FORBIDDEN_ADDRESS)
    yield _Case("resume", f"{site}/cut")
    yield _Case("hls", f"{site}/hls.m3u8", seconds=STREAM_SECONDS)
    yield _Case("dash", f"{site}/dash.mpd", (VIDEO, SOUND), seconds=STREAM_SECONDS)
    halves = (VIDEO[: len(VIDEO) // 2], VIDEO[len(VIDEO) // 2 :])
    yield _Case("splice", f"{site}/spliced.m3u8", halves, seconds=STREAM_SECONDS)
    yield _Case("periods", f"{site}/periods.mpd", halves, seconds=STREAM_SECONDS)
    yield _Case("sound_group", f"{site}/master.m3u8", (VIDEO, SOUND), seconds=STREAM_SECONDS)
    yield _Case("drm", f"{site}/locked.m3u8", Reason.DRM)
    yield _Case("gap", f"{site}/gap.m3u8", Reason.INCOMPLETE)
    yield _Case("cookies", f"{site}/members/enter", rules=(_LOGIN,))
    yield _Case("redirect", f"{site}/go?/video.mp4")
    yield _Case("rules", f"{site}/go?{barred}/page", Reason.BARRED, (_BARRED,))
    yield _Case("curl", f"{site}/browsers/go?/page", rules=(_CURL,))
    yield _Case("curl_rules", f"{site}/go?{barred}/page", Reason.BARRED, (_CURL, _BARRED))
    yield _Case("curl_guard", f"{forbidden}/missing", Reason.FORBIDDEN_ADDRESS, (_CURL,))


def _run(release: Path, program: str, *arguments: str) -> None:
    try:
        subprocess.run(
            [sys.executable, "-P", "-m", f"{__package__}.{program}", *arguments],
            env=bare_environment(release),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            timeout=TIME_PER_CHECK.total_seconds(),
            check=True,
        )
    except subprocess.SubprocessError:
        raise BadRelease(RejectionReason.SMOKE_TEST, f"{program}_failed") from None


def _problem(client: YtDlpSiteClient, case: _Case, deadline: datetime) -> str | None:
    """A fixed word for what went wrong, if anything did."""
    spec = DownloadSpec(variant=Variant(), max_file_bytes=_MAX_BYTES)
    try:
        with (
            TemporaryDirectory() as folder,
            client.session(
                case.url, rules=case.rules, folder=Path(folder), deadline=deadline
            ) as session,
        ):
            post = session.resolve(spec, max_download_bytes=_MAX_BYTES)
            fetched = session.fetch(0, max_bytes=_MAX_BYTES, watcher=lambda done, total: None)
            contents = tuple(source.read_bytes() for source in fetched.sources)
    except VideoUnavailable as failure:
        return None if failure.reason is case.outcome else failure.reason.value
    if isinstance(case.outcome, Reason):
        return "failed"
    if contents != case.outcome:
        return "wrong_bytes"
    if post.items[0].duration_seconds != case.seconds:
        return "wrong_duration"
    log = "\n".join(session.log)
    if _LOGIN in case.rules and (COOKIE_VALUE in log or "***" not in log):
        return "not_hidden"
    return None
