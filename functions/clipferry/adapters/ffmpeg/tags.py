"""What a sound file calls itself."""

from pathlib import Path

from pydantic import ValidationError

from clipferry.adapters.ffmpeg.leash import Leash
from clipferry.adapters.ffmpeg.process import reading, run
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.media.files import Tags
from clipferry.domain.media.titles import clean_title
from clipferry.domain.values import Value

_ENTRIES = "format=format_name:format_tags=title,artist,album:stream_tags=title,artist,album"


class _Section(Value):
    format_name: str = ""
    tags: dict[str, str] = {}  # noqa: RUF012 - pydantic copies it.


class _TagReport(Value):
    format: _Section
    streams: tuple[_Section, ...] = ()


def read_tags(path: Path, *, leash: Leash) -> Tags:
    """Apart from the probe, so that a tag past the bound on ffprobe's output loses only itself."""
    arguments = [*reading(path), "-select_streams", "a:0", "-show_entries", _ENTRIES, "-of", "json"]
    try:
        report = _TagReport.model_validate_json(run("ffprobe", arguments, leash=leash))
    except ValidationError:
        return Tags()
    except VideoUnavailable as failure:
        if failure.reason not in (Reason.UNPLAYABLE, Reason.CRASHED, Reason.TOO_SLOW):
            raise  # The tags are not the cause.
        return Tags()
    # Ogg tags its streams. Elsewhere a stream's title is a label, such as "Stereo".
    is_ogg = report.format.format_name == "ogg"
    section = report.streams[0] if is_ogg and report.streams else report.format
    tags = {name.lower(): clean_title(text) for name, text in section.tags.items()}
    return Tags(*(tags.get(name, "") for name in ("title", "artist", "album")))


def keeping(tags: Tags) -> list[str]:
    """The arguments that write these tags and the first input's chapters, and nothing else."""
    named = {"title": tags.title, "artist": tags.performer, "album": tags.album}
    written = (("-metadata", f"{name}={text}") for name, text in named.items() if text)
    others_left_out = ["-map_metadata:g", "-1", "-map_metadata:s", "-1"]
    return [*others_left_out, "-map_chapters", "0", *(word for pair in written for word in pair)]
