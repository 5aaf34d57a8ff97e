"""Pinterest: a short link with two redirects, and an API that wants its web app's header."""

import json
from itertools import count
from types import SimpleNamespace

from tests.support.stand_ins import films
from tests.support.stand_ins.web import as_json, html


class Pinterest:
    def __init__(self, web):
        self._web, self._pins, self._ids = web, {}, count(900_000_000_000_000_001)
        web.on(r"www\.pinterest\.com/pin/\d+/(?:sent/)?", lambda _: html("<title></title>"))
        web.on(r"www\.pinterest\.com/resource/PinResource/get/", self._resource)

    def video(self, title="Origami", *, seconds=2):
        pin = self._pin(title)
        files = self._web.files(f"https://v1.pinimg.com/videos/hls/{pin.id}", films.hls(seconds))
        stream = {"url": files["master.m3u8"].url, "duration": seconds * 1000}
        pin.data["videos"] = {"video_list": {"V_HLSV4": stream}}
        return pin

    def picture(self):
        return self._pin("Kitchen")

    def _pin(self, title):
        pin_id = str(next(self._ids))
        url = f"https://www.pinterest.com/pin/{pin_id}/"
        shortener = self._web.redirect(
            f"https://api.pinterest.com/url_shortener/p{pin_id}/redirect/",
            f"{url}sent/?invite_code=5f1c&sender=77&sfo=1",
        )
        share_url = self._web.redirect(f"https://pin.it/p{pin_id}", shortener)
        image = self._web.file(f"https://i.pinimg.com/originals/{pin_id}.jpg", films.jpeg())
        data = {
            "id": pin_id,
            "title": title,
            "domain": "Uploaded by user",
            "images": {"orig": {"url": image.url, "width": films.WIDTH, "height": films.HEIGHT}},
        }
        self._pins[pin_id] = SimpleNamespace(id=pin_id, url=url, share_url=share_url, data=data)
        return self._pins[pin_id]

    def _resource(self, request):
        if "X-Pinterest-PWS-Handler" not in request.headers:
            return html("Invalid Resource Request", 403)
        pin = self._pins.get(json.loads(request.args["data"])["options"]["id"])
        if not pin:
            return as_json({"resource_response": {"data": None}}, 404)
        return as_json({"resource_response": {"data": pin.data}})
