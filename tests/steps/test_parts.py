"""A video in parts: the limits on them, their captions, and the way from a group to private."""

import pytest

from tests.support.chats import ask, ask_in_group, only_text, titles
from tests.support.media import PLAYABLE, make

TOO_MANY = "needs more parts"


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    """Under the limit below it is copied into three parts, and cannot be encoded into fewer."""
    path = tmp_path_factory.mktemp("film") / "film.mp4"
    steady = "-g 10 -b:v 100k -maxrate 100k -bufsize 50k -x264-params nal-hrd=cbr"
    return make(path, f"{PLAYABLE} {steady}", seconds=6, size="640x360")


@pytest.fixture
def deploy(bot, film):
    def deploy(**parameters):
        limits = {"MaxUploadBytes": film.stat().st_size * 2 // 5, "MaxPartsInGroup": 2}
        bot.configure(**limits | parameters)

    deploy()
    return deploy


@pytest.fixture
def link(site, film, deploy):
    return site.file(film, "Film.mp4")


def test_what_is_stored_under_one_limit_stays_right_under_another(bot, deploy, link):
    deploy(MaxParts=2)
    assert TOO_MANY in only_text(ask(bot, link))

    deploy(MaxParts=3)
    parts = titles(ask(bot, link))
    assert len(parts) == 3

    deploy(MaxParts=2, MaxPartsInGroup=40)
    assert TOO_MANY in only_text(ask(bot, link))
    assert titles(ask_in_group(bot, link)) == parts
    assert link.downloads == 2
