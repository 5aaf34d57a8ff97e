"""The end of a caption's hidden link, which says where in the whole video its file begins.

A reply quotes the caption, so /clip learns the start without a record of the message. No title can
make a hidden link. The mark is a media fragment, so a browser may open the video at that time.
"""

import re

_MARK = re.compile(r"#t=(\d{1,7}\.\d{3})\Z", re.ASCII)


def marked(link: str, start_seconds: float | None, *, is_needed: bool = False) -> str:
    """A user's link that already ends like a mark gets a true one, since only the last counts."""
    is_needed = bool(is_needed or start_seconds or _MARK.search(link))
    return f"{link}#t={start_seconds or 0:.3f}" if is_needed else link


def unmarked(link: str) -> str:
    return _MARK.sub("", link)


def seconds_in(link: str) -> float:
    found = _MARK.search(link)
    return float(found[1]) if found else 0
