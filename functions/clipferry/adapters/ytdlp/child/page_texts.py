"""Mends how yt-dlp turns a page or a feed into text."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from typing import Any
from xml.etree.ElementTree import Element, ParseError, SubElement, fromstring, tostring

from yt_dlp.extractor.common import InfoExtractor
from yt_dlp.extractor.generic import GenericIE

_HEAD_BYTES = 1024  # As far as a browser looks for the character set.
_IN_HEADER = re.compile(r"""charset=["']?([\w-]+)""", re.IGNORECASE)
# A declaration that can be read as ASCII is not in UTF-16, whatever it says.
_IN_PAGE = re.compile(
    rb"""(?:<\?xml[^>]+encoding|<meta[^>]+charset)=["']?(?!utf-?16)([\w-]+)""", re.IGNORECASE
)
_ATOM = "http://www.w3.org/2005/Atom"


def install_page_hooks() -> None:
    """They last as long as the process."""

    def reading(self: Any, *arguments: Any, **options: Any) -> Any:
        page = InfoExtractor._webpage_read_content(self, *arguments, **options)
        return page and as_readable(page)

    InfoExtractor._guess_encoding_from_content = staticmethod(declared_encoding)
    GenericIE._webpage_read_content = reading


def declared_encoding(content_type: str, content: bytes) -> str:
    """yt-dlp ignores XML's declaration, and raises at text that follows an unquoted `charset`."""
    if stated := _IN_HEADER.search(content_type):
        return stated[1]
    if declared := _IN_PAGE.search(content[:_HEAD_BYTES]):
        return declared[1].decode()
    return "utf-16" if content.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else "utf-8"


def as_readable(page: str) -> str:
    """yt-dlp knows a feed only as RSS, and XML only with nothing before its declaration."""
    page = page.lstrip("\ufeff \t\r\n")
    return (_ATOM in page[: 4 * _HEAD_BYTES] and _atom_as_rss(page)) or page


def _atom_as_rss(page: str) -> str | None:
    """None unless it is an Atom feed with enclosures."""
    try:
        feed = fromstring(page)
    except ParseError:
        return None
    channel = SubElement(rss := Element("rss"), "channel")
    for entry in feed.iterfind("entry", {"": _ATOM}):
        links = entry.iterfind("link[@rel='enclosure'][@href]", {"": _ATOM})
        media = [it.attrib["href"] for it in links if not it.get("type", "").startswith("image/")]
        if media:
            item, title = SubElement(channel, "item"), entry.find("title", {"": _ATOM})
            SubElement(item, "enclosure", url=media[0])
            SubElement(item, "title").text = "" if title is None else "".join(title.itertext())
    return tostring(rss, "unicode") if len(channel) else None
