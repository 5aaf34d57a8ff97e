"""The memory that sessions share, and what the player cache asks of yt-dlp."""

import multiprocessing
import os
import signal

import pytest
from yt_dlp import YoutubeDL
from yt_dlp.extractor.youtube import YoutubeIE
from yt_dlp.extractor.youtube.jsc._builtin.ejs import EJSBaseJCP
from yt_dlp.extractor.youtube.jsc.provider import (
    JsChallengeRequest,
    JsChallengeType,
    NChallengeInput,
)

from clipferry.adapters.ytdlp.child.shared_texts import MAX_ENTRIES, MAX_ENTRY_BYTES, SharedTexts
from clipferry.adapters.ytdlp.child.sites.youtube import cache_players

FORKS = multiprocessing.get_context("fork")
MEGABYTE = 2**20


def test_the_entry_unused_for_longest_makes_room():
    texts, keys = SharedTexts(), [str(number) for number in range(MAX_ENTRIES + 1)]
    for key in keys[:-1]:
        texts.put(key, "text")
    texts.get("0")

    texts.put(keys[-1], "text")

    assert [key for key in keys if texts.get(key) is None] == ["1"]


def test_a_text_that_is_too_large_is_not_kept():
    texts = SharedTexts()

    texts.put("large", "é" * (MAX_ENTRY_BYTES // 2))

    assert texts.get("large") is None


@pytest.mark.parametrize("start", [0, 32, 64, 80], ids=["key", "checksum", "size", "text"])
def test_a_corrupt_entry_is_missing_and_its_room_is_used_again(start):
    texts, keys = SharedTexts(), [str(number) for number in range(MAX_ENTRIES)]
    texts.put("0", "text")
    texts.slots[0][start:100] = b"\xff" * (100 - start)
    assert texts.get("0") is None

    for key in keys:
        texts.put(key, "text")

    assert [texts.get(key) for key in keys] == ["text"] * MAX_ENTRIES


def test_children_that_write_at_once_and_are_killed_never_leave_a_mixture():
    texts, versions = SharedTexts(), [letter * MEGABYTE for letter in "ab"]
    started = FORKS.Barrier(3)

    def write_for_ever(text):
        texts.put("player", text)
        started.wait()
        while True:
            texts.put("player", text)

    children = [FORKS.Process(target=write_for_ever, args=(it,), daemon=True) for it in versions]
    for child in children:
        child.start()
    started.wait(timeout=30)
    seen = {texts.get("player") for _ in range(50)}
    for child in children:
        os.kill(child.pid, signal.SIGKILL)
        child.join()

    assert seen | {texts.get("player")} <= {None, *versions}
    texts.put("player", "whole")
    assert texts.get("player") == "whole"


@pytest.fixture
def client(monkeypatch):
    """The classes that the cache changes are put back after the test."""
    monkeypatch.setattr(YoutubeIE, "_load_player", YoutubeIE._load_player)
    monkeypatch.setattr(EJSBaseJCP, "bulk_solve", EJSBaseJCP.bulk_solve)
    return YoutubeDL({"cachedir": False, "js_runtimes": {"quickjs": {}}}, auto_init=False)


@pytest.mark.parametrize(
    ("owner", "name"),
    [(YoutubeIE, "_load_player"), (EJSBaseJCP, "_ENABLE_PREPROCESSED_PLAYER_CACHE")],
)
def test_a_private_name_that_has_gone_raises_and_changes_nothing(client, monkeypatch, owner, name):
    monkeypatch.delattr(owner, name)
    before = dict(vars(YoutubeIE)), dict(vars(EJSBaseJCP))

    with pytest.raises(AttributeError, match=name):
        cache_players(client)

    assert (dict(vars(YoutubeIE)), dict(vars(EJSBaseJCP))) == before


def test_other_extractors_still_have_no_cache_after_the_solver_has_run(client, monkeypatch):
    monkeypatch.setattr(YoutubeIE, "_load_player", lambda *_, **__: "not a player")
    cache_players(client)
    (extractor := YoutubeIE(client)).initialize()
    challenge = NChallengeInput("https://www.youtube.com/s/player/0000000a/base.js", ["n"])
    extractor._jsc_director.bulk_solve([JsChallengeRequest(JsChallengeType.N, challenge)])

    client.cache.store("soundcloud", "client_id", "a token")

    assert client.cache.load("soundcloud", "client_id") is None
