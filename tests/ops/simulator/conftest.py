"""The simulator's own tests call it directly, with none of the product's code in between."""

import subprocess

import pytest

from clipferry_ops.programs import ensure_programs
from clipferry_ops.simulator import TelegramSimulator
from tests.support.bot_api import BareBot


@pytest.fixture
def telegram():
    """Unlike the shared fixture, it checks no calls: these tests make wrong ones on purpose."""
    with TelegramSimulator() as simulator:
        yield simulator


@pytest.fixture
def bot(telegram):
    return BareBot(telegram)


@pytest.fixture
def chat(telegram):
    return telegram.private_chat()


@pytest.fixture(scope="session")
def media(tmp_path_factory):
    folder = tmp_path_factory.mktemp("uploads")
    arguments = (
        "-loglevel error -f lavfi -i color=s=64x48:r=2:d=2 -f lavfi -i sine=d=2 "
        "video.mp4 -an silent.mp4 -frames:v 1 small.jpg -frames:v 1 -s 322x48 wide.jpg"
    )
    subprocess.run([ensure_programs() / "ffmpeg", *arguments.split()], cwd=folder, check=True)
    return {path.stem: (path.name, path.read_bytes()) for path in folder.iterdir()}
