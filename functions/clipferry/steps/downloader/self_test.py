"""The downloader's stages of the self-test: generate a clip, fetch it, encode it and store it.

It uses no job, cache, site rule or limit of the stack's, so it runs during a pause, does all of the
work each time, and counts in nobody's figures.
"""

from contextlib import suppress
from datetime import datetime
from hashlib import sha256
from pathlib import Path

from clipferry.domain.media.files import Fetched, Kind, Playable
from clipferry.domain.media.specs import DownloadSpec, Variant
from clipferry.domain.operations import Probe
from clipferry.domain.self_tests import WORK_TIME, SelfTestStage, StoredClip
from clipferry.steps.downloader.dependencies import Downloader
from clipferry.steps.shared.self_test import SelfTestRun, StageFailed, WrongResult

_MAX_BYTES = 5_000_000  # Far above the clip's size.
_MAX_SECONDS = 60
_SPEC = DownloadSpec(variant=Variant(), max_file_bytes=_MAX_BYTES)


def make_test_clip(downloader: Downloader, probe: Probe) -> None:
    run = SelfTestRun.reach(SelfTestStage.DOWNLOADER, probe, downloader.table, downloader.now)
    if run is None:
        return
    with suppress(StageFailed):
        if run.record.clip is None:  # Otherwise this message is a repeat.
            _store_clip(downloader, run)
        downloader.outbound.send(probe)


def _store_clip(downloader: Downloader, run: SelfTestRun) -> None:
    with downloader.scratch() as folder:
        with run.stage(SelfTestStage.CLIP):
            clip = downloader.sample_site.generate(folder, _deadline(downloader))
        with run.stage(SelfTestStage.YT_DLP):
            fetched = _fetch(downloader, clip, folder)
        with run.stage(SelfTestStage.FFMPEG):
            video = _encode(downloader, fetched, folder)
        with run.stage(SelfTestStage.S3_WRITE):
            # A prefix of its own, so that the sender cannot read an earlier self-test's clip.
            key = downloader.blobs.put(
                f"blobs/self-test{run.probe.id}", video.path, video.thumbnail
            )
        run.note_stored(StoredClip(key=key, sha256=sha256(video.path.read_bytes()).hexdigest()))


def _fetch(downloader: Downloader, clip: Path, folder: Path) -> Fetched:
    deadline = _deadline(downloader)
    # The sample site's session runs in another process, so see that the links' own one runs too.
    downloader.site_client.check_programs()
    with downloader.sample_site.session(clip, folder=folder, deadline=deadline) as session:
        session.resolve(_SPEC, max_download_bytes=_MAX_BYTES)
        fetched = session.fetch(0, max_bytes=_MAX_BYTES, watcher=lambda done, total: None)
    if [source.read_bytes() for source in fetched.sources] != [clip.read_bytes()]:
        raise WrongResult("the fetched bytes differ from the clip's")
    return fetched


def _encode(downloader: Downloader, fetched: Fetched, folder: Path) -> Playable:
    deadline = _deadline(downloader)
    prepared = downloader.transcoder.prepare(
        fetched, _SPEC, max_duration_seconds=_MAX_SECONDS, folder=folder, deadline=deadline
    )
    video = prepared.parts[0]
    if video.kind is not Kind.VIDEO or prepared.is_mute or not video.thumbnail:
        raise WrongResult("the result lacks its picture, its sound or its thumbnail")
    return video


def _deadline(downloader: Downloader) -> datetime:
    return downloader.now() + WORK_TIME
