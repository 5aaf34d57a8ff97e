"""Chooses and fetches a video's subtitles. domain/media/subtitles.py makes the SRT file."""
