"""Stand-ins for the big sites, which answer yt-dlp's real extractors on loopback.

Each is written from what its extractor asks and reads. None holds a recorded answer.
"""
