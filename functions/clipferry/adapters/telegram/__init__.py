"""The Bot API, whose wire types stay in this package. `texts.py` assembles a caption."""
