"""Instagram: a guest needs two tokens and a ruling, and a member's cookie opens the API."""

import json
from itertools import count
from types import SimpleNamespace

from yt_dlp.extractor.instagram import _pk_to_id

from tests.support.stand_ins import films
from tests.support.stand_ins.web import as_json, html, redirect

SESSION = "members-session"
_HOST = r"www\.instagram\.com"


def _is_member(request):
    return request.cookies.get("sessionid") == SESSION


def _is_referred(request):
    return request.headers.get("Referer") == "https://www.instagram.com/"


class Instagram:
    def __init__(self, web):
        self._web, self._posts, self._keys = web, {}, count(3_200_000_000_000_000_001)
        self.admits_guests = True
        self.login_page_status = 200
        web.on(rf"{_HOST}/", lambda _: html('<script id="__eqmc">{"l": "lsd-token"}</script>'))
        web.on(rf"{_HOST}/accounts/login/", lambda _: html("Log in", self.login_page_status))
        web.on(rf"{_HOST}/(?:p|reel)/[\w-]+/?", self._page)
        web.on(rf"{_HOST}/stories/.*", self._story_page)
        web.on(rf"{_HOST}/api/v1/web/get_ruling_for_content/", self._ruling)
        web.on(rf"{_HOST}/api/graphql", self._for_guest)
        web.on(rf"{_HOST}/api/v1/media/(\d+)/info/", self._for_member)

    def reel(self, text="Surf", *, seconds=2, is_private=False):
        return self.post(self.video(seconds), text=text, is_private=is_private)

    def carousel(self, *seconds):
        """An item with no length is a photo."""
        return self.post(*(self.video(it) if it else self.photo() for it in seconds))

    def post(self, *items, text="Trip", is_private=False):
        carousel = {"pk": next(self._keys), "carousel_media": list(items)}
        return self._post(text, carousel if len(items) > 1 else items[0], is_private)

    def story(self, *items):
        """Returns the link to each of its items."""
        reels = {"7": {"user": {"username": "ann", "is_private": False}, "items": list(items)}}
        self._web.on(rf"{_HOST}/api/v1/feed/reels_media/", lambda _: as_json({"reels": reels}))
        return [f"https://www.instagram.com/stories/ann/{item['pk']}/" for item in items]

    def photo(self, width=films.WIDTH):
        """The largest copy is listed first, and a guest is told no sizes."""
        key, candidates = next(self._keys), []
        for size in (width, films.SMALL_COPY):
            url = f"https://scontent.cdninstagram.com/v/{size}/{key}_n.jpg"
            self._web.file(url, films.jpeg(size), demands=_is_referred)
            candidates.append({"url": url})
        return {"pk": key, "image_versions2": {"candidates": candidates}}

    def video(self, seconds=2):
        key = next(self._keys)
        url = f"https://scontent.cdninstagram.com/o1/{key}.mp4"
        self._web.file(url, films.mp4(seconds), demands=_is_referred)
        versions = [{"url": url, "type": 101}]
        return self.photo() | {"pk": key, "media_type": 2, "video_versions": versions}

    def _post(self, text, media, is_private):
        code = _pk_to_id(media["pk"])
        url = f"https://www.instagram.com/reel/{code}/"
        user = {"username": "ann", "full_name": "Ann", "is_private": is_private}
        self._posts[str(media["pk"])] = post = SimpleNamespace(
            code=code,
            url=url,
            share_url=f"{url}?igsh=MWx4",
            short_url=f"https://www.instagram.com/share/reel/BA{code}",
            product=media | {"user": user, "caption": {"text": text}},
            ruling={"status": "ok"},
        )
        self._web.at(
            post.short_url,
            lambda it: html("") if "Mozilla" in it.user_agent.string else redirect(url),
        )
        return post

    def _page(self, request):
        return html("") if self.admits_guests else redirect(f"/accounts/login/?next={request.path}")

    def _story_page(self, request):
        if not _is_member(request):
            return html("Wait a few minutes", 429)
        return html('<script>{"user": {"pk": "7"}}</script>')

    def _ruling(self, request):
        answer = as_json(self._posts[request.args["target_id"]].ruling)
        answer.set_cookie("csrftoken", "csrf", domain=".instagram.com")
        return answer

    def _for_guest(self, request):
        post = self._posts[json.loads(request.form["variables"])["media_id"]]
        tokens = (request.form["lsd"], request.headers.get("X-CSRFToken"))
        is_shown = self.admits_guests and not post.product["user"]["is_private"]
        product = post.product if is_shown and tokens == ("lsd-token", "csrf") else None
        return as_json({"data": {"xig_polaris_media": {"if_not_gated_logged_out": product}}})

    def _for_member(self, request, key):
        if not _is_member(request):
            return as_json({"message": "login_required"}, 403)
        return as_json({"items": [self._posts[key].product]})
