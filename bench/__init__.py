"""Measures the bot on the local stack. See docs/performance.md."""
