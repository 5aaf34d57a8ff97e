"""Video sites, through yt-dlp. Only `child` imports it, and that runs in other processes."""
