"""The downloader turns a job's link into stored media. Start at downloads.py."""
