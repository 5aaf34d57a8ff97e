"""Reads an MP4's index, to tell which of its bytes a clip needs and to make a file of those."""
