"""VK: a cookie challenge, then an API for the site's own scripts, which holds videos and posts."""

from functools import partial
from hashlib import md5
from itertools import count
from types import SimpleNamespace

from tests.support.stand_ins import films
from tests.support.stand_ins.web import as_json, html, redirect

_OWNER = -1
_TASK, _SALT = "task", "pepper"
_SOLUTION = md5(f"{_TASK}:{_SALT}".encode(), usedforsecurity=False).hexdigest()


def _challenge(request):
    page = html(f"<script>var salt = (function() {{ return '{_SALT}'; }})(); var hash;</script>")
    if request.args.get("key") == _SOLUTION:
        page.set_cookie("solution429", "solved")
    return page


def _api(payloads, field, request):
    if request.cookies.get("solution429") != "solved":
        return redirect(f"https://vk.com/challenge.html?hash429={_TASK}")
    is_script = request.headers.get("X-Requested-With") == "XMLHttpRequest"
    if not is_script or not request.headers.get("Referer", "").startswith("https://vk.com/"):
        return html("Forbidden", 403)
    payload = payloads.get(request.form[field])
    return as_json({"payload": [0, payload] if payload else ["8", ['"Access denied"']]})


class VK:
    def __init__(self, web):
        self._web, self._videos, self._posts, self._numbers = web, {}, {}, count(456_239_001)
        web.on(r"(?:m\.)?(?:vk\.com|vk\.ru|vkvideo\.ru)/.*", lambda _: html("<title>VK</title>"))
        web.at("https://vk.com/challenge.html", _challenge)
        web.at("https://vk.com/al_video.php", partial(_api, self._videos, "video"))
        web.at("https://vk.com/wkview.php", partial(_api, self._posts, "w"))

    def video(self, title="Метель", *, seconds=2):
        video_id = f"{_OWNER}_{next(self._numbers)}"
        file = self._web.file(
            f"https://vkvd1.okcdn.ru/{video_id}/",
            films.mp4(seconds),
            demands=lambda request: request.args.get("sig") == "signed",
        )
        details = {
            "md_title": title,
            "duration": seconds,
            f"url{films.HEIGHT}": f"{file.url}?sig=signed",
        }
        self._videos[video_id] = [title, "<div></div>", {"player": {"params": [details]}}]
        return SimpleNamespace(id=video_id, url=f"https://vk.com/video{video_id}", file=file)

    def wall_post(self, *videos):
        post_id = f"{_OWNER}_{next(self._numbers)}"
        links = "".join(f'<a href="/video{video.id}?list=5a1f"></a>' for video in videos)
        self._posts[f"wall{post_id}"] = [
            "",
            '<span class="PostHeaderTitle__authorName">Film club</span>'
            f'<div id="wl_post_body"><div class="wall_post_text">New today</div>{links}</div>',
        ]
        return SimpleNamespace(id=post_id, url=f"https://vk.com/wall{post_id}")
