"""Makes downloads playable, with the ffmpeg and ffprobe on PATH."""
