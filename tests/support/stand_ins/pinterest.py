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
        pin.data["videos"] = self.video_block(seconds)["video"]
        return pin

    def picture(self):
        return self._pin("Kitchen")

    def carousel(self, *widths):
        """Its slots name only smaller copies."""
        pin = self._pin("Rooms")
        slots = [{"images": {"736x": self._images(width)["736x"]}} for width in widths]
        pin.data["carousel_data"] = {"carousel_slots": slots}
        return pin

    def story(self, *blocks):
        pin = self._pin("Recipe")
        pages = [{"blocks": [{"type": "story_pin_paragraph_block"}, it]} for it in blocks]
        pin.data["story_pin_data"] = {"pages": pages}
        return pin

    def image_block(self, width):
        return {"image": {"images": {"originals": self._images(width)["orig"]}}}

    def video_block(self, seconds=2):
        folder = f"https://v1.pinimg.com/videos/hls/{next(self._ids)}"
        files = self._web.files(folder, films.hls(seconds))
        stream = {"url": files["master.m3u8"].url, "duration": seconds * 1000}
        return {"video": {"video_list": {"V_HLSV4": stream}}}

    def _images(self, width):
        name, images = f"ab/cd/{next(self._ids)}.jpg", {}
        for key, folder, size in (("orig", "originals", width), ("736x", "736x", films.SMALL_COPY)):
            file = self._web.file(f"https://i.pinimg.com/{folder}/{name}", films.jpeg(size))
            images[key] = {"url": file.url, "width": size, "height": films.HEIGHT}
        return images

    def _pin(self, title):
        pin_id = str(next(self._ids))
        url = f"https://www.pinterest.com/pin/{pin_id}/"
        shortener = self._web.redirect(
            f"https://api.pinterest.com/url_shortener/p{pin_id}/redirect/",
            f"{url}sent/?invite_code=5f1c&sender=77&sfo=1",
        )
        share_url = self._web.redirect(f"https://pin.it/p{pin_id}", shortener)
        data = {
            "id": pin_id,
            "title": title,
            "domain": "Uploaded by user",
            "images": self._images(films.WIDTH),
            "description": " ",
            "closeup_attribution": {"full_name": "Ann", "username": "ann"},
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
