"""A site's title, made fit to be a caption or a file name."""

import re

from clipferry.domain.links.sites import host_of
from clipferry.domain.media.posts import Post
from clipferry.domain.media.results import Label
from clipferry.domain.strings import plain_name, utf16_length, utf16_slice

MAX_TITLE_UNITS = 800  # A caption holds 1,024 UTF-16 units. The rest is for our own notes.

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
    return Label(title=title, host=host_of(post.page_url), is_adult=post.is_adult)


def clean_title(text: str) -> str:
    line = " ".join(_UNPRINTABLE.sub("", text).split())
    if utf16_length(line) <= MAX_TITLE_UNITS:
        return line
    return utf16_slice(line, 0, MAX_TITLE_UNITS - 1).rstrip() + "…"


def file_name(title: str, extension: str, *, suffix: str = "") -> str:
    return f"{plain_name(title) or 'video'} {suffix}".rstrip() + f".{extension}"
