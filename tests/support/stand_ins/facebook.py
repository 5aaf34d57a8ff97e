"""Facebook: share links that redirect, a page that holds the video, and media sent in ranges."""

import json
from itertools import count
from types import SimpleNamespace
from urllib.parse import urlencode

from werkzeug import Response

from tests.support.stand_ins import films
from tests.support.stand_ins.web import html

_HOME = "https://www.facebook.com"
_LOGIN_FORM = '<title>Log into Facebook</title><form id="login_form"></form>'
_EMPTY_PAGE = "<title>Facebook</title>"


def _is_a_crawlers_range(request):
    """Facebook throttles a browser's downloads, and refuses to send a large file in one piece."""
    is_crawler = request.user_agent.string.startswith("facebookexternalhit/")
    return is_crawler and request.range and request.range.ranges[0][1] is not None


def _script(data):
    result = ["RelayPrefetchedStreamCache", "next", [], ["q", {"__bbox": {"result": data}}]]
    task = ["ScheduledServerJS", "handle", None, [{"__bbox": {"require": [result]}}]]
    return f'<script type="application/json" data-sjs>{json.dumps({"require": [task]})}</script>'


class Facebook:
    def __init__(self, web):
        self._web, self._posts, self._ids = web, {}, count(1_000_000_000_000_001)
        host = r"(?:www|m)\.facebook\.com"
        web.on(rf"{host}/watch/?", lambda request: self._page(request.args["v"]))
        web.on(rf"{host}/\w+/videos/(\d+)/?", lambda _, video_id: self._page(video_id))
        web.on(rf"{host}/reel/\d+/?", lambda _: html(_EMPTY_PAGE))
        web.on(rf"{host}/login/?", lambda _: html(_LOGIN_FORM))
        web.on(rf"{host}/video/tahoe/async/\d+/", lambda _: Response("for (;;);{}"))

    def video(self, title="Harbour", *, seconds=2):
        post = self._post(title, seconds)
        post.url = f"{_HOME}/ann/videos/{post.id}/"
        post.share_url = self._share("v", post)
        post.short_url = self._web.redirect(
            f"https://fb.watch/w{post.id}/", f"{_HOME}/watch/?v={post.id}&ref=sharing"
        )
        return post

    def reel(self, title="Skating", *, seconds=2):
        post = self._post(title, seconds)
        post.url = f"{_HOME}/reel/{post.id}/"
        post.share_url = self._share("r", post)
        return post

    def send_to_login(self, link, *, then=None):
        """Makes the link redirect to the login page, which may name where to go afterwards."""
        query = f"?{urlencode({'next': then})}" if then else ""
        return self._web.redirect(link, f"{_HOME}/login/{query}")

    def _post(self, title, seconds):
        video_id = str(next(self._ids))
        file = self._web.file(
            f"https://video.xx.fbcdn.net/o1/v/{video_id}.mp4",
            films.mp4(seconds),
            demands=_is_a_crawlers_range,
        )
        self._posts[video_id] = SimpleNamespace(
            id=video_id, title=title, seconds=seconds, file=file, is_public=True
        )
        return self._posts[video_id]

    def _share(self, kind, post):
        link = f"{_HOME}/share/{kind}/s{post.id}/"
        tracking = urlencode({"mibextid": "wwXIfr", "rdid": "k3Fq", "share_url": link})
        return self._web.redirect(f"{link}?mibextid=wwXIfr", f"{post.url}?{tracking}")

    def _page(self, video_id):
        post = self._posts[video_id]
        if not post.is_public:
            return html(_EMPTY_PAGE)
        sources = {"browser_native_sd_url": post.file.url, "dash_manifest_xml_string": None}
        video = {
            "id": video_id,
            "playable_duration_in_ms": post.seconds * 1000,
            "videoDeliveryLegacyFields": sources,
        }
        return html(f"<title>{post.title} | Facebook</title>{_script({'data': {'video': video}})}")
