"""The home downloader: a supervisor, its worker processes, and the credentials that they use."""
