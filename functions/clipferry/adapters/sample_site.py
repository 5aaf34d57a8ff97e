"""The self-test's site: a clip that ffmpeg draws, on a page that is served on loopback."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from clipferry.adapters.ffmpeg.leash import Leash
from clipferry.adapters.ffmpeg.process import file_url, run
from clipferry.adapters.releases.updating_client import UpdatingSiteClient
from clipferry.adapters.ytdlp.site_client import YtDlpSiteClient
from clipferry.steps.ports.media import SiteSession

# Telegram's clients play neither codec, so both the picture and the sound must be encoded.
_RECIPE = (
    *("-filter_complex", "testsrc2=size=320x180:rate=15;sine=frequency=440"),
    *("-t", "2", "-c:v", "mpeg4", "-c:a", "pcm_s16le"),
)


@dataclass(frozen=True)
class LoopbackSampleSite:
    """Each session gets a yt-dlp process of its own, whose address guard admits the page's port.
    The process that fetches users' links is never told of that port."""

    start_client: Callable[[Sequence[str]], YtDlpSiteClient | UpdatingSiteClient]
    """Starts the release of yt-dlp that links get, with these HOST:PORT pairs allowed."""

    def generate(self, folder: Path, deadline: datetime) -> Path:
        clip = folder / "sample.mkv"
        run("ffmpeg", [*_RECIPE, file_url(clip)], leash=Leash(deadline))
        return clip

    @contextmanager
    def session(self, clip: Path, *, folder: Path, deadline: datetime) -> Iterator[SiteSession]:
        # Imported here, so that no cold start of the downloader pays for an HTTP server.
        from clipferry.adapters.releases.smoke_site import clip_site

        with (
            clip_site(clip.read_bytes()) as address,
            closing(self.start_client([address])) as client,
            client.session(
                f"http://{address}/page", rules=(), folder=folder, deadline=deadline
            ) as session,
        ):
            yield session
