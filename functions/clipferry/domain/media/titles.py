"""A site's title, made fit to be a caption or a file name."""

import re

from clipferry.domain.links.sites import host_of
from clipferry.domain.media.posts import Post
from clipferry.domain.media.results import Label
from clipferry.domain.strings import plain_name, utf16_length, utf16_slice

MAX_TITLE_UNITS = 800  # A caption holds 1,024 UTF-16 units. The rest is for our own notes.
MAX_TEXT_UNITS = 900
MAX_AUTHOR_UNITS = 100
MAX_ENTRY_TITLE_UNITS = 100
MAX_STEM_CHARS = 64  # Telegram cuts off the rest of a file's name, up to its extension.

# What yt-dlp calls a post on a site that has no titles.
_MADE_UP_TITLE = re.compile(r"(Video|Post|Story) by \S+|\w+ video #\S+")
# Control characters, half characters, and the marks that can make text read backwards.
_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")


def title_of(post: Post) -> str:
    title, description = clean_title(post.title), clean_title(post.description)
    if description and (not title or _MADE_UP_TITLE.fullmatch(title)):
        return description
    return title or host_of(post.page_url)


def label_of(post: Post) -> Label:
    title = clean_title(post.wrapper_title) or title_of(post)
    return Label(
        title=title,
        host=host_of(post.page_url),
        is_adult=post.is_adult,
        author=clean_title(post.author, max_units=MAX_AUTHOR_UNITS),
        text=clean_text(post.text),
        is_image_link=post.is_image_link,
    )


def clean_title(text: str, *, max_units: int = MAX_TITLE_UNITS) -> str:
    return _shortened(_one_line(text), max_units)


def clean_text(text: str) -> str:
    """It keeps its line breaks, with at most one empty line in a row."""
    lines = "\n".join(map(_one_line, text.splitlines()))
    return _shortened(re.sub(r"\n{3,}", "\n\n", lines).strip(), MAX_TEXT_UNITS)


def file_name(title: str, extension: str, *, suffix: str = "", default: str = "video") -> str:
    """The title gives way to the suffix, such as ` 2` or `.en`, which tells the files apart."""
    stem = plain_name(title)[: MAX_STEM_CHARS - len(suffix)].rstrip(" -")
    return f"{stem if any(map(str.isalnum, stem)) else default}{suffix}.{extension}"


def _one_line(text: str) -> str:
    return " ".join(_UNPRINTABLE.sub("", text).split())


def _shortened(text: str, max_units: int) -> str:
    if utf16_length(text) <= max_units:
        return text
    return utf16_slice(text, 0, max_units - 1).rstrip() + "…"
