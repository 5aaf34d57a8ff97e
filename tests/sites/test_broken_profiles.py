"""A yt-dlp release may rename or change any private method that a site's extra relies on."""

import shutil
from contextlib import closing
from pathlib import Path

import pytest
import yt_dlp

from clipferry.adapters.ytdlp.site_client import YtDlpSiteClient
from tests.support.chats import ask, played
from tests.support.stand_ins.bluesky import Bluesky
from tests.support.stand_ins.instagram import Instagram
from tests.support.stand_ins.x import X
from tests.support.stand_ins.youtube import YouTube

EDITS = [
    ("bluesky.py", "_get_service_endpoint", "_data_server"),
    ("twitter.py", "_extract_status", "_read_status"),
    (
        "instagram.py",
        "self._extract_product(product_info,",
        "self._extract_product(product_info=product_info,",
    ),
    ("youtube/jsc/_builtin/ejs.py", "_ENABLE_PREPROCESSED_PLAYER_CACHE", "_CACHES_PLAYERS"),
]


@pytest.fixture(scope="module")
def extractor(shared_web, tmp_path_factory):
    release = tmp_path_factory.mktemp("release")
    shutil.copytree(shared_web.python_path, release, dirs_exist_ok=True)
    shutil.copytree(Path(yt_dlp.__file__).parent, release / "yt_dlp")
    for name, old, new in EDITS:
        path = release / "yt_dlp" / "extractor" / name
        path.write_text(path.read_text().replace(old, new))
    with closing(YtDlpSiteClient(shared_web.addresses, release=release)) as sites:
        yield sites


def test_the_video_still_arrives_and_the_profile_is_counted(bot, web, measured):
    x, bluesky = X(web), Bluesky(web)
    links = {
        "x.com": x.tweet("Look", x.photo(), x.video()),
        "bsky.app": bluesky.quote(bluesky.video(), widths=[100]),
        "instagram.com": Instagram(web).reel(),
        "youtube.com": YouTube(web).video(needs_player=True),
    }

    for site, link in links.items():
        assert played(ask(bot, link)) == [("video", "h264+aac", 2)]
        assert measured("ProfileBroken", site=site) == [1]
