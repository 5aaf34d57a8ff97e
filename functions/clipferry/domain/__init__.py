"""Pure rules and models, with no I/O and no clock.

A new site: `links/profiles/`. The retry delay: `jobs/retries.py`.
A caption's text: `views/captions.py`. A new kind of media: `Kind` in `media/files.py`.
"""
