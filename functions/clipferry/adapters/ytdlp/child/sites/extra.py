"""How a site's extra listens in on an extractor, and what happens when it no longer can."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

from clipferry.adapters.ytdlp.child.client import Info
from clipferry.domain.failures import Reason, VideoUnavailable

ADULT_AGE = 18


class Extra(ABC):
    """Watches one private method during one extraction, and then amends the result.

    yt-dlp updates itself, so that method can change or go at any time. The plain result then
    stands, and `on_broken` is called.
    """

    METHOD: ClassVar[str]

    def __init__(self, extractor: Any, on_broken: Callable[[], None]) -> None:
        self.extractor, self._on_broken = extractor, on_broken
        self._has_observed = False

    @abstractmethod
    def observe(self, arguments: tuple[Any, ...], returned: Any) -> None:
        """Is given each call of the method, once it has returned."""

    @abstractmethod
    def changes(self, result: Info) -> Info:
        """The keys to change in the result. It is also asked about each entry of a playlist."""

    def refusal(self) -> Reason | None:
        """Why the extraction failed, if what was observed tells it better than the error does."""
        return None

    def run(self, extract: Callable[[], Info]) -> Info:
        try:
            with self._watching():
                result = extract()
        except Exception:
            if self._has_observed and (reason := self.refusal()):
                raise VideoUnavailable(reason) from None
            raise
        if self._has_observed:
            with self._guarded():
                amended = result | self.changes(result)
                if isinstance(entries := amended.get("entries"), list):
                    amended["entries"] = [entry | self.changes(entry) for entry in entries]
                return amended
        if result.get("_type") != "url":  # An extractor can pass a link on before it reads a page.
            self._on_broken()
        return result

    @contextmanager
    def _watching(self) -> Iterator[None]:
        method: Any = getattr(self.extractor, self.METHOD, None)

        def watched(*arguments: Any, **options: Any) -> Any:
            returned = method(*arguments, **options)
            with self._guarded():
                self.observe(arguments, returned)
                self._has_observed = True
            return returned

        setattr(self.extractor, self.METHOD, watched)
        try:
            yield
        finally:
            delattr(self.extractor, self.METHOD)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # noqa: BLE001 - A new release can break an extra in any way.
            self.extractor.report_warning(f"This site's extra failed: {type(error).__name__}")
