"""What a sound file calls itself."""

from datetime import datetime
from pathlib import Path

from pydantic import ValidationError

from clipferry.adapters.ffmpeg.process import reading, run
from clipferry.domain.failures import VideoUnavailable
from clipferry.domain.media.files import Tags
from clipferry.domain.media.titles import clean_title
from clipferry.domain.values import Value

_ENTRIES = "format=format_name:format_tags=title,artist:stream_tags=title,artist"


class _Section(Value):
    format_name: str = ""
    tags: dict[str, str] = {}  # noqa: RUF012 - pydantic copies it.


class _TagReport(Value):
    format: _Section
    streams: tuple[_Section, ...] = ()


def read_tags(path: Path, *, deadline: datetime) -> Tags:
    """Apart from the probe, so that a tag past the bound on ffprobe's output loses only itself."""
    arguments = [*reading(path), "-select_streams", "a:0", "-show_entries", _ENTRIES, "-of", "json"]
    try:
        report = _TagReport.model_validate_json(run("ffprobe", arguments, deadline=deadline))
    except (VideoUnavailable, ValidationError):
        return Tags()
    # Ogg tags its streams. Elsewhere a stream's title is a label, such as "Stereo".
    is_ogg = report.format.format_name == "ogg"
    section = report.streams[0] if is_ogg and report.streams else report.format
    tags = {name.lower(): clean_title(text) for name, text in section.tags.items()}
    return Tags(title=tags.get("title", ""), performer=tags.get("artist", ""))
