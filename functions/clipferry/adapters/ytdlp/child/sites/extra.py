"""How a site's extra listens in on an extractor, and what happens when it no longer can."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, ClassVar

from clipferry.adapters.ytdlp.child.client import Info
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.media.posts import takes_photos

ADULT_AGE = 18

Observer = Callable[[tuple[Any, ...], Any], None]


class Extra(ABC):
    """Watches a private method during one extraction, and then amends the result.

    yt-dlp updates itself, so that method can change or go at any time. The plain result then
    stands, and `on_broken` is called.
    """

    METHODS: ClassVar[tuple[str, ...]]
    """The method to watch, or one for each way in which the extractor can read a post."""

    def __init__(self, extractor: Any, url: str, on_broken: Callable[[], None]) -> None:
        self.extractor, self.url, self._on_broken = extractor, url, on_broken
        self._has_observed = False

    @abstractmethod
    def observe(self, arguments: tuple[Any, ...], returned: Any) -> None:
        """Is given each call of the method, once it has returned."""

    @abstractmethod
    def changes(self, result: Info) -> Info:
        """The keys to change in the result. It is also asked about each entry of a playlist."""

    def whole_post(self, plain: Info) -> Info | None:
        """The post with the `entries` that yt-dlp leaves out, or None if it has left out nothing.

        Most extractors raise for a post with no video, and `plain` is then empty.
        """
        return None

    def refusal(self) -> Reason | None:
        """Why the extraction failed, if what was observed tells it better than the error does."""
        return None

    def prefers_links(self, plain: Info) -> bool:
        """Whether the post links to something, and the request is one that photos cannot answer."""
        has_link = any(it.get("_type") == "url" for it in plain.get("entries") or [plain])
        return has_link and not takes_photos(self.extractor._downloader.variant)

    def run(self, extract: Callable[[], Info]) -> Info:
        try:
            with ExitStack() as watches:
                for method in self.METHODS:
                    watches.enter_context(self.watching(method, self._observe))
                plain = extract()
        except Exception as error:
            if not self._has_observed:
                raise
            if reason := self.refusal():
                raise VideoUnavailable(reason) from None
            # Our own refusals, such as that of a barred site, hold for photos too.
            if not isinstance(error, VideoUnavailable) and (post := self._completed({})):
                return post
            raise
        if self._has_observed:
            return self._completed(plain) or self._amended(plain) or plain
        if plain.get("_type") != "url":  # An extractor can pass a link on before it reads a page.
            self._on_broken()
        return plain

    @contextmanager
    def watching(self, name: str, observe: Observer) -> Iterator[None]:
        method: Any = getattr(self.extractor, name, None)

        def watched(*arguments: Any, **options: Any) -> Any:
            returned = method(*arguments, **options)
            with self._guarded():
                observe(arguments, returned)
            return returned

        setattr(self.extractor, name, watched)
        try:
            yield
        finally:
            delattr(self.extractor, name)

    def _observe(self, arguments: tuple[Any, ...], returned: Any) -> None:
        self.observe(arguments, returned)
        self._has_observed = True

    def _completed(self, plain: Info) -> Info | None:
        """None too if the changes fail, since photos must not go out without their rating."""
        with self._guarded():
            if (whole := self.whole_post(plain)) is None:
                return None
            post = {
                "id": self.extractor.get_temp_id(self.url),
                "age_limit": plain.get("age_limit"),
                "availability": plain.get("availability"),
            } | whole
            entries = [{"title": post["title"]} | entry for entry in post.pop("entries")]
            if len(entries) == 1:
                return self._amended(post | entries[0])
            return self._amended(post | {"_type": "playlist", "entries": entries})
        return None

    def _amended(self, result: Info) -> Info | None:
        with self._guarded():
            amended = result | self.changes(result)
            if isinstance(entries := amended.get("entries"), list):
                amended["entries"] = [entry | self.changes(entry) for entry in entries]
            return amended
        return None

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except VideoUnavailable:  # A request of the extra's own was refused by a rule or a route.
            raise
        except Exception as error:  # noqa: BLE001 - A new release can break an extra in any way.
            self.extractor.report_warning(f"This site's extra failed: {type(error).__name__}")
            self._on_broken()
