"""A chat page and a site of sample videos, for trying the bot with no account and no internet."""

from clipferry_ops.playground.playground import Playground

__all__ = ["Playground"]
