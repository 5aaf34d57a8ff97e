"""The sender makes every call that Telegram paces. Start at outbound.py."""
