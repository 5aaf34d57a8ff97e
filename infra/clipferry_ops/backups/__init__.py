"""Carrying a stack's people, settings and site rules to another stack, through a file."""
