"""Media: what is asked for, how it is made to fit, and its caches. Its kinds are in `files.py`."""
