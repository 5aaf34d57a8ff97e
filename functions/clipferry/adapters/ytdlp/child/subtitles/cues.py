"""Makes one text that ffmpeg reads out of TTML, or out of a stream's many small documents."""

import re
from collections.abc import Iterable, Iterator
from math import remainder
from xml.etree.ElementTree import ParseError

from yt_dlp.utils import dfxp2srt, parse_duration, srt_subtitles_timecode

from clipferry.domain.failures import Reason, VideoUnavailable

# It is also found inside an MP4 fragment.
_TTML = re.compile(rb"(?:<\?xml[^>]*>\s*)?<((?:\w+:)?tt)[\s>].*?</\1>", re.DOTALL)
_TIME = r"(?:\d{1,6}:)?\d\d:\d\d[.,]\d{3}"
_CUE = re.compile(rf"^({_TIME})[ \t]+-->[ \t]+({_TIME}).*((?:\n.+)+)", re.MULTILINE)
_CLOCK = re.compile(r"^X-TIMESTAMP-MAP=.*?MPEGTS:(\d{1,12})", re.MULTILINE)
_LOCAL_TIME = re.compile(rf"^X-TIMESTAMP-MAP=.*?LOCAL:({_TIME})", re.MULTILINE)
_TICKS_PER_SECOND = 90_000
_CLOCK_SECONDS = 2**33 / _TICKS_PER_SECOND  # MPEG-TS's clock starts again after this long.


def without_ttml(document: bytes) -> bytes:
    """TTML becomes SRT, and any other format stays as it is."""
    if b"-->" in document[:4096] and b"xmlns" not in document:  # WebVTT may hold a `<tt>` tag.
        return document
    roots = [it[0] for it in _TTML.finditer(document)]
    return "".join(map(_as_srt, roots)).encode() if roots else document


def joined(documents: Iterable[tuple[bytes, float]]) -> bytes:
    """WebVTT. Each document comes with how far its times are ahead of the viewer's clock."""
    cues: dict[str, None] = {}  # A cue is repeated in each fragment that it reaches into.
    first_clock_seconds = None
    for document, ahead_seconds in documents:
        text = "\n".join(without_ttml(document).decode(errors="replace").splitlines())
        shift_seconds = -ahead_seconds
        if (clock_seconds := _clock_seconds(text)) is not None:
            if first_clock_seconds is None:
                first_clock_seconds = clock_seconds
            shift_seconds += remainder(clock_seconds - first_clock_seconds, _CLOCK_SECONDS)
        cues |= dict.fromkeys(_shifted_cues(text, shift_seconds))
    return "\n\n".join(("WEBVTT", *cues, "")).encode()


def _as_srt(root: bytes) -> str:
    try:
        return str(dfxp2srt(root))
    except ValueError:  # It has no paragraph, as in a stretch where nobody speaks.
        return ""
    except ParseError:
        raise VideoUnavailable(Reason.INCOMPLETE) from None


def _clock_seconds(text: str) -> float | None:
    """What the video's clock reads when an HLS fragment's own times are zero."""
    clock, local = _CLOCK.search(text), _LOCAL_TIME.search(text)
    return int(clock[1]) / _TICKS_PER_SECOND - _seconds(local[1]) if clock and local else None


def _shifted_cues(text: str, shift_seconds: float) -> Iterator[str]:
    for *times, words in _CUE.findall(text):
        # yt-dlp cuts off what is under a millisecond, so half of one is added to round it.
        start, end = (max(_seconds(it) + shift_seconds, 0) + 0.0005 for it in times)
        timing = f"{srt_subtitles_timecode(start)} --> {srt_subtitles_timecode(end)}"
        yield timing.replace(",", ".") + words


def _seconds(time: str) -> float:
    return float(parse_duration(time.replace(",", ".")) or 0)
