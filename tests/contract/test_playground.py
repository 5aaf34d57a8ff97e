"""The chat page's server and the sample site."""

import os
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from yt_dlp import YoutubeDL
from yt_dlp.utils import DownloadError

from clipferry_ops.playground import Playground
from clipferry_ops.programs import ensure_programs
from clipferry_ops.simulator import TelegramSimulator
from clipferry_ops.simulator.probing import probe_mp4
from tests.support.bot_api import BareBot


@pytest.fixture
def telegram():
    with TelegramSimulator() as simulator:
        yield simulator


@pytest.fixture
def playground(telegram, tmp_path):
    with Playground(telegram, tmp_path, port=0) as playground:
        yield playground


@pytest.fixture
def page(playground):
    with httpx.Client(base_url=playground.url, timeout=30) as client:
        yield client


@pytest.fixture
def chat(telegram, playground):
    return telegram.private_chat(telegram.user(user_id=playground.user_id))


def test_what_is_typed_reaches_the_bot_and_its_reply_reaches_the_page(telegram, page, chat):
    page.post("/api/messages", json={"text": "/start"})
    seen = page.get("/api/messages").json()["version"]

    with ThreadPoolExecutor() as pool:
        poll = pool.submit(page.get, "/api/messages", params={"seen": seen})
        BareBot(telegram).result("sendMessage", chat, text="Hello")

    assert telegram.updates(chat)[0]["message"]["entities"][0]["type"] == "bot_command"
    assert [message["text"] for message in poll.result().json()["messages"]] == ["/start", "Hello"]


def test_a_message_that_telegram_would_not_take_is_refused(page, chat):
    for body in ({"text": " "}, {"text": "a" * 4097}, {"text": 1}, []):
        assert page.post("/api/messages", json=body).status_code == 400
    assert chat.messages() == []


def test_other_web_sites_are_refused(playground, page, chat):
    for headers in ({"Host": "example.com"}, {"Origin": f"http://{playground.site_address}"}):
        assert page.get("/api/messages", headers=headers).status_code == 403
        assert page.post("/api/messages", json={"text": "a"}, headers=headers).status_code == 403
    assert chat.messages() == []


def test_a_file_is_served_in_ranges_and_never_as_a_page(telegram, page, chat):
    BareBot(telegram).result("sendDocument", chat, files={"document": ("a.html", b"<p>Hi</p>")})
    url = page.get("/api/messages").json()["messages"][0]["file"]["url"]

    response = page.get(url, headers={"Range": "bytes=3-4"})

    assert (response.status_code, response.content) == (206, b"Hi")
    assert response.headers["Content-Type"] == "application/octet-stream"


def test_each_sample_link_does_what_its_label_says(page, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(ensure_programs()), prepend=os.pathsep)
    urls = {sample["label"]: sample["url"] for sample in page.get("/api/samples").json()}

    def download(label):
        path = tmp_path / f"{label}.mp4"
        # Trying every site's extractor on each link would take most of this test's time.
        options = {"outtmpl": str(path), "quiet": True, "allowed_extractors": ["generic", "html5"]}
        with YoutubeDL(options | {"cachedir": False}) as downloader:
            downloader.extract_info(urls[label])
        return probe_mp4(path)

    with pytest.raises(DownloadError, match="404"):
        download("Dead link")
    with pytest.raises(DownloadError, match="503"):
        download("Flaky site")
    for label in urls.keys() - {"Dead link"}:
        movie = download(label)
        assert (movie.height, movie.duration_seconds, movie.has_sound) == (360, 5, True), label
