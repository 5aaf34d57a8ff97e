"""The worker decides what an update means. Start at updates.py; commands are in commands.py."""
