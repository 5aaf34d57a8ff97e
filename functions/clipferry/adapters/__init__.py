"""The steps' ports, on Telegram, AWS, yt-dlp and ffmpeg."""
