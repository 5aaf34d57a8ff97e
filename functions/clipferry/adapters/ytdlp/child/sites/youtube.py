"""Lets one session reuse YouTube's player script, and the solver's work on it, from an earlier one.

yt-dlp's `cachedir` would not do. It would pass every extractor's tokens on to later sessions,
and it has no bound. yt-dlp would also still fetch the script each time, to read the signature
timestamp that the TV client must send, which it remembers only within one process.
"""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from yt_dlp.cache import Cache

from clipferry.adapters.ytdlp.child.client import Client
from clipferry.adapters.ytdlp.child.shared_texts import SharedTexts
from clipferry.adapters.ytdlp.child.sites.lazy_player import with_lazy_functions
from clipferry.domain.links.profiles.youtube import PROFILE

# Only YouTube can publish at such an address, and it gives each new script a new id.
_PLAYER_URL = re.compile(r"https://www\.youtube\.com/s/player/[0-9a-f]+(/\w[\w.-]*)+\.js")
_SIGNATURE_TIMESTAMP = re.compile(r"(signatureTimestamp|sts)\s*:\s*\d{5}")


class _SolverCache(Cache):  # type: ignore[misc]
    """Takes the place of yt-dlp's disabled cache, but only while the solver runs."""

    def __init__(self, client: Client, find: Callable[[str], str | None]) -> None:
        super().__init__(client)
        self._find = find
        self.stored: dict[str, str] = {}

    def load(self, section: str, key: str, *args: Any, **kwargs: Any) -> Any:
        return self._find(f"{section} {key}") or super().load(section, key, *args, **kwargs)

    def store(self, section: str, key: str, data: Any, *args: Any, **kwargs: Any) -> None:
        if isinstance(data, str):
            self.stored[f"{section} {key}"] = data


def cache_players(client: Client) -> None:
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
        # An error page in the script's place must not be served to later sessions.
        if url and isinstance(script, str) and _SIGNATURE_TIMESTAMP.search(script):
            texts.put(url, script)
        return script

    return load_player


def _preprocessing_once(
    solve: Callable[..., Iterable[Any]], client: Client, texts: SharedTexts
) -> Callable[..., Iterable[Any]]:
    def solve_with(cache: _SolverCache, solver: Any, requests: Any) -> list[Any]:
        disabled_cache, client.cache = client.cache, cache
        solver._ENABLE_PREPROCESSED_PLAYER_CACHE = True
        try:
            return list(solve(solver, requests))
        finally:
            client.cache = disabled_cache
            solver._ENABLE_PREPROCESSED_PLAYER_CACHE = False

    def solve_with_cache(solver: Any, requests: Any) -> list[Any]:
        """A newly preprocessed player is kept in its lazy form, if that gives the same answers."""
        cache = _SolverCache(client, texts.get)
        responses = solve_with(cache, solver, requests)
        players = cache.stored
        lazy = {key: with_lazy_functions(player) for key, player in players.items()}
        with suppress(Exception):  # The solver raises if the script does not run at all.
            if lazy and solve_with(_SolverCache(client, lazy.get), solver, requests) == responses:
                players = lazy
        for key, player in players.items():
            texts.put(key, player)
        return responses

    def bulk_solve(solver: Any, *args: Any, **kwargs: Any) -> Iterable[Any]:
        # yt-dlp ships with this cache off, so a release can break it without anybody noticing.
        with suppress(Exception):
            (requests,) = (*args, *kwargs.values())
            if all(_is_player_url(it.input.player_url) for it in requests):
                responses = solve_with_cache(solver, requests)
                if not any(it.error for it in responses):
                    return responses
        client.report_warning("Solving YouTube's challenge without the player cache")
        responses = list(solve(solver, *args, **kwargs))
        if not any(getattr(it, "error", None) for it in responses):  # So the solver itself works.
            client.broken_profiles.add(PROFILE.domain)
        return responses

    return bulk_solve


def _is_player_url(value: object) -> bool:
    return isinstance(value, str) and bool(_PLAYER_URL.fullmatch(value))
