"""The scheduler does what is due, once a minute. Start at tasks.py."""
