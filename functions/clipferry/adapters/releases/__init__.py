"""Newer copies of yt-dlp: where they come from, how they are tested, and how they are run."""
