"""The demo as a newcomer meets it: `clipferry local` with no token, in a real browser."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from clipferry_ops.playground import Playground
from clipferry_ops.simulator import TelegramSimulator
from tests.support.bot_api import BareBot
from tests.support.stack import assert_roles_allowed_every_call, wait_until

BROWSER = (
    os.environ.get("CHROMIUM")
    or shutil.which("google-chrome")
    or shutil.which("chromium")
    or shutil.which("chromium-browser")
)
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]

NO_BROWSER = "No Chrome or Chromium is on PATH. Install one, or set CHROMIUM to its path."
pytestmark = pytest.mark.skipif(not BROWSER, reason=NO_BROWSER)
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def demo_url(tmp_path_factory):
    data_dir = tmp_path_factory.mktemp("demo")
    command = [Path(sys.executable).with_name("clipferry"), "local", "--port=0"]
    command.append(f"--data-dir={data_dir}")
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield next(line for line in process.stdout if "is ready" in line).split()[-1]
        finally:
            process.terminate()
    assert_roles_allowed_every_call(data_dir)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER, args=OFFLINE)


@pytest.fixture
def page(browser, demo_url):
    errors = []
    with browser.new_page() as page:
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(demo_url)
        yield page
    assert errors == []


def press(scope, label):
    scope.get_by_role("button", name=label).last.press("Enter")


def say(page, text):
    page.get_by_role("textbox").fill(text)
    page.keyboard.press("Enter")


def wait_until_it_plays(video):
    played = "video => video.currentTime > 0.2 && video.getVideoPlaybackQuality().totalVideoFrames"
    wait_until(lambda: video.evaluate(played), 20)


def test_in_private_links_are_corrected_cancelled_and_taken_home(page):
    """One story, so that the home downloader starts while the rest of it goes on."""
    chat, home_state = page.get_by_role("log"), page.locator("#home-state")
    switch = page.get_by_role("switch", name="Home downloader")
    press(page, "Refusing site")
    expect(chat).to_contain_text("That site refuses this bot")
    switch.press("Space")
    expect(home_state).to_have_text("starting")
    page.reload()

    press(page, "Slow site")
    expect(page.get_by_role("row", name="Downloads")).to_have_text(re.compile("Downloads01"))
    url = (
        chat.get_by_role("link", name="/slow").inner_text().split("/slow")[0] + "/file/Sunrise.mp4"
    )

    say(page, "<b>no link</b>")
    mine = chat.locator(".mine", has_text="<b>no link</b>")
    press(mine, "Edit")
    say(page, url)
    press(chat.locator("article", has_text="Glacier"), "Cancel")

    expect(chat).to_contain_text("Cancelled.")
    wait_until_it_plays(chat.locator("video"))
    call = page.locator("details", has_text="answerCallbackQuery").first
    call.locator("summary").press("Enter")
    expect(call.get_by_text('"ok": true')).to_be_visible()

    expect(home_state).to_have_text("online")
    refused = chat.locator("article", has_text="Harbour")
    press(refused, "Retry")
    refused.locator("video").scroll_into_view_if_needed()  # Out of sight, it would not start.
    wait_until_it_plays(refused.locator("video"))
    switch.press("Space")
    expect(home_state).to_have_text(re.compile("stopping|off"))


def test_on_a_phone_a_member_shares_inline_and_only_they_decline_their_long_video(page):
    page.set_viewport_size({"width": 320, "height": 740})
    chat, user = page.get_by_role("log"), page.get_by_role("combobox")
    page.get_by_role("radio", name="Group").check()
    user.select_option(label="Miembro (Spanish)")
    for sample in ("Long video", "Inline"):
        page.get_by_role("radio", name="Samples").check()
        press(page, sample)
        expect(chat).to_contain_text("Marathon")

    page.get_by_role("group", name="Inline results").get_by_role("button").click()
    wait_until_it_plays(chat.locator("article", has_text="via @clipferry_bot").locator("video"))

    user.select_option(label="Guest")
    press(chat, "Rechazar")
    expect(page.get_by_role("status")).to_contain_text("admin")
    user.select_option(label="Miembro (Spanish)")
    press(chat.locator(".mine", has_text="Marathon"), "Reply")
    say(page, "Gracias")
    expect(chat.locator(".mine", has_text="Gracias").locator(".quote")).to_contain_text("Marathon")
    press(chat, "Rechazar")

    expect(chat.get_by_role("button", name="Aceptar")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_photos_menus_prompts_and_a_guest_are_shown(page):
    chat, reply_bar = page.get_by_role("log"), page.locator("#target")
    page.get_by_role("combobox").select_option(label="Member")
    press(page, "Photo album")

    photos = chat.locator(".album img")
    expect(photos).to_have_count(4)
    wait_until(lambda: photos.evaluate_all("all => all.every(it => it.naturalWidth)"))
    text = chat.locator("blockquote div")
    folded = text.bounding_box()["height"]
    press(chat, "Show more")
    assert text.bounding_box()["height"] > folded

    page.get_by_role("combobox").select_option(label="Guest")  # An album slows its own chat down.
    for sample in ("Playlist", "Subtitles", "Start time"):
        press(page.get_by_role("navigation"), sample)
    expect(chat.get_by_role("button", name="Episode")).to_have_count(3)
    expect(chat.locator("video[src$='#t=3']")).to_have_count(1)
    press(chat.locator("article", has_text="A tune with words"), "Subtitles")
    srt = chat.get_by_role("link", name=".srt").get_attribute("href")
    assert "Five notes" in page.request.get(page.url.rstrip("/") + srt).text()

    say(page, "/audio")
    expect(reply_bar).to_contain_text("Reply to clipferry", ignore_case=True)
    page.get_by_role("textbox").fill("@clipferry_bot no link")
    expect(page.get_by_role("group", name="Inline results").get_by_role("button")).to_have_count(1)

    press(page, "Guest mode")
    expect(page.get_by_role("textbox")).to_have_value("@clipferry_bot")
    page.keyboard.press("Enter")
    wait_until_it_plays(chat.locator(".theirs video"))


def test_an_open_page_follows_a_restart_and_keeps_its_user(browser, tmp_path):
    """It needs no stack, so the page's server can be restarted in a moment."""
    with browser.new_page() as page:
        chat, port = page.get_by_role("log"), 0
        for method in ("getMe", "getWebhookInfo"):
            with TelegramSimulator() as telegram, Playground(telegram, tmp_path, port) as demo:
                if not port:
                    port = int(demo.url.rpartition(":")[2])
                    page.goto(demo.url)
                    page.get_by_role("combobox").select_option(label="Member")
                    page.get_by_role("radio", name="Group").check()
                BareBot(telegram).result(method)
                expect(page.locator("summary code")).to_have_text([method])

                press(page, "Spoiler")
                press(chat, "Reply")

                expect(page.locator("#target-label")).to_have_text("Reply to Member: Spoiler")
                assert demo.site_address in demo.cast.group.messages()[0].text
