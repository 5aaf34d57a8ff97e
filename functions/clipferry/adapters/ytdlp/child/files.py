"""Downloads a stream that is one file at a plain address."""

from pathlib import Path

from clipferry.adapters.ytdlp.child.client import Client, Info
from clipferry.adapters.ytdlp.child.downloaders import run_downloader
from clipferry.adapters.ytdlp.child.meter import Meter
from clipferry.adapters.ytdlp.messages import PieceFacts
from clipferry.domain.media.specs import Clip


def fetch_file(
    client: Client, stream: Info, path: Path, clip: Clip | None, meter: Meter
) -> PieceFacts:
    """Another stream may be fetched meanwhile, so each request needs a turn of
    `meter.connections`. Both the clip and the facts count from the file's own start."""
    run_downloader(client, stream, path, meter)
    return PieceFacts()
