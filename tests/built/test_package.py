"""The package as a user installs it: outside the checkout, with no extras and none of our pins."""

import os
import subprocess
from pathlib import Path

import httpx
import pytest

from tests.support.home import HomeProcess, refused_once, set_home_rule
from tests.support.media import streams
from tests.support.stack import LocalStack, assert_roles_allowed_every_call, wait_until


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """From a wheel, or from CLIPFERRY_SOURCE, which may be a git URL. Gives the command."""
    folder = tmp_path_factory.mktemp("installed")

    def uv(*arguments):
        subprocess.run([os.environ["UV"], "--quiet", *arguments], cwd=folder, check=True)

    if not (source := os.environ.get("CLIPFERRY_SOURCE")):
        uv("build", "--wheel", f"--out-dir={folder}", Path(__file__).parents[2])
        (source,) = folder.glob("*.whl")
    uv("venv", "venv")
    uv("pip", "install", "--python=venv/bin/python", source)
    return folder / "venv/bin/clipferry"


def test_the_installed_demo_delivers_a_video(installed, tmp_path):
    command = [installed, "local", "--port=0", "--data-dir=data"]
    # PATH has ffmpeg, as a user's may.
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
    with subprocess.Popen(
        command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            url = next(line for line in process.stdout if "is ready" in line).split()[-1]
            with httpx.Client(base_url=url, trust_env=False, timeout=60) as page:
                page.get("/").raise_for_status()
                (tmp_path / "video.mp4").write_bytes(first_sample(page))
        finally:
            process.terminate()

    assert [stream["codec_name"] for stream in streams(tmp_path / "video.mp4")] == ["h264", "aac"]
    assert_roles_allowed_every_call(tmp_path / "data")


def test_the_installed_home_downloader_delivers_a_video(installed, telegram, site, tmp_path):
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
    with LocalStack(telegram, site, tmp_path / "data", Access="open") as stack:
        set_home_rule(stack)
        with HomeProcess(stack, site, tmp_path / "home", installed, environment) as home:
            home.wait_until_online()
            chat, video = telegram.private_chat(), site.video("Cats")
            chat.send(refused_once(video))
            arrived = chat.wait_for_message(kind="video", timeout=60)

    assert arrived.path.read_bytes() == video.files["Cats.mp4"]
    assert "fetched" in home.log
    assert "yt-dlp" not in home.log, "The wheel brought another yt-dlp than the layer has"


def first_sample(page):
    setup = page.get("/api/setup").json()
    user, link = setup["users"][0]["id"], setup["samples"][0]["url"]
    page.post("/api/send", json={"chat": user, "user": user, "text": link}).raise_for_status()

    def files():
        return [
            it["file"] for it in page.get(f"/api/chats/{user}").json()["messages"] if it["file"]
        ]

    return page.get(wait_until(files)[0]["url"]).content
