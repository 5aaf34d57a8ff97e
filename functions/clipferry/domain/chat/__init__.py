"""Chats and users: their updates, settings, access and limits."""
