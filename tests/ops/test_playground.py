"""The chat page's server and the sample site."""

import os
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import httpx
import pytest
from yt_dlp import YoutubeDL
from yt_dlp.utils import DownloadError

from clipferry.domain.routes.home import Home, Homes
from clipferry_ops.playground import Playground, home_switch, sample_site
from clipferry_ops.programs import ensure_programs
from clipferry_ops.simulator import TelegramSimulator
from clipferry_ops.simulator.probing import probe_mp4
from tests.support.bot_api import BareBot
from tests.support.stack import wait_until

STAND_IN_HOME = """
import signal, sys
signal.signal(signal.SIGTERM, lambda *_: sys.exit("Got SIGTERM"))
print("Started", flush=True)
signal.pause()
"""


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
def cast(playground):
    return playground.cast


@pytest.fixture
def chat(cast):
    return cast.chats[cast.admin.id]


@pytest.fixture
def act(page, chat):
    def act(name, **fields):
        return page.post(f"/api/{name}", json={"chat": chat.id, "user": chat.user.id} | fields)

    return act


@pytest.fixture
def home_log(tmp_path, monkeypatch):
    """The log of a stand-in for the home downloader. The page's own test runs the real one."""
    monkeypatch.setattr(home_switch, "CLIPFERRY", (sys.executable, "-Sc", STAND_IN_HOME))
    return tmp_path / "logs" / "HomeDownloader.log"


def switch_home(page, *, enabled):
    return page.post("/api/home", json={"enabled": enabled})


def home_state(page):
    return page.get("/api/activity").json()["home"]["state"]


def online_from_now(name):
    now = datetime.now(UTC)
    return Home(id=str(now), name=name, since=now, until=now + timedelta(minutes=1))


def test_what_is_typed_reaches_the_bot_and_its_reply_reaches_the_page(telegram, page, chat, act):
    act("send", text="/start")
    seen = page.get(f"/api/chats/{chat.id}").json()["version"]

    with ThreadPoolExecutor() as pool:
        poll = pool.submit(page.get, f"/api/chats/{chat.id}", params={"seen": seen})
        BareBot(telegram).result("sendMessage", chat, text="Hello")

    assert telegram.updates(chat)[0]["message"]["entities"][0]["type"] == "bot_command"
    assert [message["text"] for message in poll.result().json()["messages"]] == ["/start", "Hello"]


def test_a_message_that_telegram_would_not_take_is_refused(page, chat, act):
    for text in (" ", "|| ||", "a" * 4097, 1, None):
        assert act("send", text=text).status_code == 400
    assert page.post("/api/send", json=[]).status_code == 400
    assert act("send", text="a", replyTo=7).json() == {"error": "That message is gone."}
    assert chat.messages() == []


def test_double_bars_make_a_spoiler(chat, act):
    act("send", text="🎬 ||the end||!")

    [message] = chat.messages()
    assert message.text == "🎬 the end!"
    assert message.entities == [{"type": "spoiler", "offset": 3, "length": 7}]


def test_a_user_changes_only_their_own_messages(telegram, cast, act):
    group, member = cast.group, list(cast.users)[1]
    message = act("send", chat=group.id, user=member, text="mine").json()["id"]

    assert act("edit", chat=group.id, message=message, text="ours").status_code == 403
    assert act("delete", chat=group.id, message=message).status_code == 403
    assert act("send", chat=member, text="in another's private chat").status_code == 404
    act("edit", chat=group.id, user=member, message=message, text="fixed")

    assert telegram.updates(group)[-1]["edited_message"]["text"] == "fixed"


def test_a_spoiler_is_left_out_of_what_stands_for_its_message(page, chat, act):
    hidden = act("send", text="It was ||the butler||").json()["id"]
    act("send", text="No!", replyTo=hidden)

    first, second = page.get(f"/api/chats/{chat.id}").json()["messages"]

    assert (first["summary"], second["quote"]["text"]) == ("Spoiler", "Spoiler")
    assert second["summary"] == "No!"


def test_in_the_chat_without_the_bot_it_hears_only_a_mention(telegram, cast, act):
    place = {"chat": cast.guest_chat.id, "user": list(cast.users)[1]}
    earlier = len(telegram.updates())

    link = act("send", text="http://127.0.0.1/a.mp4", **place).json()["id"]
    act("send", text="@clipferry_bot", replyTo=link, **place)

    [update] = telegram.updates()[earlier:]
    assert update["guest_message"]["reply_to_message"]["message_id"] == link


def test_a_reaction_reaches_the_page(telegram, page, cast):
    message = cast.group.send("Look")
    eyes = [{"type": "emoji", "emoji": "👀"}]
    BareBot(telegram).result("setMessageReaction", cast.group, message_id=message.id, reaction=eyes)

    assert page.get(f"/api/chats/{cast.group.id}").json()["messages"][0]["reaction"] == "👀"


def test_calls_are_listed_once_with_their_answers_and_never_the_token(telegram, page, chat):
    BareBot(telegram).result("sendMessage", chat, text=telegram.token)

    response = page.get("/api/activity")

    [call] = response.json()["calls"]
    assert (call["method"], call["answer"]["result"]["text"]) == ("sendMessage", "[token]")
    assert telegram.token not in response.text
    assert page.get("/api/activity", params={"after": call["number"]}).json()["calls"] == []


def test_a_burst_meets_telegrams_limits_and_not_the_bots(telegram, page):
    assert page.post("/api/burst").json() == {"links": 32}
    assert page.post("/api/burst").status_code == 429

    messages = [update["message"] for update in telegram.updates()]
    assert telegram.has_flood_limits
    assert set(Counter(message["from"]["id"] for message in messages).values()) == {8}
    assert max(Counter(message["chat"]["id"] for message in messages).values()) == 16


def test_other_web_sites_are_refused(playground, page, chat):
    for headers in ({"Host": "example.com"}, {"Origin": f"http://{playground.site_address}"}):
        assert page.get(f"/api/chats/{chat.id}", headers=headers).status_code == 403
        assert page.post("/api/burst", headers=headers).status_code == 403
        assert page.post("/api/home", json={"enabled": True}, headers=headers).status_code == 403
    assert chat.messages() == []


def test_a_file_is_served_in_ranges_and_never_as_a_page(telegram, page, chat):
    BareBot(telegram).result("sendDocument", chat, files={"document": ("a.html", b"<p>Hi</p>")})
    url = page.get(f"/api/chats/{chat.id}").json()["messages"][0]["file"]["url"]

    response = page.get(url, headers={"Range": "bytes=3-4"})

    assert (response.status_code, response.content) == (206, b"Hi")
    assert response.headers["Content-Type"] == "application/octet-stream"


def test_the_home_downloader_is_online_once_the_table_says_so(playground, page, home_log):
    homes = [online_from_now("playground")]  # An earlier one, which was killed.
    with playground.offering_home(lambda: Homes(homes=tuple(homes))):
        assert home_state(page) == "off"
        switch_home(page, enabled=True)
        homes.append(online_from_now("attic"))
        assert home_state(page) == "starting"

        homes.append(online_from_now("playground"))

        assert home_state(page) == "online"


def test_one_home_downloader_runs_until_the_switch_or_the_stack_ends_it(playground, page, home_log):
    with playground.offering_home(Homes):
        for _ in range(2):
            switch_home(page, enabled=True)
        wait_until(home_log.read_text)
        switch_home(page, enabled=False)
        switch_home(page, enabled=True)
        wait_until(lambda: home_log.read_text().count("Started") == 2)

    assert home_log.read_text().splitlines() == ["Started", "Got SIGTERM"] * 2
    assert switch_home(page, enabled=True).status_code == 503
    assert home_state(page) == "off"


def test_a_home_downloader_that_ends_by_itself_is_shown_as_failed(playground, page, monkeypatch):
    monkeypatch.setattr(home_switch, "CLIPFERRY", ("false",))
    with playground.offering_home(Homes):
        switch_home(page, enabled=True)

        wait_until(lambda: home_state(page) == "failed")


def test_the_refusing_site_serves_only_while_home_holds_a_job(
    playground, page, home_log, monkeypatch
):
    monkeypatch.setenv("PATH", str(ensure_programs()), prepend=os.pathsep)
    url = f"http://{playground.refusing_address}/refusing/Harbour.mp4"

    def status(*, taken):
        playground.show_queues(lambda: {"HomeQueue": {"waiting": 1, "taken": taken}})
        return page.get(url).status_code

    with playground.offering_home(Homes):
        assert status(taken=1) == 403
        switch_home(page, enabled=True)
        assert (status(taken=0), status(taken=1)) == (403, 200)


def test_each_sample_link_does_what_its_label_says(page, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(ensure_programs()), prepend=os.pathsep)
    monkeypatch.setattr(sample_site, "SLOW_SECONDS", 0)
    urls = {sample["label"]: sample["url"] for sample in page.get("/api/setup").json()["samples"]}

    def download(label):
        path = tmp_path / label / "%(autonumber)s.mp4"
        # Trying every site's extractor on each link would take most of this test's time.
        options = {"outtmpl": str(path), "quiet": True, "allowed_extractors": ["generic", "html5"]}
        with YoutubeDL(options | {"cachedir": False}) as downloader:
            downloader.extract_info(urls[label])
        return [probe_mp4(file) for file in path.parent.iterdir()]

    with pytest.raises(DownloadError, match="404"):
        download("Dead link")
    with pytest.raises(DownloadError, match="503"):
        download("Flaky site")
    with pytest.raises(DownloadError, match="403"):
        download("Refusing site")
    assert len(download("Album")) == 3
    assert download("Long video")[0].duration_seconds > 20 * 60
    for label in ("Video file", "Web page", "HLS stream", "DASH stream", "Slow site", "Flaky site"):
        [movie] = download(label)
        assert (movie.height, movie.duration_seconds, movie.has_sound) == (360, 5, True), label
