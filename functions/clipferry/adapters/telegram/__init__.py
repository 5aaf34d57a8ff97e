"""The Bot API. Its wire types go no further than this package."""
