"""What this deploy holds, found out without importing yt-dlp."""

import sys
from importlib import metadata
from pathlib import Path

from clipferry.domain.releases import Build
from clipferry.domain.values import digest


def layer_version() -> str:
    return metadata.version("yt-dlp")


def this_build() -> Build:
    adapters = Path(__file__).parents[1]
    sources = sorted([*adapters.glob("ytdlp/**/*.py"), *adapters.glob("releases/*.py")])
    fingerprint = digest(
        sys.implementation.cache_tag,
        *sorted(f"{it.name} {it.version}" for it in metadata.distributions()),
        *(path.read_text(encoding="utf-8") for path in sources),
    )
    return Build(layer_version(), fingerprint)
