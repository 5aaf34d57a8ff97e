"""Threads: a post's own page holds no media, and its embed page holds plain tags."""

from html import escape
from itertools import count
from types import SimpleNamespace
from urllib.parse import urlencode

from tests.support.stand_ins import films
from tests.support.stand_ins.web import html, redirect

_SIGNATURE = {"oh": "signed", "oe": "6A00"}
_TITLE = "<title>Threads</title>"


def _is_signed(request):
    return request.args.to_dict() == _SIGNATURE


def _block(classes, body):
    return f'<div class="OuterContainer {classes}">{body}</div>'


def _contained(media):
    if len(media) == 1:
        return f'<div class="SoloMediaContainer">{media[0]}</div>'
    items = "".join(f'<div class="MediaScrollImageContainer">{it}</div>' for it in media)
    return f'<div class="MediaScrollContainer">{items}</div>'


class Threads:
    def __init__(self, web):
        self._web, self._embeds, self._numbers = web, {}, count(1)
        web.on(r"(?:(?:www\.)?threads\.net|threads\.com)/.*", self._to_the_main_host)
        web.on(r"www\.threads\.com/@[\w.]+/post/[\w-]+/?", lambda _: html(_TITLE))
        web.on(r"www\.threads\.com/@[\w.]+/post/([\w-]+)/embed/?", self._embed)

    def video(self, text="Sunrise", *, seconds=2):
        return self.post(text, self.video_tag(seconds))

    def picture(self):
        return self.post("Lunch", self.photo_tag())

    def video_tag(self, seconds=2):
        source = self._publish("mp4", films.mp4(seconds))
        return f'<video controls="1" loop="1"><source src="{source}" /></video>'

    def photo_tag(self, width=films.WIDTH):
        return f'<img class="img" src="{self._publish("jpg", films.jpeg(width))}" />'

    def link_preview(self):
        return f'<div class="LinkAttachmentOuterContainer">{_contained([self.photo_tag()])}</div>'

    def post(self, text, *media, author="ann.lee", below="", answering=None, quoting=None):
        """The page of a reply shows the post that it answers first."""
        code = f"DAb-c_{next(self._numbers):05}"
        if quoting:
            quote = _block("OuterContainerFull OuterContainerQuotePost", quoting.body)
            below = f'<div class="QuotePostContainer">{quote}</div>'
        lines = escape(text).replace("\n", "<br />")
        body = (
            f'<div class="AvatarContainer">{self.photo_tag(films.SMALL_COPY)}</div>'
            f'<a class="HeaderLink"><span>{author}</span></a>'
            f'<span class="BodyTextContainer"><span>{lines}</span></span>'
            f"{_contained(media)}{below}"
        )
        above = _block("", answering.body) if answering else ""
        self._embeds[code] = _TITLE + above + _block("OuterContainerFull", body)
        url = f"https://www.threads.com/@{author}/post/{code}"
        return SimpleNamespace(code=code, url=url, share_url=f"{url}?xmt=AQF0k{code}", body=body)

    def _publish(self, extension, content):
        url = f"https://scontent.cdninstagram.com/v/{next(self._numbers)}.{extension}"
        self._web.file(url, content, demands=_is_signed)
        return escape(f"{url}?{urlencode(_SIGNATURE)}")

    def _embed(self, _request, code):
        return html(self._embeds.get(code, f"{_TITLE}Thread not available"))

    def _to_the_main_host(self, request):
        return redirect(f"https://www.threads.com{request.full_path.removesuffix('?')}")
