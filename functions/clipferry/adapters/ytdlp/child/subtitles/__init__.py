"""Chooses and fetches a video's subtitles. Turning them into an SRT file is left to ffmpeg."""
