"""Threads: a post's words and media, from its embed page. yt-dlp finds only the video tags."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from html.parser import HTMLParser
from typing import Any
from urllib.parse import urljoin, urlsplit

from clipferry.adapters.ytdlp.child.client import Info
from clipferry.adapters.ytdlp.child.sites import posts
from clipferry.adapters.ytdlp.child.sites.extra import Extra

_VOID_TAGS = {"area", "br", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}


class Post(Extra):
    METHODS = ("_webpage_read_content",)

    _blocks: tuple["_Block", ...] = ()

    def observe(self, arguments: tuple[Any, ...], returned: Any) -> None:
        page = _EmbedPage()
        page.feed(returned)
        self._blocks = self._blocks or tuple(page.blocks)

    def whole_post(self, plain: Info) -> Info | None:
        if not any(block.media for block in self._blocks):
            return None
        return {"title": self._block.text.strip() or "Threads", "entries": [*self._entries()]}

    def changes(self, result: Info) -> Info:
        text = self._block.text.strip()
        author = posts.author_of("", self._block.handle.strip().removeprefix("@"))
        return posts.words(author, text) | ({"title": text} if text else {})

    @property
    def _block(self) -> "_Block":
        """The page of a reply shows the posts that it answers above it."""
        marked = [block for block in self._blocks if block.is_asked_for]
        return (marked or self._blocks)[-1]

    def _entries(self) -> Iterator[Info]:
        headers = {"http_headers": {"Referer": self.url}}
        for tag, source in self._block.media.values():
            url = urljoin(self.url, source)
            if tag == "img":
                yield posts.photo(posts.file_stem(url), [{"url": url}]) | headers
            else:
                formats = [{"url": url, "ext": "mp4"}]
                yield {"id": posts.file_stem(url), "formats": formats} | headers


@dataclass
class _Block:
    """One post on the page. The media of a post that it quotes counts as its own."""

    is_asked_for: bool = False
    handle: str = ""
    text: str = ""
    media: dict[str, tuple[str, str]] = field(default_factory=dict)
    """Each item's tag and address, by its path, since a picture can be shown in two sizes."""


class _EmbedPage(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.blocks = [_Block()]
        self._open: list[tuple[str, str]] = []  # Each element's tag and classes.
        self._wants_source = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = dict(attrs)
        classes, source = attributes.get("class") or "", attributes.get("src")
        if tag not in _VOID_TAGS:
            self._open.append((tag, classes))
        if "OuterContainer" in classes.split() and not self._is_in("QuotePost"):
            self.blocks.append(_Block(is_asked_for="OuterContainerFull" in classes))
        elif tag == "br":
            self.handle_data("\n")
        self._wants_source |= tag == "video"
        is_video = tag in ("video", "source") and self._wants_source
        # An avatar and a link's preview are pictures too, and a video can have one as its cover.
        is_photo = tag == "img" and self._is_in("MediaContainer", "MediaScroll")
        is_photo = is_photo and not self._is_in("Avatar", "ContainerVideo")
        if source and (is_video or is_photo) and not self._is_in("LinkAttachment"):
            self.blocks[-1].media.setdefault(urlsplit(source).path, (tag, source))
            self._wants_source = False

    def handle_endtag(self, tag: str) -> None:
        self._wants_source &= tag != "video"
        for depth in reversed(range(len(self._open))):
            if self._open[depth][0] == tag:
                del self._open[depth:]
                break

    def handle_data(self, data: str) -> None:
        if self._is_in("QuotePost"):
            return
        if self._is_in("BodyTextContainer"):
            self.blocks[-1].text += data
        elif self._is_in("HeaderLink"):
            self.blocks[-1].handle = self.blocks[-1].handle or data.strip()

    def _is_in(self, *names: str) -> bool:
        return any(name in classes for _, classes in self._open for name in names)
