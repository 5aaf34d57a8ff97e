"""Lays out statuses, captions (`captions.py`) and menus. Their sentences are in `wording/`."""
