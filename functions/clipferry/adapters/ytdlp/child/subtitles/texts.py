"""Reads the bytes of a file of subtitles, or of one fragment, as text."""

import re
from json import detect_encoding

from clipferry.adapters.ytdlp.child.streams.boxes import is_mp4
from clipferry.adapters.ytdlp.child.subtitles.ttml import ttml_as_srt, ttml_roots
from clipferry.domain.failures import Reason, VideoUnavailable

_DECLARATION = re.compile(r"^\s*<\?xml[^>]*>")
_WEB_PAGE = re.compile(r"\s*<(!doctype html|html)", re.IGNORECASE)


def as_text(document: bytes) -> str:
    """TTML becomes SRT, and any other format stays as it is."""
    if not (roots := list(ttml_roots(document))) and not is_mp4(document):
        text = _decoded(document)
        if _WEB_PAGE.match(text):  # It is an error page, and another copy or attempt may do.
            raise VideoUnavailable(Reason.INCOMPLETE)
        # TTML in UTF-16 shows only now.
        if not (roots := list(ttml_roots(_DECLARATION.sub("", text).encode()))):
            return text
    return "".join(map(ttml_as_srt, roots))


def _decoded(document: bytes) -> str:
    """As UTF-8, or as the UTF-16 or UTF-32 that a byte-order mark announces.

    Any other encoding is refused, since a guess could garble the text.
    """
    try:
        return document.decode(detect_encoding(document))
    except UnicodeDecodeError:
        raise VideoUnavailable(Reason.SUBTITLES_UNREADABLE) from None
