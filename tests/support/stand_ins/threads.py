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


class Threads:
    def __init__(self, web):
        self._web, self._embeds, self._numbers = web, {}, count(1)
        web.on(r"(?:(?:www\.)?threads\.net|threads\.com)/.*", self._to_the_main_host)
        web.on(r"www\.threads\.com/@[\w.]+/post/[\w-]+/?", lambda _: html(_TITLE))
        web.on(r"www\.threads\.com/@[\w.]+/post/([\w-]+)/embed/?", self._embed)

    def video(self, text="Sunrise", *, seconds=2):
        source = self._publish("mp4", films.mp4(seconds))
        return self._post(text, f'<video controls="1" loop="1"><source src="{source}" /></video>')

    def picture(self):
        return self._post("Lunch", f'<img src="{self._publish("jpg", films.jpeg())}" />')

    def _publish(self, extension, content):
        url = f"https://scontent.cdninstagram.com/v/{next(self._numbers)}.{extension}"
        self._web.file(url, content, demands=_is_signed)
        return escape(f"{url}?{urlencode(_SIGNATURE)}")

    def _post(self, text, media):
        code = f"DAb-c_{next(self._numbers):05}"
        self._embeds[code] = (
            f'{_TITLE}<img src="{self._publish("jpg", films.jpeg())}" width="36" />'
            '<a class="HeaderLink"><span>ann.lee</span></a>'
            f'<span class="BodyTextContainer"><span>{escape(text)}</span></span>'
            f'<div class="SoloMediaContainer">{media}</div>'
        )
        url = f"https://www.threads.com/@ann.lee/post/{code}"
        return SimpleNamespace(code=code, url=url, share_url=f"{url}?xmt=AQF0k{code}")

    def _embed(self, _request, code):
        return html(self._embeds.get(code, f"{_TITLE}Thread not available"))

    def _to_the_main_host(self, request):
        return redirect(f"https://www.threads.com{request.full_path.removesuffix('?')}")
