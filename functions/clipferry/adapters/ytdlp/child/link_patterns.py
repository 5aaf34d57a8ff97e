"""Finds the extractor for a link without compiling the pattern of every extractor.

There are about 1,800, and compiling them all would double a cold start's work after its imports.
Nearly every one spells out its sites' names, so it cannot match a link that lacks those words.
"""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

from yt_dlp.utils import variadic

Needs = list[list[str]]
"""A match holds at least one word of each of these lists."""

_ESCAPE_OR_SET = r"\\(?:[xuUN0-9]\w*|[\s\S])|\[\^?\]?(?:\\[\s\S]|[^\]\\])*\]"
_SYMBOL = re.compile(rf"{_ESCAPE_OR_SET}|\.")
_UNKNOWN = "^"  # Stands for whatever is not one plain character.
_VERBOSE_FLAG = re.compile(r"\(\?[a-z-]*x[a-z-]*[:)]")
_OPTIONAL_MARK = r"(?:[?*]|\{[\d,]*\})"
_OPTIONAL_CHARACTER = re.compile(rf"[^()*+?}}]{_OPTIONAL_MARK}")
_TOKEN = re.compile(rf"[a-z0-9/.-]+|\||\((?:\?(?:p<\w+>|[a-z]*:)?)?|\){_OPTIONAL_MARK}?")


def first_suitable(extractors: Mapping[str, Any], url: str) -> str | None:
    """The key of the extractor that yt-dlp itself would choose."""
    # Some other letters match Latin ones in a pattern that ignores case.
    text = url.lower() if url.isascii() else None
    for key, extractor in extractors.items():
        if (text is None or _may_match(extractor, text)) and extractor.suitable(url):
            return key
    return None


def _may_match(extractor: Any, text: str) -> bool:
    return any(
        all(any(map(text.__contains__, words)) for words in needs) for needs in _needs_of(extractor)
    )


@cache
def _needs_of(extractor: Any) -> list[Needs]:
    """For each of its patterns. An extractor with a rule of its own may accept any link."""
    for method in (extractor.suitable, extractor._match_valid_url):
        if not method.__qualname__.startswith(("InfoExtractor.", "LazyLoadExtractor.")):
            return [[]]
    return [_needs_in(_tokens(pattern)) for pattern in variadic(extractor._VALID_URL or ())]


def _tokens(pattern: object) -> Iterator[str]:
    """Its plain words, brackets and bars. A pattern that leaves any doubt has none."""
    if not isinstance(pattern, str) or "(?#" in pattern:
        return iter(())
    if "#" in pattern and (verbose := _VERBOSE_FLAG.search(pattern)):
        if verbose.start() or verbose[0] != "(?x)":  # It may hold for only a part.
            return iter(())
        pattern = re.sub(rf"({_ESCAPE_OR_SET})|#.*", r"\1", pattern)
    if " " in pattern and not pattern.startswith("(?x"):  # Its spaces may be part of a link.
        return iter(())
    plain = _SYMBOL.sub(lambda it: "." if it[0] == r"\." else _UNKNOWN, pattern)
    plain = "".join(plain.lower().split())
    return iter(_TOKEN.findall(_OPTIONAL_CHARACTER.sub(_UNKNOWN, plain)))


def _needs_in(tokens: Iterator[str]) -> Needs:
    """Reads to the end of the group at hand."""
    branches: list[Needs] = [[]]
    for token in tokens:
        if token == "|":
            branches.append([])
        elif token[0] == "(":
            inner = _needs_in(tokens)
            if token != "(?":  # A lookaround, a condition or a reference asks for no word.
                branches[-1] += inner
        elif token == ")":
            break
        elif token[0] == ")":
            return []
        else:
            branches[-1].append([token])
    if len(branches) == 1:
        return sorted(branches[0], key=_rarity, reverse=True)
    if not all(branches):
        return []
    return [[word for branch in branches for word in max(branch, key=_rarity)]]


def _rarity(words: list[str]) -> int:
    return min(len(word.removeprefix("http")) for word in words)
