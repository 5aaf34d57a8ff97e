"""A stand-in for Telegram: the Bot API over HTTP on one side, its users in Python on the other."""

from clipferry_ops.simulator.calls import Call, Refusal, Upload
from clipferry_ops.simulator.chats import Chat
from clipferry_ops.simulator.faults import Hold
from clipferry_ops.simulator.inline import InlineQuery
from clipferry_ops.simulator.simulator import TelegramSimulator
from clipferry_ops.simulator.state import ButtonPress, Message, User

__all__ = [
    "ButtonPress",
    "Call",
    "Chat",
    "Hold",
    "InlineQuery",
    "Message",
    "Refusal",
    "TelegramSimulator",
    "Upload",
    "User",
]
