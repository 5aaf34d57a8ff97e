"""The simulator's own tests call it directly, with none of the product's code in between."""

import pytest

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
