"""Pictures, pages with subtitles and feeds for the loopback site. Each function gives a Link."""

import subprocess
import tempfile
from functools import cache
from html import escape
from pathlib import Path
from uuid import uuid4


@cache
def picture(extension="jpg", size="64x48"):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"picture.{extension}")
        command = f"ffmpeg -v error -nostdin -f lavfi -i testsrc=s={size} -frames:v 1"
        subprocess.run([*command.split(), path], check=True)
        return path.read_bytes()


def image(site, title="Picture", *, extension="jpg", size="64x48"):
    """An image link. Decoders skip the bytes at its end, which make it unlike any other."""
    return site.file(picture(extension, size) + uuid4().bytes, f"{title}.{extension}")


def webvtt(language):
    """Two cues, at 0.2 s and at 2 s, that say "First in en" and "Second in en"."""
    return (
        f"WEBVTT\n\n00:00.200 --> 00:01.000\nFirst in {language}\n\n"
        f"00:02.000 --> 00:02.800\nSecond in {language}\n"
    ).encode()


def subtitled_page(site, title="Talk", languages=("en", "es")):
    """A page with `video.mp4`, and a track such as `en.vtt` for each language."""
    link = site.page(title)
    tracks = "".join(f'<track kind="subtitles" srclang="{it}" src="{it}.vtt">' for it in languages)
    page = link.files["index.html"].replace(b"</video>", f"{tracks}</video>".encode())
    link.files |= {"index.html": page} | {f"{it}.vtt": webvtt(it) for it in languages}
    return link


def feed(site, episodes, title="Podcast"):
    """An RSS feed. The episodes are Links or addresses, by their titles."""
    items = "".join(
        f"<item><title>{escape(name)}</title><guid>{uuid4().hex}</guid>"
        f'<enclosure url="{escape(getattr(link, "url", link))}"/></item>'
        for name, link in episodes.items()
    )
    channel = f"<channel><title>{escape(title)}</title>{items}</channel>"
    return site.file(
        f'<?xml version="1.0"?><rss version="2.0">{channel}</rss>'.encode(), "feed.xml"
    )
