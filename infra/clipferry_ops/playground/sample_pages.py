"""The texts that the sample site serves: its pages, its feed and its subtitles."""

import json
from collections.abc import Sequence
from pathlib import PurePosixPath

_CUES = "WEBVTT\n\n00:00.500 --> 00:02.500\n{}\n\n00:02.500 --> 00:04.800\n<i>{}</i>\n"
SUBTITLES = {
    "en": _CUES.format("Five notes wander over the sand.", "The wind hums along."),
    "es": _CUES.format("Cinco notas vagan por la arena.", "El viento las acompaña."),
}
# It is long enough for the bot to fold it.
_GALLERY_TEXT = (
    "Four views of a coast that never ends. However close you come, every bay holds smaller bays, "
    "and every one of those has a reef of its own.\n\n"
    "The first picture is the whole bay. The second stands upright, the third goes fifty times "
    "closer, and the last is a PNG whose island is transparent, so it arrives on white.\n\n"
    "Reply to this album with /file for the originals."
)


def watch_page(title: str, paths: Sequence[str], *, has_subtitles: bool) -> str:
    tracks = "".join(
        f'<track kind="subtitles" srclang="{it}" src="/subtitles/{it}.vtt">'
        for it in (SUBTITLES if has_subtitles else ())
    )
    return _page(title, *(f'<video controls src="{it}">{tracks}</video>' for it in paths))


def gallery(paths: Sequence[str]) -> str:
    """Off the big sites, the bot takes a page's pictures only if it declares itself a gallery."""
    title = "An endless coast"
    declaration = {
        "@context": "https://schema.org",
        "@type": "ImageGallery",
        "name": title,
        "description": _GALLERY_TEXT,
        "author": {"@type": "Person", "name": "The sample site"},
        "associatedMedia": [{"@type": "ImageObject", "contentUrl": it} for it in paths],
    }
    script = f'<script type="application/ld+json">{json.dumps(declaration)}</script>'
    return _page(title, script, *(f'<img src="{it}" alt="" height="300">' for it in paths))


def feed(urls: Sequence[str]) -> str:
    items = "".join(
        f"<item><title>Episode {number}: {PurePosixPath(url).stem}</title>"
        f'<enclosure url="{url}" type="video/mp4"/></item>'
        for number, url in enumerate(urls, 1)
    )
    channel = f"<channel><title>A tune a week</title>{items}</channel>"
    return f'<?xml version="1.0"?><rss version="2.0">{channel}</rss>'


def _page(title: str, *body: str) -> str:
    head = f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title>'
    return "\n".join([head, f"<h1>{title}</h1>", *body, "</html>"])
