"""Lets one visit reuse YouTube's player script, and the solver's work on it, from an earlier one.

yt-dlp's `cachedir` would not do. It would pass every extractor's tokens from one visit to the next,
and it has no bound. yt-dlp would also still fetch the script each time, to read the signature
timestamp that the TV client must send, which it remembers only within one process.
"""

import mmap
import re
import struct
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from hashlib import sha256
from typing import Any

from yt_dlp import YoutubeDL
from yt_dlp.cache import Cache

# A player takes two entries: its script, of about 2.7 MB, and the solver's form, of about 3.6 MB.
MAX_ENTRIES = 8
MAX_ENTRY_BYTES = 8 * 1024 * 1024

# Only YouTube can publish at such an address, and it gives each new script a new id.
_PLAYER_URL = re.compile(r"https://www\.youtube\.com/s/player/[0-9a-f]+(/\w[\w.-]*)+\.js")
_SIGNATURE_TIMESTAMP = re.compile(r"(signatureTimestamp|sts)\s*:\s*\d{5}")
# The digest of the key, the digest of the key and the text, the text's size, and its last use.
_HEADER = struct.Struct("32s32sQQ")


class SharedTexts:
    """A few texts in memory that all later forks share. The one unused for longest makes room.

    The memory has no name, so it goes with the last of those processes, however they end. There is
    no lock for a killed child to hold: an entry that is half written, or that two children wrote at
    once, fails its checksum and counts as missing.
    """

    def __init__(self) -> None:
        self.slots = [mmap.mmap(-1, MAX_ENTRY_BYTES) for _ in range(MAX_ENTRIES)]

    def get(self, key: str) -> str | None:
        name = _digest(key)
        for slot in self.slots:
            stored_name, checksum, size_bytes, _ = _HEADER.unpack_from(slot)
            if stored_name != name:
                continue
            content = slot[_HEADER.size : _HEADER.size + size_bytes]
            if sha256(name + content).digest() == checksum:
                _HEADER.pack_into(slot, 0, name, checksum, size_bytes, time.monotonic_ns())
                return content.decode(errors="surrogatepass")
        return None

    def put(self, key: str, text: str) -> None:
        """A text that is too large for an entry is not kept."""
        name, content = _digest(key), text.encode(errors="surrogatepass")
        if _HEADER.size + len(content) > MAX_ENTRY_BYTES:
            return

        def worth(slot: mmap.mmap) -> tuple[bool, int]:
            stored_name, _, _, last_use = _HEADER.unpack_from(slot)
            # A corrupt time in the future must not hold its slot for ever.
            return stored_name != name, last_use if last_use <= time.monotonic_ns() else 0

        checksum = sha256(name + content).digest()
        entry = _HEADER.pack(name, checksum, len(content), time.monotonic_ns()) + content
        min(self.slots, key=worth)[: len(entry)] = entry


class _SolverCache(Cache):  # type: ignore[misc]
    """Takes the place of yt-dlp's disabled cache, but only while the solver runs."""

    def __init__(self, client: YoutubeDL, texts: SharedTexts) -> None:
        super().__init__(client)
        self._texts = texts

    def load(self, section: str, key: str, *args: Any, **kwargs: Any) -> Any:
        return self._texts.get(f"{section} {key}") or super().load(section, key, *args, **kwargs)

    def store(self, section: str, key: str, data: Any, *args: Any, **kwargs: Any) -> None:
        if isinstance(data, str):
            self._texts.put(f"{section} {key}", data)


def cache_players(client: YoutubeDL) -> None:
    """Call it once, before the first fork.

    If this yt-dlp lacks a name that the cache needs, it raises and changes nothing.
    """
    # Imported here, so that a yt-dlp without them fails this call and not the whole server.
    from yt_dlp.extractor.youtube import YoutubeIE
    from yt_dlp.extractor.youtube.jsc._builtin.ejs import EJSBaseJCP

    load, solve = YoutubeIE._load_player, EJSBaseJCP.bulk_solve
    if not hasattr(EJSBaseJCP, "_ENABLE_PREPROCESSED_PLAYER_CACHE"):
        raise AttributeError("The solver has no _ENABLE_PREPROCESSED_PLAYER_CACHE")
    # This compiles the extractor's long pattern for links, which each child would otherwise do.
    YoutubeIE.suitable("")
    texts = SharedTexts()
    YoutubeIE._load_player = _loading_once(load, texts)
    EJSBaseJCP.bulk_solve = _preprocessing_once(solve, client, texts)


def _loading_once(load: Callable[..., Any], texts: SharedTexts) -> Callable[..., Any]:
    def load_player(*args: Any, **kwargs: Any) -> Any:
        # The URL is found by its form, so that a release may rename or reorder the parameters.
        url = next(filter(_is_player_url, (*args, *kwargs.values())), None)
        if url and (kept := texts.get(url)):
            return kept
        script = load(*args, **kwargs)
        # An error page in the script's place must not be served to later visits.
        if url and isinstance(script, str) and _SIGNATURE_TIMESTAMP.search(script):
            texts.put(url, script)
        return script

    return load_player


def _preprocessing_once(
    solve: Callable[..., Iterable[Any]], client: YoutubeDL, texts: SharedTexts
) -> Callable[..., Iterable[Any]]:
    def solve_with_cache(solver: Any, requests: Any) -> list[Any]:
        disabled_cache, client.cache = client.cache, _SolverCache(client, texts)
        solver._ENABLE_PREPROCESSED_PLAYER_CACHE = True
        try:
            return list(solve(solver, requests))
        finally:
            client.cache = disabled_cache
            solver._ENABLE_PREPROCESSED_PLAYER_CACHE = False

    def bulk_solve(solver: Any, *args: Any, **kwargs: Any) -> Iterable[Any]:
        # yt-dlp ships with this cache off, so a release can break it without anybody noticing.
        with suppress(Exception):
            (requests,) = (*args, *kwargs.values())
            if all(_is_player_url(it.input.player_url) for it in requests):
                responses = solve_with_cache(solver, requests)
                if not any(it.error for it in responses):
                    return responses
        client.report_warning("Solving YouTube's challenge without the player cache")
        return solve(solver, *args, **kwargs)

    return bulk_solve


def _is_player_url(value: object) -> bool:
    return isinstance(value, str) and bool(_PLAYER_URL.fullmatch(value))


def _digest(key: str) -> bytes:
    return sha256(key.encode()).digest()
